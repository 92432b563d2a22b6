"""Streams that surprise memory, restored with each of its mechanisms switched off in turn.

The tools and the scorer are toys on tiny pictures, so the best result is known and the losses are exact.
"""

import math
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from benchmarks import memory_toys as toys
from benchmarks.harness import table
from sear import Restorer, Result, Settings, Tool
from sear.memory import Memory, experience, replay
from sear.memory.store import workflows
from sear.memory.store.prior import Prior

_PHOTOS = 24  # to form a habit, and again after the surprise
# The share of its degradation that each tool leaves: on the usual photos, and on a second kind.
Shares = dict[str, tuple[float, float]]
_NOISE: Shares = {"weak": (0.7, 0.7), "fair": (0.5, 0.5), "strong": (0.3, 0.3), "harsh": (1.3, 1.3)}
_HAZE: Shares = {"mild": (0.6, 0.6), "clear": (0.1, 0.9), "murky": (1.2, 0.15), "faint": (0.8, 0.8)}

WITHOUT: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "workflows": partial(patch.object, experience.Experience, "_retrieved", lambda *_: []),
    "the prior": partial(patch.object, experience, "Prior", lambda own, damage, others: Prior((), damage)),
    "trust": partial(patch.object, workflows, "is_trusted", lambda _: True),
    "step checks": partial(patch.object, replay, "_WEAK", -math.inf),
    "trials": partial(patch.object, experience, "TRIAL_PHOTOS", 0),
}


class World:
    """noise: the tools for it, which a stream may change. odd: the share of photos of the second kind."""

    def __init__(self, memory: Memory | None, **settings: Any) -> None:
        self.memory, self.noise, self.odd = memory, dict(_NOISE), 0.0
        self._settings = Settings(**toys.SETTINGS, memory_crops=False, no_memory=memory is None, **settings)

    def restore(self, count: int, seed: int) -> Iterator[tuple[float, Result]]:
        """Each result, after how far it is from the best that the tools allow."""
        rng, groups = random.Random(seed), {"noise": self.noise, "haze": _HAZE}
        tools = [_cure(task, name, shares) for task, shares in groups.items() for name in shares]
        plugins: dict[str, Any] = {"tools": tools, "scorers": [toys.SCORER], "diagnoser": toys.DIAGNOSER}
        restorer = Restorer(self._settings, store=self.memory, **plugins)
        for _ in range(count):
            levels, odd = {task: rng.uniform(1, 3.5) for task in groups}, rng.random() < self.odd
            result = restorer.restore(toys.array(**levels, odd=odd))
            best = sum(levels[task] * min(left[odd] for left in groups[task].values()) for task in groups)
            left = sum((float(result.image[0, column, 0]) - 0.3) / 0.1 for column in (2, 6))
            yield max(0.0, left - best), result

    def learn(self, count: int = _PHOTOS, seed: int = 0) -> None:
        list(self.restore(count if self.memory else 0, seed))


def _cure(task: str, name: str, shares: Shares) -> Tool:
    def change(odd: float, **levels: float) -> dict[str, float]:
        return {task: levels[task] * shares[name][odd > 0.5]}

    return toys.tool(name, task, change, rank=list(shares).index(name))


@contextmanager
def _store() -> Iterator[Memory]:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        yield memory


def _tool_goes_bad(world: World) -> None:
    world.learn()
    world.noise["strong"] = (0.9, 0.9)


def _one_fingerprint(world: World) -> None:
    world.learn()
    world.odd = 0.5


def _wrong_import(world: World) -> None:
    """Where the lessons come from, the worst tool was the best, and the best a poor one."""
    world.learn(_PHOTOS // 4)
    if world.memory:
        with _store() as foreign:
            other = World(foreign, effort="thorough")
            other.noise |= {"harsh": (0.1, 0.1), "strong": (0.8, 0.8)}
            other.learn(seed=2)
            world.memory.merge(foreign.export())


def _new_tool(world: World) -> None:
    world.learn()
    world.noise["new"] = (0.05, 0.05)


STREAMS: dict[str, Callable[[World], None]] = {
    "No surprise": World.learn,
    "A tool goes bad": _tool_goes_bad,
    "One fingerprint": _one_fingerprint,
    "Wrong import": _wrong_import,
    "A new tool": _new_tool,
}


def run(stream: str, *, remember: bool = True, **settings: Any) -> tuple[float, float]:
    """The decibels lost and the tool calls, for each photo after the surprise."""
    with toys.installed({"degradations": toys.KINDS}), _store() as memory:
        STREAMS[stream](world := World(memory if remember else None, **settings))
        outcomes = list(world.restore(_PHOTOS, seed=1))
    return fmean(loss for loss, _ in outcomes), fmean(result.tool_calls for _, result in outcomes)


def measure() -> str:
    def row(label: str, switch: AbstractContextManager[Any], **options: Any) -> Sequence[str]:
        with switch:
            return label, *("{:.2f} dB, {:.1f}".format(*run(stream, **options)) for stream in STREAMS)

    rows = [
        row("no memory", nullcontext(), remember=False),
        row("memory", nullcontext()),
        *(row(f"without {name}", switch()) for name, switch in WITHOUT.items()),
        row("without workflows, with pitfalls", WITHOUT["workflows"](), memory_pitfalls=True),
    ]
    title = f"Surprises, with toy tools: the loss and the tool calls a photo, on the next {_PHOTOS}"
    return table(title, ("", *STREAMS), rows)
