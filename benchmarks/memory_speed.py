"""Memory's cost in processor time, through the real `Restorer` and a store that is full."""

import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.harness import table
from sear import DEGRADATIONS, Restorer, Settings
from sear.memory import Memory
from sear.memory.store.records import Episode, Record, Workflow

_EPISODES, _WORKFLOWS, _IMPORTED = 100_000, 1000, 8000


def measure(photos: Sequence[np.ndarray], taught: list[Record]) -> str:
    colds, hits, floors, lookups = [], [], [], []
    settings = Settings(expect="damaged", prefer="fidelity", upscale=1)
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder), _filled(taught)) as memory:
        cold, warm = Restorer(replace(settings, no_memory=True)), Restorer(settings, store=memory)
        cold.restore(photos[0])  # loads the networks
        for photo in photos:
            runs = [_timed(partial(restorer.restore, photo)) for restorer in (cold, warm)]
            if (result := runs[1][1]).route == "memory" and (episode := memory.episode(result.episode)):
                lookups.append(_timed(partial(memory.recall, episode.damage))[0])
                colds.append(runs[0][0])
                hits.append(runs[1][0])
                floors.append(_timed(partial(cold.restore, photo, steps=result.trajectory))[0])
        opening = _timed(partial(Memory, Path(folder)))[0]
        counts, size = memory.counts(), (Path(folder) / "data.mdb").stat().st_size
        into_full = _timed(partial(memory.merge, imported := _copies(taught, _IMPORTED, _EPISODES)))[0]
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        into_empty = _timed(partial(memory.merge, imported))[0]
    rows = [
        (
            "The store",
            f"{_EPISODES:,} episodes, {counts['workflow']:,} workflows, {size / 1e6:.0f} MB",
        ),
        ("A search without memory", f"{fmean(colds):.2f} s"),
        ("A hit", f"{fmean(hits):.2f} s, {fmean(hits) / fmean(colds):.2f} of that search"),
        (
            "`--steps` with the hit's answer",
            f"{fmean(floors):.2f} s, {fmean(floors) / fmean(colds):.2f} of it",
        ),
        (
            "A lookup",
            f"{1000 * fmean(lookups):.1f} ms, {fmean(lookups) / fmean(hits):.1%} of a hit",
        ),
        ("Opening the store, which checks all of it", f"{opening:.2f} s"),
        (
            f"Importing {_IMPORTED:,} episodes",
            f"{into_full:.2f} s, {into_full / into_empty:.1f} times as long as into an empty store",
        ),
    ]
    return table(f"Processor time, on one thread and {len(hits)} hits", ("", "Mean"), rows)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    answer = work()
    return time.process_time() - started, answer


def _copies(taught: list[Record], count: int, first: int = 0) -> list[Record]:
    """Of the episodes, under new names."""
    episodes = cycle(record for record in taught if isinstance(record, Episode))
    return [replace(next(episodes), name=f"{first + number:012x}") for number in range(count)]


def _filled(taught: list[Record]) -> list[Record]:
    """Copies of the episodes, and demoted copies of the workflows under random patterns."""
    rng = random.Random(0)
    workflows = [record for record in taught if isinstance(record, Workflow)]
    more = _copies(taught, _EPISODES - sum(isinstance(record, Episode) for record in taught))
    others = {workflow.name: workflow for workflow in workflows}
    for workflow in cycle(workflows):
        if len(others) == _WORKFLOWS:
            break
        faults = sorted(rng.sample(DEGRADATIONS, rng.randint(1, 4)), key=DEGRADATIONS.index)
        copy = replace(workflow, faults=tuple(faults), trust=0.0)
        others.setdefault(copy.name, copy)
    return [*taught, *more, *others.values()]
