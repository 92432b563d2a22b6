"""Tools for the benchmark's toy world, and a user who restores, corrects and evolves in it."""

from dataclasses import dataclass, replace

import torch

from benchmarks.memory_toys import DIAGNOSER, SCORER, SETTINGS, array, tool
from sear import Restorer, Result, Settings, Tool
from sear.imaging.proxy import resize
from sear.memory import teach
from sear.memory.evolution.evolver import Evolver
from sear.memory.store.records import Workflow
from sear.memory.toolbox import Toolbox

CPU = torch.device("cpu")
TOOLS = (
    tool("weak", "noise", lambda noise, **_: {"noise": 0.6 * noise}, rank=0),
    tool("strong", "noise", lambda noise, **_: {"noise": 0.1 * noise}),
    tool("harsh", "noise", lambda noise, **_: {"noise": noise + 1}, rank=2),
    # It does less for a noisy photo, and harms an odd one.
    tool("clear", "haze", lambda haze, noise, odd, **_: {"haze": haze * (0.1 + 0.1 * noise + odd)}, rank=0),
    tool("mild", "haze", lambda haze, **_: {"haze": 0.6 * haze}),
    Tool(name="double", task="low_resolution", scale=2, apply=lambda pixels, _: resize(pixels, 32, 32)),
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
        usual = SETTINGS | {"scorers": {self.scorer.name: 1}}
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
