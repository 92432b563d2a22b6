"""Batches of examples that are made as training goes."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from training.loop import Run

# An example is a few pictures, each H x W x 3, and any numbers that go with them.
Make = Callable[[Generator], Sequence[Any]]
Draw = Callable[[Generator], list[Tensor]]
_AT_ONCE, _KEPT = 32, 600  # examples from a worker at a time, and how many such lots the device keeps
_make: Make


@contextmanager
def supply(make: Make, size: int, run: Run) -> Iterator[Draw]:
    """Draws batches of `size` examples, times `run.batches`: a tensor for each part of an example.

    A GPU learns faster than cores can make examples. So with `run.workers`, batches are drawn from the
    latest that those have made, each seen a few times, and a run is no longer fixed by its seed.
    """
    size *= run.batches
    if not run.workers:
        yield lambda rng: _for_networks([part.to(run.device) for part in _tensors(_lot(make, size, rng))])
        return
    global _make  # Forked workers inherit it, photos and all.
    _make = make
    with ProcessPoolExecutor(run.workers, multiprocessing.get_context("fork")) as workers:
        yield _Latest(workers, size, run).draw


class _Latest:
    def __init__(self, workers: ProcessPoolExecutor, size: int, run: Run) -> None:
        self._size, self._device, self._lots = size, run.device, 0
        self._orders = (workers.submit(_work, [run.seed, index]) for index in count())
        self._pending = {next(self._orders) for _ in range(3 * run.workers)}
        self._kept: list[Tensor] = []

    def draw(self, rng: Generator) -> list[Tensor]:
        done, self._pending = wait(self._pending, 0 if self._lots else None, FIRST_COMPLETED)
        for order in done:
            self._keep(_tensors(order.result()))
            self._pending.add(next(self._orders))
        chosen = torch.from_numpy(rng.integers(min(self._lots, _KEPT) * _AT_ONCE, size=self._size))
        chosen, mirrored = chosen.to(self._device), [dim for dim in (1, 2) if rng.random() < 0.5]
        parts = (kept.flatten(0, 1)[chosen] for kept in self._kept)
        return _for_networks([part.flip(mirrored) if part.ndim == 4 else part for part in parts])

    def _keep(self, lot: list[Tensor]) -> None:
        self._kept = self._kept or [part.new_empty(_KEPT, *part.shape, device=self._device) for part in lot]
        for kept, part in zip(self._kept, lot, strict=True):
            kept[self._lots % _KEPT] = part
        self._lots += 1


def _work(seed: list[int]) -> list[np.ndarray]:
    return _lot(_make, _AT_ONCE, default_rng(seed))


def _lot(make: Make, size: int, rng: Generator) -> list[np.ndarray]:
    parts = (torch.from_numpy(np.stack(part)) for part in zip(*(make(rng) for _ in range(size)), strict=True))
    return [(part.half() if part.ndim == 4 else part).numpy() for part in parts]


def _tensors(lot: list[np.ndarray]) -> list[Tensor]:
    return [torch.from_numpy(part) for part in lot]


def _for_networks(parts: list[Tensor]) -> list[Tensor]:
    return [part.permute(0, 3, 1, 2).float() if part.ndim == 4 else part for part in parts]
