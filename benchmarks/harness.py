"""What the quality benchmarks share: their inputs, a pool of workers, and Markdown tables."""

import functools
import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cv2
import torch
from rich.console import Console
from rich.progress import track

from sear import Restorer, Settings

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Setup:
    clean: list[Path]
    real: Path
    pictures: Path
    per_mix: int | None
    ablation_per_mix: int
    workers: int

    def map(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        with ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), _one_thread) as pool:
            todo = list(items)
            return list(track(pool.map(work, todo), "", len(todo), console=Console(stderr=True)))


def _one_thread() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    cv2.setNumThreads(1)


@functools.cache
def restorer(upscale: Any = "auto") -> Restorer:
    """Default settings, without memory."""
    return Restorer(Settings(no_memory=True, upscale=upscale))


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines) + "\n"
