"""A world whose truth is known. A photo is four grey stripes, whose brightness holds four numbers."""

from dataclasses import dataclass, replace

import torch

from sear import Diagnoser, Diagnosis, Finding, Scorer, Settings, Tool
from sear.execution.evaluator import Evaluator
from sear.imaging.proxy import resize
from sear.memory.evolution.evolver import Evolver
from sear.memory.experience import Experience
from sear.memory.store.records import Workflow
from sear.memory.toolbox import Toolbox
from sear.planning.agenda import Agenda
from sear.planning.decisions import Decisions
from sear.planning.selector import Selector
from sear.plugins.tool import spelled

CPU = torch.device("cpu")
# The diagnoser sees noise and haze. It does not see `odd`, and the scorer is fooled by `bait`.
STRIPES = ("noise", "haze", "odd", "bait")


def photo(**levels):
    row = torch.tensor([0.3 + 0.1 * levels.get(stripe, 0) for stripe in STRIPES])
    return row.repeat_interleave(4).expand(1, 3, 16, 16).clone()


def levels_of(pixels):
    width = pixels.shape[-1] // 4
    return dict(zip(STRIPES, ((pixels[0, 0, 0, width // 2 :: width] - 0.3) / 0.1).tolist(), strict=True))


def tool(name, task, change, **limits):
    """`change` maps the four levels to those that are to differ."""

    def apply(pixels, call):
        return photo(**(levels_of(pixels) | change(**levels_of(pixels))))

    return Tool(name=name, task=task, apply=apply, is_global=True, **limits)


TOOLS = (
    tool("weak", "noise", lambda noise, **_: {"noise": 0.6 * noise}, rank=0),
    tool("strong", "noise", lambda noise, **_: {"noise": 0.1 * noise}),
    tool("harsh", "noise", lambda noise, **_: {"noise": noise + 1}, rank=2),
    # It does less for a noisy photo, and harms an odd one.
    tool("clear", "haze", lambda haze, noise, odd, **_: {"haze": haze * (0.1 + 0.1 * noise + odd)}, rank=0),
    tool("mild", "haze", lambda haze, **_: {"haze": 0.6 * haze}),
    Tool(name="double", task="low_resolution", scale=2, apply=lambda pixels, _: resize(pixels, 32, 32)),
)


def _score(source, candidate):
    levels = levels_of(candidate.crops)
    return levels["bait"] - levels["noise"] - levels["haze"]


def _diagnose(proxy, scale):
    levels = levels_of(proxy.crops)
    return {task: Finding(0.75 * (levels[task] > 0.15), levels[task]) for task in ("noise", "haze")}


SCORERS = [(Scorer(name="toy", score=_score), 1.0)]
DIAGNOSER = Diagnoser(name="toy", diagnose=_diagnose)


@dataclass
class Done:
    route: str
    steps: tuple
    calls: int
    episode: str
    selector: object


class World:
    def __init__(self, memory):
        self.memory, self.tools, self.scorers = memory, list(TOOLS), SCORERS
        self.settings, self.mechanisms, self.scale = Settings(), None, 1

    def restore(self, **levels):
        """The flow of `Restorer.restore`, which cannot be given a diagnoser that is not installed."""
        evaluator = Evaluator(photo(**levels), self.scorers, CPU)
        size = Finding(float(self.scale > 1), self.scale)
        diagnosis = Diagnosis({**_diagnose(evaluator.source, self.scale), "low_resolution": size})
        agenda = Agenda.of(diagnosis, self.tools, self.scale)
        experience = Experience(self.memory, self.tools, self.scorers, DIAGNOSER, self.mechanisms)
        selector = experience.selector_for(Selector(evaluator, diagnosis, agenda, self.settings))
        route = "memory" if (ranking := selector.replay()) else "search"
        ranking = ranking or selector.search(Decisions(evaluator))
        return Done(
            route, spelled(ranking[0]), evaluator.tool_calls, selector.learn(ranking, ranking[0]), selector
        )

    def evolve(self, **options):
        return Evolver(self.memory, Toolbox(self.tools, self.scorers), CPU).run(**options)

    def workflows(self):
        return {x.steps: x for x in self.memory.lessons() if isinstance(x, Workflow)}

    def change(self, name, **fields):
        self.tools = [replace(tool, **fields) if tool.name == name else tool for tool in self.tools]
