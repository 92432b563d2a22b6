"""The photos of an output folder, by id, as its record has them."""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sear.batch.job import digest
from sear.batch.record import RECORD, Entry, Record, locked, read_record
from sear.errors import PhotoError, UsageError
from sear.files.reading import read_file


class UnknownPhoto(PhotoError):
    """No photo of this folder has the id."""


@dataclass(frozen=True)
class Shot:
    """One output, or one input that failed and has none.

    entry: the attempt that wrote the output. error: why the photo failed, if it did in its last run.
    held: the hash of what the output holds now; None if it is gone, or has not been looked at.
    """

    id: str
    entry: Entry
    folder: Path
    run: Mapping[str, Any]
    error: str | None = None
    held: str | None = None

    @property
    def label(self) -> str:
        return self.entry.name or Path(self.entry.source).name

    @property
    def target(self) -> Path:
        if self.entry.name is None:
            raise PhotoError(self.error or f"{self.label}: it has no output")
        return self.folder / self.entry.name

    @property
    def written(self) -> str | None:
        """The hash of what SEAR wrote."""
        return self.entry.output_content.sha256 if self.entry.output_content else None

    @property
    def state(self) -> str:
        return "missing" if self.held is None else "intact" if self.held == self.written else "edited"

    @property
    def revision(self) -> str:
        """Changes with the output and with each choice, so a page that is behind cannot act blindly."""
        return f"{self.held}-{self.entry.run}-{len(self.entry.choice['undo']) if self.entry.choice else 0}"

    @property
    def settings(self) -> Mapping[str, Any]:
        if "settings" not in self.run:
            raise PhotoError(f"{self.label}: the record has lost the settings of its run; restore it again")
        return self.run["settings"]

    def read_input(self) -> bytes:
        """The very bytes that the run started from, also where input and output have moved together."""
        source, content = Path(self.entry.source), self.entry.source_content
        places = [source]
        if (then := self.run.get("output")) and Path(then).anchor == source.anchor:
            places.append(Path(os.path.normpath(self.folder / os.path.relpath(source, then))))
        problem = "the input is no longer there; if it has moved, run the same restore from its new place"
        for place in filter(os.path.exists, dict.fromkeys(places)):
            data = read_file(place, max_megapixels=self.settings["max_megapixels"])
            if content and hashlib.sha256(data).hexdigest() == content.sha256:
                return data
            problem = "the input has changed since the run; restore it again"
        raise PhotoError(f"{source}: {problem}")


class Gallery:
    """It follows the record as that grows. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            raise UsageError(f"{folder}: no such folder")
        if not os.path.lexists(folder / RECORD):
            raise UsageError(f"{folder}: it holds no record of a run; give the folder of `sear restore -o`")
        self.folder = folder.resolve()
        self._record = read_record(self.folder)
        self._lock = threading.RLock()
        self._shots: dict[str, Shot] = {}
        self._listed: object = None

    def shots(self) -> Mapping[str, Shot]:
        """By the record alone: no photo is read."""
        with self._lock:
            self._record.load()
            if self._listed != self._record.mark:
                self._shots = {shot.id: shot for shot in self._list()}
                self._listed = self._record.mark
            return self._shots

    def listed(self, id: str) -> Shot:
        if (shot := self.shots().get(id)) is None:
            raise UnknownPhoto("This folder has no such photo.")
        return shot

    def inspect(self, id: str) -> Shot:
        """By what the output holds, which after a kill need not be the last thing recorded."""
        with self._lock:
            shot = self.listed(id)
            if shot.entry.name is None:
                return shot
            held = digest(shot.target)
            entry = self._record.attempts[shot.entry.name].get(held or "", shot.entry)
            return replace(shot, entry=entry, run=_run_of(entry, self._record.runs), held=held)

    @contextmanager
    def writing(self) -> Iterator[Record]:
        """Raises `Busy` while a batch has the folder."""
        with self._lock, locked(self.folder, wait=False):
            self._record.load()
            yield self._record

    def _list(self) -> Iterator[Shot]:
        record = self._record
        outputs = [next(reversed(each.values())) for name, each in record.attempts.items() if _inside(name)]
        failures = {source: entry for source, entry in record.latest.items() if entry.name is None}
        with_output = {entry.source for entry in outputs}
        for entry in outputs + [entry for source, entry in failures.items() if source not in with_output]:
            id = hashlib.sha256(ascii((entry.name, None if entry.name else entry.source)).encode())
            error = failures[entry.source].item.get("error") if entry.source in failures else None
            yield Shot(id.hexdigest()[:16], entry, self.folder, _run_of(entry, record.runs), error)


def _run_of(entry: Entry, runs: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """A damaged line shifts the runs' numbers; then any run with the same recipe will do."""
    own = runs[entry.run : entry.run + 1]
    return next((run for each in (own, runs) for run in each if run.get("recipe") == entry.recipe), {})


def _inside(name: str) -> bool:
    """A record can come from anyone, so its names are not trusted to stay in the folder."""
    path = Path(name)
    return not path.anchor and ".." not in path.parts and path.parts[:1] != RECORD.parts[:1]
