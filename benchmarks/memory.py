"""Measure memory, and draw the learning curve in results/memory.png."""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import cv2
import torch

from benchmarks import memory_questions, memory_speed, memory_surprises, memory_wordings
from benchmarks.harness import table
from benchmarks.memory_stream import Outcome, shuffled, stream
from sear.bench import cases
from sear.bench.damage import MIXES
from sear.bench.evaluation import HARM
from sear.memory import Memory
from sear.memory.questions import ask
from sear.memory.store.records import Record

_RESULTS = Path(__file__).with_name("results")
_PER_MIX = 6
_OTHER_MIXES = (
    *("haze+jpeg", "rain+jpeg", "rain+noise", "motion+noise"),
    *("motion+haze", "dark+lowres", "noise", "defocus"),
)
_HEADINGS = ("Photos", "From memory", "Tool calls", "Times fewer", "Luma gain", "Against search", "Harmed")
_QUESTIONS = 400


class _Frozen(Memory):
    """So that every unseen photo meets the store as the training left it."""

    def insert(self, *_: Any, **__: Any) -> str:
        return ""


@contextmanager
def _store(records: Sequence[Record] = (), kind: type[Memory] = Memory) -> Iterator[Memory]:
    with tempfile.TemporaryDirectory() as folder, kind(Path(folder), records) as memory:
        yield memory


class Study:
    def __init__(self, train: Path, unseen: Path, real: Path, each: int) -> None:
        self._train = shuffled(cases.photos_in(train), list(MIXES), _PER_MIX)
        self._unseen = shuffled(cases.photos_in(unseen), list(MIXES), each)
        self._shifted = {
            "other mixes": shuffled(cases.photos_in(unseen), _OTHER_MIXES, 3),
            "real pairs": cases.pairs(cases.photos_in(real)),
        }

    @cached_property
    def _cold(self) -> list[Outcome]:
        return list(stream(self._unseen, None))

    @cached_property
    def _taught(self) -> tuple[list[Outcome], list[Record]]:
        with _store() as memory:
            return list(stream(self._train, memory)), memory.export()

    def learning(self) -> str:
        with _store(self._taught[1], _Frozen) as memory:
            warm = list(stream(self._unseen, memory))
        _plot(
            [o.tool_calls for o in self._taught[0]],
            *(fmean(o.tool_calls for o in x) for x in (self._cold, warm)),
        )
        rows = [("no memory", *_row(self._cold, self._cold)), ("memory", *_row(warm, self._cold))]
        for group in "ABC":
            pairs = [(w, c) for w, c in zip(warm, self._cold, strict=True) if MIXES[w.mix] == group]
            rows.append((f"memory, group {group}", *_row(*zip(*pairs, strict=True))))
        return table(f"Unseen photos, after {len(self._train)} from an empty store", ("", *_HEADINGS), rows)

    def shift(self) -> str:
        rows = []
        for name, photos in self._shifted.items():
            with _store(self._taught[1]) as memory:
                rows.append((name, *_row(list(stream(photos, memory)), list(stream(photos, None)))))
        return table("The stream then changes to other damage, and learning goes on", ("", *_HEADINGS), rows)

    def surprises(self) -> str:
        return memory_surprises.measure()

    def speed(self) -> str:
        photos = [case.load()[0] for case in self._unseen if "lowres" not in case.mix][:8]
        return memory_speed.measure(photos, self._taught[1])

    def questions(self) -> str:
        rows = []
        with _store() as memory:
            faults = memory_questions.fill(memory)
            for name, wordings in (
                ("tuned on", memory_wordings.TUNED),
                ("not tuned on", memory_wordings.UNTUNED),
            ):
                quizzes = list(memory_questions.quizzes(wordings, faults, _QUESTIONS))
                right = [quiz.is_right(ask(memory, quiz.text)) for quiz in quizzes]
                false = [
                    ok for ok, quiz in zip(right, quizzes, strict=True) if quiz.kind in memory_questions.FALSE
                ]
                shares = f"{fmean(right):.1%}", f"{fmean(false):.1%} of {len(false)}"
                rows.append((f"{sum(map(len, wordings.values()))}, {name}", len(quizzes), *shares))
        return table("`sear memory ask`", ("Wordings", "Questions", "Right", "False premises caught"), rows)


def _row(warm: Sequence[Outcome], cold: Sequence[Outcome]) -> tuple[object, ...]:
    leads = [w.gain - c.gain for w, c in zip(warm, cold, strict=True)]
    calls = fmean(o.tool_calls for o in warm)
    return (
        len(warm),
        f"{fmean(o.route == 'memory' for o in warm):.0%}",
        f"{calls:.2f}",
        f"{fmean(o.tool_calls for o in cold) / calls:.2f}",
        f"{fmean(o.gain for o in warm):+.2f}",
        f"{fmean(leads):+.2f} ± {stdev(leads) / math.sqrt(len(leads)):.2f}",
        f"{fmean(o.gain < HARM for o in warm):.1%}",
    )


def _plot(calls: Sequence[int], cold: float, warm: float) -> None:
    from matplotlib.figure import Figure

    figure, photos = Figure((7, 3.4), layout="constrained"), range(1, len(calls) + 1)
    axes = figure.subplots()
    axes.plot(photos, calls, ".", color="silver", label="each photo while learning")
    axes.plot(photos, [fmean(calls[max(0, n - 16) : n]) for n in photos], label="mean of the last 16")
    axes.axhline(cold, color="C3", linestyle="--", label=f"unseen photos without memory: {cold:.1f}")
    axes.axhline(warm, color="C2", linestyle="--", label=f"unseen photos afterwards: {warm:.1f}")
    axes.set(xlabel="Photos restored", ylabel="Tool calls a photo", ylim=0)
    axes.legend(frameon=False)
    figure.savefig(_RESULTS / "memory.png", dpi=100)


_PARTS: dict[str, Callable[[Study], str]] = {
    part.__name__: part
    for part in (Study.learning, Study.shift, Study.surprises, Study.speed, Study.questions)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="clean photos to learn on")
    parser.add_argument("unseen", type=Path, help="other clean photos, that no network was trained on")
    parser.add_argument("real", type=Path, help="real damaged photos, as NAME.ext beside NAME.gt.ext")
    parser.add_argument("--each", type=int, default=_PER_MIX, help="unseen photos for each mix")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    given = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    study = Study(given.train, given.unseen, given.real, given.each)
    print("".join(_PARTS[name](study) for name in given.parts))


if __name__ == "__main__":
    main()
