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
from sear.batch.record import RECORD, Entry, Record, is_inside, locked, photo_id, read_record
from sear.errors import PhotoError, UsageError
from sear.files.access import Readers, readers_of
from sear.files.reading import read_file
from sear.review.versions import Version


class UnknownPhoto(PhotoError):
    """No photo of this folder has the id."""


@dataclass(frozen=True)
class Shot:
    """One output, one that a dry run has planned, or one input that failed and has none.

    entry: the attempt that wrote or planned it. error: why the photo failed, if it did in its last run.
    held: the hash of what the output holds now; None if it is gone, or has not been looked at.
    change: how far SEAR's result is from the input, once that is known.
    """

    id: str
    entry: Entry
    folder: Path
    run: Mapping[str, Any]
    error: str | None = None
    held: str | None = None
    change: float = 0.0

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
    def original(self) -> str | None:
        """The hash of the input."""
        return self.entry.source_content.sha256 if self.entry.source_content else None

    @property
    def planned(self) -> bool:
        return self.entry.planned

    @property
    def steps(self) -> tuple[str, ...]:
        """Those that the output was, or will be, made with."""
        item = self.entry.item
        return tuple(item["chosen" if "chosen" in item else "trajectory"])

    @property
    def version(self) -> Version:
        """What the output was, or will be, made of."""
        return Version.of(self.entry.choice) if self.entry.choice else Version(self.steps)

    @property
    def keeps_edit(self) -> bool:
        """Whether the output holds an edit that the user has kept."""
        return self.held is not None and (self.entry.choice or {}).get("edit") == self.held

    @property
    def undo_writes(self) -> bool:
        """Whether the last choice replaced a file. Amending a plan does not, and nor does keeping."""
        if self.planned or not (choice := self.entry.choice) or "edit" in choice:
            return False
        return not choice["undo"] or choice["undo"][-1]["held"] != self.written

    @property
    def verdict(self) -> str | None:
        """None while it waits for the user. It waits again once an edit is made, or changed."""
        if not self.entry.choice or (self.state == "edited" and not self.keeps_edit):
            return None
        if self.keeps_edit:
            return "edit"
        if list(self.steps) == self.entry.item["trajectory"] and "strokes" not in self.entry.choice:
            return "kept"
        return "other" if self.steps else "rejected"

    @property
    def state(self) -> str:
        if self.planned:
            return "planned"
        return "missing" if self.held is None else "intact" if self.held == self.written else "edited"

    @property
    def revision(self) -> str:
        """Changes with the output and with each choice, so a page that is behind cannot act blindly."""
        choices = len(self.entry.choice["undo"]) + 1 if self.entry.choice else 0
        return f"{self.held or self.state}-{self.entry.run}-{choices}-{','.join(self.steps)}"

    @property
    def settings(self) -> Mapping[str, Any]:
        if "settings" not in self.run:
            raise PhotoError(f"{self.label}: the record has lost the settings of its run; restore it again")
        return self.run["settings"]

    @property
    def input_path(self) -> Path:
        return next(self._places(), Path(self.entry.source))

    def readers(self, folder: Path) -> Readers:
        """Who may read a version of this photo in `folder`: those who may read its input and its output."""
        present = [path for path in (self.input_path, self.target) if os.path.lexists(path)]
        return readers_of(present or [self.input_path], folder)

    def read_input(self) -> bytes:
        """The very bytes that the run started from."""
        problem = "the input is no longer there; if it has moved, run the same restore from its new place"
        for place in self._places():
            data = read_file(place, max_megapixels=self.settings["max_megapixels"])
            if hashlib.sha256(data).hexdigest() == self.original:
                return data
            problem = "the input has changed since the run; restore it again"
        raise PhotoError(f"{self.entry.source}: {problem}")

    def read_output(self) -> bytes:
        return read_file(self.target, max_megapixels=self.settings["max_megapixels"])

    def _places(self) -> Iterator[Path]:
        """Where the input may be, also if it has moved together with the output."""
        places = [source := Path(self.entry.source)]
        if (then := self.run.get("output")) and Path(then).anchor == source.anchor:
            places.append(Path(os.path.normpath(self.folder / os.path.relpath(source, then))))
        return filter(os.path.exists, dict.fromkeys(places))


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

    def mark(self) -> str:
        """It changes whenever the record does."""
        with self._lock:
            self._record.load()
            return hashlib.sha256(ascii((self.folder, self._record.mark)).encode()).hexdigest()[:12]

    def runs(self) -> list[dict[str, Any]]:
        with self._lock:
            self._record.load()
            return list(self._record.runs)

    def listed(self, id: str) -> Shot:
        """One that is known is looked up alone, so that many choices in a row need no listing each."""
        with self._lock:
            self._record.load()
            known = self._shots.get(id)
            entry = self._record.last_word(known.entry.name) if known and known.entry.name else None
            if (shot := self._shot(entry) if entry else self.shots().get(id)) is None:
                raise UnknownPhoto("This folder has no such photo.")
            return shot

    def inspect(self, id: str) -> Shot:
        """By what the output holds, which after a kill need not be the last thing recorded."""
        with self._lock:
            shot = self.listed(id)
            if shot.entry.name is None or shot.planned:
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

    def _list(self) -> list[Shot]:
        record = self._record
        names = filter(is_inside, dict.fromkeys([*record.attempts, *record.plans]))
        outputs = [entry for entry in map(record.last_word, names) if entry]
        named = {entry.source for entry in outputs}
        failures = [entry for entry in record.latest.values() if not (entry.name or entry.source in named)]
        return [self._shot(entry) for entry in outputs + failures]

    def _shot(self, entry: Entry) -> Shot:
        latest = self._record.latest.get(entry.source, entry)
        error = None if latest.name else latest.item.get("error")
        return Shot(
            photo_id(entry.name, entry.source), entry, self.folder, _run_of(entry, self._record.runs), error
        )


def _run_of(entry: Entry, runs: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """A damaged line shifts the runs' numbers; then any run with the same recipe will do."""
    own = runs[entry.run : entry.run + 1]
    return next((run for each in (own, runs) for run in each if run.get("recipe") == entry.recipe), {})
