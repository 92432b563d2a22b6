"""The record in an output folder: an append-only file of JSON lines. `docs/batches.md` gives its format.

An output is recorded, with its hash, before it gets its name. So whenever a run dies, the file under that
name is one that the record knows, and its hash tells which of the recorded attempts it came from.
"""

import contextlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sear.batch.job import Content, Item
from sear.errors import SearError, UsageError
from sear.files.atomic import sweep, write_atomically
from sear.files.reading import cause

VERSION = 1
RECORD = Path(".sear/record.jsonl")


class Busy(SearError):
    """Another process is writing to the folder."""


@dataclass(frozen=True)
class Entry:
    """One attempt at one photo. A failure has no name and no contents.

    source: the input's absolute path. name: the output's path within the folder.
    run: the number of the run, from 0. recipe: a hash of the settings that shape an output.
    choice: what the user chose in the review, and how to undo that. The rest is then the run's.
    """

    run: int
    recipe: str
    source: str
    item: Item
    name: str | None = None
    source_content: Content | None = None
    output_content: Content | None = None
    choice: dict[str, Any] | None = None


class Record:
    """What is known of an output folder.

    runs: what each run was asked to do.
    latest: the last entry of each input, by its absolute path.
    attempts: for each output's name, the entries by the hash of what they wrote, oldest first.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD
        self._clear()

    def _clear(self) -> None:
        self.runs: list[dict[str, Any]] = []
        self.attempts: dict[str, dict[str, Entry]] = defaultdict(dict)
        self.latest: dict[str, Entry] = {}
        self._length = 0  # of the complete lines
        self._last = b""

    @property
    def mark(self) -> tuple[int, bytes]:
        """It changes whenever what is known does."""
        return self._length, self._last

    def load(self) -> None:
        """Read what was added since the last call; or everything, if this is another file by now."""
        with self.path.open("rb") as file:
            file.seek(self._length - len(self._last))
            if not self._last or file.readline() != self._last:
                self._clear()
                file.seek(0)
                self._check_version(header := file.readline())
                self._length, self._last = len(header), header
            for line in file:
                if not line.endswith(b"\n"):  # Still being written, or torn; then the next replaces it.
                    break
                self._length, self._last = self._length + len(line), line
                # A damaged line costs one photo's history: its output then counts as someone else's.
                with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError):
                    self._apply(json.loads(line))

    def begin(self, command: dict[str, Any]) -> None:
        self._append({"run": {"started": datetime.now(UTC).isoformat(timespec="seconds"), **command}})

    def add(self, entry: Entry) -> None:
        self._append({"photo": asdict(entry)})

    def end(self) -> None:
        self._append({"ended": datetime.now(UTC).isoformat(timespec="seconds")})

    def _append(self, line: dict[str, Any]) -> None:
        data = json.dumps(line, default=str).encode() + b"\n"
        with self.path.open("r+b") as file:
            file.truncate(file.seek(self._length))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self._length, self._last = self._length + len(data), data
        self._apply(json.loads(data))

    def _apply(self, line: dict[str, Any]) -> None:
        if "run" in line:
            self.runs.append(dict(line["run"]))
        elif "ended" in line:
            self.runs[-1]["ended"] = line["ended"]
        else:
            photo = line["photo"]
            contents = {
                key: Content(**photo[key]) for key in ("source_content", "output_content") if photo[key]
            }
            entry = Entry(**photo | contents)
            self.latest[entry.source] = entry
            if entry.name and (content := entry.output_content):
                self.attempts[entry.name].pop(content.sha256, None)
                self.attempts[entry.name][content.sha256] = entry

    def _check_version(self, header: bytes) -> None:
        try:
            version = int(json.loads(header)["version"])
        except (ValueError, TypeError, LookupError):
            raise UsageError(
                f"{self.path}: the record is damaged; remove it, or use another folder"
            ) from None
        if version > VERSION:
            raise UsageError(
                f"{self.path}: the record is from a newer SEAR (version {version}, not {VERSION}); "
                "upgrade SEAR, or use another folder"
            )


def read_record(folder: Path) -> Record:
    """The record of an output folder, for reading. It is safe while a run is writing there."""
    record = Record(folder)
    try:
        record.load()
    except OSError as error:
        raise UsageError(f"{record.path}: cannot read the record of a run: {cause(error)}") from error
    return record


@contextlib.contextmanager
def hold_record(folder: Path) -> Iterator[Record]:
    """The record, for writing. One run holds it at a time."""
    path = folder / RECORD
    with locked(folder, wait=True):
        try:
            if not path.exists():
                write_atomically(path, json.dumps({"version": VERSION}).encode() + b"\n")
        except OSError as error:
            raise unusable(folder, error) from error
        record = read_record(folder)
        sweep(path.parent)
        yield record


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool) -> Iterator[None]:
    """The right to write to the folder and its record. A killed process holds nothing."""
    path = folder / RECORD.with_name("lock")
    lock = FileLock(path, thread_local=False)
    with contextlib.ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                if not wait:
                    raise Busy(f"a run is writing to {folder}; try again when it has ended") from None
                logging.getLogger("sear").warning("waiting for another run that is writing to %s", folder)
                stack.enter_context(lock.acquire())
        except OSError as error:
            raise unusable(folder, error) from error
        yield


def unusable(folder: Path, error: OSError) -> UsageError:
    return UsageError(f"{folder}: cannot be used as the output folder: {cause(error)}")
