"""The record in an output folder: an append-only file of JSON lines. `docs/batches.md` gives its format.

An output is recorded, with its hash, before it gets its name. So whenever a run dies, the file under that
name is one that the record knows, and its hash tells which of the recorded attempts it came from.
"""

import contextlib
import hashlib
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

from sear.batch import lines
from sear.batch.job import Content, Item
from sear.errors import SearError, UsageError
from sear.files.access import EVERYONE, Readers, make_folder, restrict
from sear.files.atomic import sweep, write_atomically
from sear.files.companions import Copy
from sear.files.reading import cause

VERSION = 1
RECORD = Path(".sear/record.jsonl")
UNDO, EDITED = RECORD.with_name("undo"), "edited-"  # The second starts the name of somebody's own edit.
_MOST_LOST = 1000  # runs in a row; a number beyond that is itself the damage


class Busy(SearError):
    """Another process is writing to the folder."""


@dataclass(frozen=True)
class Entry:
    """One attempt at one photo. A failure has no name and no contents, and a plan no output yet.

    source: the input's absolute path. name: the output's path within the folder.
    run: the number of the run, from 0. recipe: a hash of the settings that shape an output.
    choice: what the user chose in the review, and how to undo that. The rest is then the run's.
    picture: the hash of the input's pixels, by which a choice finds it again.
    """

    run: int
    recipe: str
    source: str
    item: Item
    name: str | None = None
    source_content: Content | None = None
    output_content: Content | None = None
    choice: dict[str, Any] | None = None
    picture: str | None = None

    @property
    def planned(self) -> bool:
        return self.name is not None and self.output_content is None

    @property
    def hashes(self) -> list[str]:
        """Those that its input is known by: of the file, and of the picture."""
        return list(filter(None, [self.source_content.sha256 if self.source_content else None, self.picture]))


class Record:
    """What is known of an output folder.

    runs: what each run was asked to do. One whose line was lost is empty.
    latest: the last entry of each input, by its absolute path.
    attempts: for each output's name, the entries by the hash of what they wrote, oldest first.
    plans: by the output's name, what a dry run decided and no run has carried out yet.
    choices: the user's last word on each picture, by each of the entry's `hashes`.
    copies: the companions that SEAR has put beside outputs, by their names.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / RECORD
        self._clear()

    def _clear(self) -> None:
        self.runs: list[dict[str, Any]] = []
        self.attempts: dict[str, dict[str, Entry]] = defaultdict(dict)
        self.latest: dict[str, Entry] = {}
        self.plans: dict[str, Entry] = {}
        self.choices: dict[str, Entry] = {}
        self.copies: dict[str, Copy] = {}
        self._planned_as: dict[str, str] = {}  # the name of each input's last plan
        self._spent: dict[str, Entry] = {}  # Until a run ends, a recorded output may lack its name.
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
                try:
                    lines.check(parsed := json.loads(line))
                    self._apply(parsed)
                except (ValueError, TypeError, LookupError, RecursionError):
                    # It costs one photo's history, whose output then counts as someone else's. But it may
                    # also have said that a run ended, so `--overwrite` does not take that run up again.
                    for run in self.runs[-1:]:
                        run["damaged"] = True

    def plan_for(self, name: str, source: str) -> Entry | None:
        """By the output's name, which outlasts a move; or by the input, which outlasts a new format."""
        if plan := self.plans.get(name) or self._spent.get(name):
            return plan
        return self.plans.get(self._planned_as.get(source, ""))

    def last_word(self, name: str) -> Entry | None:
        """On an output: its plan, or else its last attempt."""
        return self.plans.get(name) or next(reversed(self.attempts.get(name, {}).values()), None)

    def copy_at(self, path: Path) -> Copy | None:
        return self.copies.get(path.relative_to(self.folder).as_posix())

    def add_copy(self, path: Path, copy: Copy) -> None:
        self._append({"companion": {"name": path.relative_to(self.folder).as_posix(), **asdict(copy)}})

    def drop_plan(self, name: str) -> None:
        self._append({"dropped": name})

    def begin(self, command: dict[str, Any]) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self._append({"run": {"number": len(self.runs), "started": started, **command}})

    def add(self, entry: Entry) -> None:
        self._append({"plan" if entry.planned else "photo": asdict(entry)})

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
            self._count_runs(line["run"].get("number", len(self.runs)))
            self.runs.append(dict(line["run"]))
        elif "ended" in line:
            self.runs[-1]["ended"] = line["ended"]
            self._spent.clear()
        elif "companion" in line:
            copy = dict(line["companion"])
            name = copy.pop("name")
            self.copies[name] = Copy(**copy)
        elif "dropped" in line:
            self.plans.pop(line["dropped"], None)
        else:
            photo = line.get("plan") or line["photo"]
            contents = {
                key: Content(**photo[key]) for key in ("source_content", "output_content") if photo[key]
            }
            entry = Entry(**photo | contents)
            if entry.planned != ("plan" in line):
                raise ValueError("an output needs a hash, and a plan has none")
            self._count_runs(entry.run + 1)
            self.latest[entry.source] = entry
            if entry.name:
                self._file(entry, entry.name)
                self._file_choice(entry)

    def _count_runs(self, count: int) -> None:
        """Keep the places of runs whose lines were lost, so that no number is given twice."""
        if not 0 <= count <= len(self.runs) + _MOST_LOST:
            raise ValueError(f"there cannot have been {count} runs")
        self.runs += ({} for _ in range(count - len(self.runs)))

    def _file(self, entry: Entry, name: str) -> None:
        """An output or a new plan takes the place of the plan for that name, and of that for the input."""
        earlier = self.plans.pop(name, None)
        other = self.plans.get(self._planned_as.pop(entry.source, ""))
        if other and other.name and other.source == entry.source:
            earlier = self.plans.pop(other.name)
        if content := entry.output_content:
            self.attempts[name].pop(content.sha256, None)
            self.attempts[name][content.sha256] = entry
            if earlier:
                self._spent[name] = earlier
        else:
            self.plans[name], self._planned_as[entry.source] = entry, name

    def _file_choice(self, entry: Entry) -> None:
        """It takes the place of the choice for that picture, unless it is of a duplicate that has none."""
        for held in [self.choices[known] for known in entry.hashes if known in self.choices]:
            if entry.choice or entry.name == held.name or entry.source == held.source:
                for known in held.hashes:
                    self.choices.pop(known, None)
        if entry.choice:
            self.choices |= dict.fromkeys(entry.hashes, entry)

    def _check_version(self, header: bytes) -> None:
        try:
            version = int(json.loads(header)["version"])
        except (ValueError, TypeError, LookupError, OverflowError):
            raise UsageError(
                f"{self.path}: the record is damaged; remove it, or use another folder"
            ) from None
        if version > VERSION:
            raise UsageError(
                f"{self.path}: the record is from a newer SEAR (version {version}, not {VERSION}); "
                "upgrade SEAR, or use another folder"
            )


def undo_folder(folder: Path, name: str) -> Path:
    """Where the review keeps the files that choices for this output displaced."""
    return folder / UNDO / photo_id(name)


def photo_id(name: str | None, source: str | None = None) -> str:
    """Of an output, or of an input that has none."""
    return hashlib.sha256(ascii((name, None if name else source)).encode()).hexdigest()[:16]


def read_record(folder: Path) -> Record:
    """The record of an output folder, for reading. It is safe while a run is writing there."""
    record = Record(folder)
    try:
        record.load()
    except OSError as error:
        raise UsageError(f"{record.path}: cannot read the record of a run: {cause(error)}") from error
    return record


@contextlib.contextmanager
def hold_record(folder: Path, readers: Readers = EVERYONE) -> Iterator[Record]:
    """The record, for writing. One run holds it at a time. From now on only `readers` may read it."""
    path = folder / RECORD
    with locked(folder, wait=True):
        try:
            if not path.exists():
                write_atomically(path, json.dumps({"version": VERSION}).encode() + b"\n", like=readers)
        except OSError as error:
            raise unusable(folder, error) from error
        for private in (path.parent, path):
            restrict(private, readers)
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
            make_folder(path.parent)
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


def is_inside(name: str) -> bool:
    """A record can come from anyone, so its names are not trusted to stay in the folder."""
    path = Path(name)
    return not path.anchor and ".." not in path.parts and path.parts[:1] != RECORD.parts[:1]
