"""What the quality benchmarks share: their inputs, and short ways to the code of `sear bench`."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from rich.progress import track

from sear import Restorer, SearError, Settings
from sear.bench.benchmark import Benchmark
from sear.bench.parallel import Answer, Item, parallel_map
from sear.bench.plan import Plan
from sear.bench.report import Report
from sear.bench.tables import Table


@dataclass(frozen=True)
class Setup:
    clean: list[Path]
    pictures: Path
    per_mix: int | None
    ablation_per_mix: int
    workers: int
    resume: bool = False

    @property
    def clean_folder(self) -> Path:
        return Path(os.path.commonpath([path.parent for path in self.clean]))

    def map(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        todo = list(items)
        return _gathered(
            parallel_map(functools.partial(_without_gradients, work), todo, self.workers), len(todo)
        )

    def bench(self, name: str, plan: Plan, **settings: Any) -> Report:
        """`sear bench` without memory, with `-o` in the pictures' folder."""
        own = Settings(
            no_memory=True, format="png", workers=self.workers, overwrite=not self.resume, **settings
        )
        benchmark = Benchmark(plan, own, self.pictures / name)
        _gathered(benchmark.run(), len(benchmark.cases))
        if benchmark.report.failures:
            raise SearError("\n".join(benchmark.report.failures))
        return benchmark.report


def _gathered(answers: Iterable[Answer], total: int) -> list[Answer]:
    return list(track(answers, "", total, console=Console(stderr=True)))


def _without_gradients(work: Callable[[Item], Answer], item: Item) -> Answer:
    with torch.no_grad():
        return work(item)


@functools.cache
def restorer(upscale: Any = "auto") -> Restorer:
    """Default settings, without memory."""
    return Restorer(Settings(no_memory=True, upscale=upscale))


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return f"### {title}\n\n{Table(headings, [list(rows)]).markdown()}\n"
