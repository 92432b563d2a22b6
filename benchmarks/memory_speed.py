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

import torch

from benchmarks.harness import table
from benchmarks.memory_memo import Outcome, Photo, plugins
from sear import DEGRADATIONS, Restorer, Settings
from sear.execution.evaluator import Evaluator
from sear.imaging.pixels import to_tensor
from sear.memory import Memory
from sear.memory.experience import Experience
from sear.memory.store.records import Episode, Record, Workflow
from sear.planning.agenda import Agenda
from sear.planning.selector import Selector

_EPISODES, _WORKFLOWS = 100_000, 1000


def measure(
    photos: Sequence[Photo], expected: Sequence[tuple[Outcome, Outcome]], taught: list[Record]
) -> str:
    """`expected` is what the memo gives for each photo without memory and with it; real runs must agree."""
    colds, hits, lookups, agreed = [], [], [], 0
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder), _filled(taught)) as memory:
        cold = Restorer(Settings(no_memory=True, upscale=1))
        warm = Restorer(Settings(memory=Path(folder), upscale=1))
        experience = Experience(memory, *plugins())
        cold.restore(photos[0].pixels[0])  # loads the networks
        for photo, outcomes in zip(photos, expected, strict=True):
            lessons = memory.lessons()
            runs = [_timed(partial(restorer.restore, photo.pixels[0])) for restorer in (cold, warm)]
            memory.amend(memory.lessons(), lessons, undoable=False)
            agreed += sum(
                (result.trajectory, result.tool_calls) == (outcome.steps, outcome.tool_calls)
                for (_, result), outcome in zip(runs, outcomes, strict=True)
            )
            if (result := runs[1][1]).route == "memory":
                agenda = Agenda.of(result.diagnosis, plugins()[0], 1)
                evaluator = Evaluator(to_tensor(photo.pixels[0]), (), torch.device("cpu"))
                # A selector recalls and ranks as it begins.
                selector = Selector(evaluator, result.diagnosis, agenda, warm.settings)
                lookups.append(_timed(partial(experience.selector_for, selector))[0])
                colds.append(runs[0][0])
                hits.append(runs[1][0])
        counts, size = memory.counts(), (Path(folder) / "data.mdb").stat().st_size
    rows = [
        (
            "The store",
            f"{counts['episode']:,} episodes, {counts['workflow']:,} workflows, {size / 1e6:.0f} MB",
        ),
        ("A search without memory", f"{fmean(colds):.2f} s"),
        ("A hit", f"{fmean(hits):.2f} s, {fmean(hits) / fmean(colds):.2f} of that search"),
        (
            "A lookup: recall and ranking",
            f"{1000 * fmean(lookups):.1f} ms, {fmean(lookups) / fmean(hits):.1%} of a hit",
        ),
        ("Real runs with the memo's steps and tool calls", f"{agreed} of {2 * len(photos)}"),
    ]
    return table(f"Processor time, on one thread and {len(hits)} hits", ("", "Mean"), rows)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    answer = work()
    return time.process_time() - started, answer


def _filled(taught: list[Record]) -> list[Record]:
    """Copies of the episodes under new names, and demoted copies of the workflows under random patterns."""
    rng = random.Random(0)
    episodes = [record for record in taught if isinstance(record, Episode)]
    workflows = [record for record in taught if isinstance(record, Workflow)]
    more: list[Record] = [
        replace(episode, name=f"{number:012x}")
        for number, episode in zip(range(_EPISODES - len(episodes)), cycle(episodes))
    ]
    others = {workflow.name: workflow for workflow in workflows}
    for workflow in cycle(workflows):
        if len(others) == _WORKFLOWS:
            break
        faults = sorted(rng.sample(DEGRADATIONS, rng.randint(1, 4)), key=DEGRADATIONS.index)
        copy = replace(workflow, faults=tuple(faults), trust=0.0)
        others.setdefault(copy.name, copy)
    return [*taught, *more, *others.values()]
