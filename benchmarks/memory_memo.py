"""Restoring cases through the real search and memory, with every measurement of a picture kept on disk.

A second run over the same cases does almost no work on pixels, and still counts the tool calls: each
distinct prefix that is looked at, and each step at full size. (A real run also counts a prefix again
when it has fallen out of the cache, which only a long search suffers.)
"""

import hashlib
import pickle
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sear import Diagnoser, Diagnosis, Finding, Proxy, Scorer, Settings, Tool
from sear.bench import metrics
from sear.bench.cases import Case, _damaged
from sear.bench.evaluation import at_size_of
from sear.execution.evaluator import Evaluator
from sear.imaging.pixels import to_array, to_tensor
from sear.memory import Memory
from sear.memory.experience import Experience
from sear.memory.inspector import Inspector
from sear.memory.mechanisms import Mechanisms
from sear.memory.store.records import digest
from sear.memory.toolbox import Toolbox, stamps
from sear.planning.agenda import Agenda
from sear.planning.decisions import Decisions
from sear.planning.selector import Selector
from sear.plugins.registry import Registry
from sear.plugins.tool import Trajectory, spelled


@dataclass(frozen=True)
class Outcome:
    """`gain` is the true one, in decibels of luma PSNR."""

    mix: str
    route: str
    steps: tuple[str, ...]
    tool_calls: int
    gain: float


@cache
def plugins() -> tuple[list[Tool], list[tuple[Scorer, float]], Diagnoser]:
    scorers, settings = Registry(Scorer), Settings()
    chosen = [(scorers[name], weight) for name, weight in settings.scorers.items()]
    return list(Registry(Tool)), chosen, Registry(Diagnoser)[settings.diagnoser]


@cache
def _edition() -> str:
    """Changes with the version of any tool or scorer."""
    tools, scorers, _ = plugins()
    return digest(stamps(tools), Toolbox(tools, scorers).reward)


class _Bench(Evaluator):
    """Answers from `memo` where it can. Each answer is kept with the prefixes that it looked at."""

    def __init__(self, source: Proxy, memo: dict[Any, Any]) -> None:
        self._memo, self._at_full_size = memo, 0
        self._seen: list[set[tuple[str, ...]]] = [set()]
        super().__init__(source, plugins()[1], torch.device("cpu"))

    @property
    def tool_calls(self) -> int:
        return len(self._seen[0]) + self._at_full_size

    @tool_calls.setter
    def tool_calls(self, _: int) -> None:
        """What happens to be run depends on the memo, so it is not what is counted."""

    def finish(self, winner: Trajectory) -> None:
        self._at_full_size = 0 if self.source.is_whole else len(winner)

    def result(self, damaged: np.ndarray, trajectory: Trajectory) -> np.ndarray:
        self._photo = to_tensor(damaged)
        return to_array(self.run_at_full_size(trajectory), damaged)

    def kept(self, name: str, trajectories: list[Trajectory], work: Callable[[], Any]) -> Any:
        key = (name, *map(spelled, trajectories))
        if key not in self._memo:
            self._seen.append(set())
            answer = work()
            self._memo[key] = answer, self._seen.pop()
        answer, seen = self._memo[key]
        self._seen[-1] |= seen
        for steps in trajectories if name not in ("truth", "viable") else ():
            self._look(steps)
        return answer

    def viable(self, trajectory: Trajectory) -> bool:
        if not trajectory or not self.viable(trajectory[:-1]):
            return not trajectory
        self._look(trajectory)
        return self.kept("viable", [trajectory], lambda: Evaluator.viable(self, trajectory))

    def differ(self, first: Trajectory, second: Trajectory) -> bool:
        return self.kept("differ", [first, second], lambda: Evaluator.differ(self, first, second))

    def gain(self, trajectory: Trajectory) -> float:
        return self.kept("gain", [trajectory], lambda: Evaluator.gain(self, trajectory))

    def flaws(self, trajectory: Trajectory) -> float:
        return self.kept("flaws", [trajectory], lambda: Evaluator.flaws(self, trajectory))

    def share(self, trajectory: Trajectory) -> float:
        return self.kept("share", [trajectory], lambda: Evaluator.share(self, trajectory))

    def _fitted(self, prefix: Trajectory, tool: Tool) -> Any:
        if not tool.fit:
            return None
        return self.kept(f"fit {tool.name}", [prefix], lambda: Evaluator._fitted(self, prefix, tool))

    def _look(self, trajectory: Trajectory) -> None:
        # A blend costs nothing beyond the step at its full strength.
        self._seen[-1] |= {
            spelled((*trajectory[:i], replace(s, blend=1.0))) for i, s in enumerate(trajectory)
        }


class _Inspector(Inspector):
    _evaluator: _Bench

    def diagnosis(self, trajectory: Trajectory, scale: int) -> Diagnosis:
        return self._evaluator.kept(
            "diagnosis", [trajectory], lambda: Inspector.diagnosis(self, trajectory, scale)
        )


class _Experience(Experience):
    def _inspector(self, evaluator: Evaluator) -> Inspector:
        return _Inspector(evaluator, self._diagnoser)


class Photo:
    """A case, and what has been measured on it so far. `folder` is the benchmark's own scratch space."""

    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self._folder = case, folder / _edition()

    @cached_property
    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        return self.case.load()

    @cached_property
    def _source(self) -> Proxy:
        return Proxy.of(to_tensor(self.pixels[0]))

    @torch.no_grad()
    def restore(self, experience: Experience | None, settings: Settings) -> Outcome:
        """The flow of `Restorer.restore`, against which the benchmark checks it."""
        damaged, truth = self.pixels
        path = self._folder / f"{hashlib.sha256(damaged.tobytes()).hexdigest()[:16]}.pickle"
        memo = pickle.loads(path.read_bytes()) if path.exists() else {}
        known, evaluator, scale = len(memo), _Bench(self._source, memo), len(truth) // len(damaged)
        found = _Inspector(evaluator, plugins()[2]).diagnosis((), scale).findings
        diagnosis = Diagnosis({**found, "low_resolution": Finding(float(scale > 1), scale)})
        agenda, route, ranking = Agenda.of(diagnosis, plugins()[0], scale), "none", list[Trajectory]([()])
        if agenda.stages:
            selector = Selector(evaluator, diagnosis, agenda, settings)
            selector = experience.selector_for(selector) if experience else selector
            route = "memory" if (ranking := selector.replay()) else "search"
            ranking = ranking or selector.search(Decisions(evaluator))
            evaluator.finish(ranking[0])
            selector.learn(ranking, ranking[0])
        gain = evaluator.kept("truth", ranking[:1], lambda: self._true_gain(evaluator, ranking[0]))
        if len(memo) > known:
            self._folder.mkdir(parents=True, exist_ok=True)
            (staged := path.with_suffix(".new")).write_bytes(pickle.dumps(memo))
            staged.replace(path)
        return Outcome(self.case.mix, route, spelled(ranking[0]), evaluator.tool_calls, gain)

    def _true_gain(self, evaluator: _Bench, trajectory: Trajectory) -> float:
        damaged, truth = self.pixels
        images = damaged, evaluator.result(damaged, trajectory)
        before, after = (
            metrics.psnr(metrics.luma(at_size_of(x, truth)), metrics.luma(truth)) for x in images
        )
        return after - before


def shuffled(
    paths: Sequence[Path], mixes: Sequence[str], each: int, memo: Path, seed: int = 0
) -> list[Photo]:
    """`each` photos of every mix, in a random order. The mixes need not be among the sixteen."""
    paths, photos = list(paths), []
    random.Random(seed).shuffle(paths)
    for number, mix in enumerate(mixes):
        for i in sorted((number * (each | 1) + i) % len(paths) for i in range(each)):
            photos.append(Photo(Case(paths[i], mix, "", partial(_damaged, paths[i], mix, seed)), memo))
    random.Random(seed + 1).shuffle(photos)
    return photos


def stream(
    photos: Iterable[Photo],
    memory: Memory | None,
    mechanisms: Mechanisms | None = None,
    settings: Settings | None = None,
) -> Iterator[Outcome]:
    experience = _Experience(memory, *plugins(), mechanisms) if memory else None
    for photo in photos:
        yield photo.restore(experience, settings or Settings(memory_crops=False))
