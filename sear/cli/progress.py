"""A batch's progress, in megapixels, and the time that is left."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task
from rich.text import Text

from sear.batch import Batch
from sear.batch.job import Item
from sear.cli.console import roughly
from sear.errors import PhotoError
from sear.files.reading import read_size

_DECIDING = 0.5  # A photo of any size takes as long to decide as this many megapixels to restore.
_ENOUGH = 3  # photos, for a pace


class Meter:
    """Photos that an earlier run finished count neither as work nor towards the pace."""

    def __init__(self, left: Sequence[Path], now: float) -> None:
        self._waiting: dict[str, float | None] = dict.fromkeys(map(str, left))
        self._weighed, self._weight = 0, 0.0  # of those waiting whose size is known
        self._worked, self._done, self._started, self._last = 0, 0.0, now, now
        self._lock = threading.Lock()

    def weigh(self) -> None:
        """Read each header. On a slow disk that takes long, so until then a photo counts as average."""
        with self._lock:
            paths = list(self._waiting)
        for path in paths:
            with contextlib.suppress(PhotoError):
                width, height = read_size(Path(path))
                with self._lock:
                    if path in self._waiting:
                        self._waiting[path] = megapixels = width * height / 1e6
                        self._weighed, self._weight = self._weighed + 1, self._weight + megapixels

    def add(self, item: Item, now: float) -> None:
        with self._lock:
            if (size := self._waiting.pop(item["input"], None)) is not None:
                self._weighed, self._weight = self._weighed - 1, self._weight - size
            if item["status"] in ("restored", "unchanged"):
                self._worked, self._done = self._worked + 1, self._done + item["megapixels"]
            elif not self._worked:
                self._started = now
            self._last = now

    def megapixels(self) -> tuple[float, float]:
        """Those done, and those left."""
        with self._lock:
            average = (self._done + self._weight) / max(1, self._worked + self._weighed)
            return self._done, max(0, self._weight) + average * (len(self._waiting) - self._weighed)

    def seconds_left(self) -> float | None:
        """At the pace of the whole run, since some photos take a hundred times as long as others."""
        if self._worked < _ENOUGH:
            return None
        done, left = self.megapixels()
        pace = (self._last - self._started) / (done + _DECIDING * self._worked)
        return pace * (left + _DECIDING * len(self._waiting))

    def __str__(self) -> str:
        (done, left), seconds = self.megapixels(), self.seconds_left()
        ahead = "" if seconds is None else f", about {roughly(seconds)} left"
        style = ",.0f" if done + left >= 10 else ".2f"
        return f"{done:{style}} of {done + left:{style}} megapixels{ahead}"


class _Reading(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(", ".join(map(str, task.fields["parts"])))


def metered(batch: Batch, items: Iterable[Item], *, shown: bool) -> Iterator[Item]:
    console = Console(stderr=True)
    if not (shown and console.is_terminal):
        yield from items
        return
    with Progress(BarColumn(24), _Reading(), console=console, transient=True) as bar:
        task, meter = bar.add_task("", total=None, parts=[f"0 of {len(batch)} photos"]), None
        for count, item in enumerate(items, 1):
            if meter is None:  # Only now does the batch know what is left.
                meter = Meter(batch.left, time.monotonic() - item["seconds"])
                threading.Thread(target=meter.weigh, daemon=True).start()
            meter.add(item, time.monotonic())
            done, left = meter.megapixels()
            bar.update(
                task,
                completed=done,
                total=done + left or None,
                parts=[f"{count} of {len(batch)} photos", meter],
            )
            yield item
