"""A stream of damaged photos through one store, for memory's benchmarks and the starter."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sear import Restorer, Result, Settings
from sear.bench import metrics
from sear.bench.cases import Case, read_rgb
from sear.bench.damage import degrade
from sear.bench.evaluation import at_size_of
from sear.memory import Memory


@dataclass(frozen=True)
class Outcome:
    """`gain` is the true one, in decibels of luma PSNR."""

    mix: str
    route: str
    steps: tuple[str, ...]
    tool_calls: int
    gain: float


def shuffled(
    paths: Sequence[Path], mixes: Sequence[str], each: int, seed: int = 0, side: int = 4096
) -> list[Case]:
    """`each` photos of every mix, in a random order, cut down to `side`. The mixes may be any."""
    paths, cases = list(paths), list[Case]()
    random.Random(seed).shuffle(paths)
    for mix in mixes:
        for _ in range(each):
            path = paths[len(cases) % len(paths)]
            cases.append(Case(path, mix, "", partial(_damaged, path, mix, side, [seed, len(cases)])))
    random.Random(seed + 1).shuffle(cases)
    return cases


def restored(
    cases: Iterable[Case], memory: Memory | None, **settings: Any
) -> Iterator[tuple[Case, np.ndarray, np.ndarray, Result]]:
    """Each case with its damaged picture, its truth and its result."""
    usual: dict[str, Any] = {"expect": "damaged", "memory_crops": False, "no_memory": memory is None}
    with Restorer(Settings(**usual | settings), store=memory) as restorer:
        for case in cases:
            damaged, truth = case.load()
            yield case, damaged, truth, restorer.restore(damaged, upscale=len(truth) // len(damaged))


def stream(cases: Iterable[Case], memory: Memory | None) -> Iterator[Outcome]:
    for case, damaged, truth, result in restored(cases, memory, prefer="fidelity"):
        gain = luma_psnr(result.image, truth) - luma_psnr(damaged, truth)
        yield Outcome(case.mix, result.route, result.trajectory, result.tool_calls, gain)


def luma_psnr(image: np.ndarray, truth: np.ndarray) -> float:
    return metrics.psnr(metrics.luma(at_size_of(image, truth)), metrics.luma(truth))


def _damaged(path: Path, mix: str, side: int, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    clean = read_rgb(path)
    height, width = (min(side, extent) // 4 * 4 for extent in clean.shape[:2])
    top, left = (len(clean) - height) // 2, (clean.shape[1] - width) // 2
    clean = np.ascontiguousarray(clean[top : top + height, left : left + width])
    return degrade(clean, mix, np.random.default_rng(seed)), clean
