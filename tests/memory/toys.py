"""A world whose truth is known. A photo is four grey stripes, whose brightness holds four numbers."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from sear import Degradation, Diagnoser, Finding, Restorer, Result, Scorer, Settings, Tool
from sear.imaging.proxy import resize
from sear.memory import teach
from sear.memory.evolution.evolver import Evolver
from sear.memory.store.records import Workflow
from sear.memory.toolbox import Toolbox
from sear.plugins.degradation import CHANGES

CPU = torch.device("cpu")
# The diagnoser sees noise and haze. It does not see `odd`, and the scorer is fooled by `bait`.
STRIPES = ("noise", "haze", "odd", "bait")


def photo(**levels):
    row = torch.tensor([0.3 + 0.1 * levels.get(stripe, 0) for stripe in STRIPES])
    return row.repeat_interleave(4).expand(1, 3, 16, 16).clone()


def array(**levels):
    return np.ascontiguousarray(photo(**levels)[0].permute(1, 2, 0).numpy())


def levels_of(pixels):
    width = pixels.shape[-1] // 4
    return dict(zip(STRIPES, ((pixels[0, 0, 0, width // 2 :: width] - 0.3) / 0.1).tolist(), strict=True))


def tool(name, task, change, *, is_global=True, **limits):
    """`change` maps the four levels to those that are to differ."""

    def apply(pixels, call):
        return photo(**(levels_of(pixels) | change(**levels_of(pixels))))

    return Tool(name=name, task=task, apply=apply, is_global=is_global, **limits)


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


def kind(name, **facts):
    """The stripes lie side by side, so the judge would take any cure for an artefact.

    With `sure` over a half, the second look does not repeat a cure.
    """
    usual = {"detect": lambda proxy, scale: Finding(), "scored": True, "changes": CHANGES, "sure": 0.6}
    return Degradation(name=name, **usual | facts)


SCORER = Scorer(name="toy", score=_score)
DIAGNOSER = Diagnoser(name="toy", diagnose=_diagnose)
KINDS = (
    kind("noise", order=20, words=("grain",)),
    kind("haze", order=60),
    kind("rain", order=70),
    kind(
        "low_resolution",
        order=100,
        enlarges=True,
        detect=lambda proxy, scale: Finding(float(scale > 1), scale),
    ),
)


@dataclass
class Done:
    route: str
    steps: tuple
    calls: int
    episode: str
    result: Result


class World:
    """Its plugins are the only ones, as long as the fixture `install` is in use."""

    def __init__(self, memory):
        self.memory, self.tools, self.scorer, self.diagnoser = memory, list(TOOLS), SCORER, DIAGNOSER
        self.settings = {}

    def restore(self, source=None, **levels):
        usual = {"scorers": {self.scorer.name: 1}, "upscale": 1, "expect": "damaged", "device": "cpu"}
        plugins = {"tools": self.tools, "scorers": [self.scorer], "diagnoser": self.diagnoser}
        restorer = Restorer(Settings(**usual | self.settings), store=self.memory, **plugins)
        result = restorer.restore(source or array(**levels))
        return Done(result.route, result.trajectory, result.tool_calls, result.episode, result)

    def keep(self, done, steps, source="absent.png"):
        """As the review does."""
        return teach(self.memory, done.result.to_json() | {"chosen": list(steps)}, source, str(source))

    def evolve(self, **options):
        toolbox = Toolbox(self.tools, [(self.scorer, 1.0)], self.diagnoser)
        return Evolver(self.memory, toolbox, CPU).run(**options)

    def workflows(self):
        return {x.steps: x for x in self.memory.lessons() if isinstance(x, Workflow)}

    def change(self, name, **fields):
        self.tools = [replace(tool, **fields) if tool.name == name else tool for tool in self.tools]
