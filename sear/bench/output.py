"""The folder that `-o` names: where a benchmark keeps its pictures, and what lets it resume."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sear.errors import SearError, UsageError
from sear.files.access import EVERYONE, Readers, make_folder, restrict
from sear.files.atomic import sweep, write_atomically
from sear.files.reading import cause

RECORD = "record.json"
_PICTURES = INPUTS, TRUTHS, RESTORED = "inputs", "truths", "restored"
_PROGRESS = ".bench"
_REPORTS = (
    RECORD,
    "table.md",
    "table.csv",
    "table.tex",
    "cases.jsonl",
    "cases.csv",
    "stream.csv",
    "sheet.png",
)


@dataclass(frozen=True)
class Output:
    """readers: those who may read every picture of the set, and so what is written here."""

    folder: Path
    readers: Readers = EVERYONE

    def progress(self, name: Path) -> dict[str, Any]:
        """What is done of one case. `files` lists what was written for it."""
        with suppress(OSError, ValueError):
            if isinstance(state := json.loads(self._progress(name).read_bytes()), dict):
                return state
        return {}

    def save_progress(self, name: Path, state: dict[str, Any]) -> None:
        self.write(self._progress(name).relative_to(self.folder), json.dumps(state).encode())

    def write(self, name: Path | str, data: bytes) -> None:
        try:
            write_atomically(self.folder / name, data, like=self.readers)
        except OSError as error:
            raise SearError(f"{self.folder / name}: cannot be written: {cause(error)}") from error

    @property
    def has_progress(self) -> bool:
        return any((self.folder / _PROGRESS).rglob("*.json"))

    @contextmanager
    def claimed(self, sources: list[Path], *, overwrite: bool) -> Iterator[None]:
        """Keeps other commands out. `sources` are the folders that are read, and must stay as they are."""
        own = [(self.folder / name).resolve() for name in _PICTURES]
        for source in sources:
            if source.resolve() == self.folder.resolve() or any(map(source.resolve().is_relative_to, own)):
                raise UsageError(
                    f"-o {self.folder}: would write into {source}, which is read; name another folder"
                )
        taken = [name for name in (*_PICTURES, *_REPORTS) if (self.folder / name).exists()]
        if taken and not (overwrite or (self.folder / _PROGRESS).is_dir()):
            raise UsageError(
                f"-o {self.folder}: holds a {taken[0]} that no benchmark made; name another folder"
            )
        try:
            for folder in (self.folder, self.folder / _PROGRESS):
                make_folder(folder, self.readers)
            for name in (*_PICTURES, _PROGRESS):  # An earlier run's pictures are not written again.
                restrict(self.folder / name, self.readers)
            (lock := FileLock(self.folder / _PROGRESS / "lock", timeout=0)).acquire()
        except Timeout as error:
            raise UsageError(f"-o {self.folder}: another benchmark is running there") from error
        except OSError as error:
            raise UsageError(f"-o {self.folder}: cannot be written: {cause(error)}") from error
        try:
            for name in (*_PICTURES, _PROGRESS):
                for inner in {path.parent for path in (self.folder / name).rglob(".sear-*")}:
                    sweep(inner)
            yield
        finally:
            lock.release()

    def clear(self, *, pictures: bool) -> None:
        """Remove the reports of an earlier run and, if asked, the pictures that it made. Nothing else."""
        for name in _REPORTS[1:]:
            (self.folder / name).unlink(missing_ok=True)
        for path in list((self.folder / _PROGRESS).rglob("*.json")) if pictures else ():
            self.remove(self.progress(path.relative_to(self.folder / _PROGRESS)).get("files", ()))
            path.unlink()

    def remove(self, files: Iterable[str]) -> None:
        for file in files:
            if (self.folder / file).resolve().is_relative_to(self.folder.resolve()):
                (self.folder / file).unlink(missing_ok=True)

    def _progress(self, name: Path) -> Path:
        return self.folder / _PROGRESS / name.with_suffix(".json")


def outside_outputs(paths: list[Path], folder: Path) -> list[Path]:
    """Those that no earlier benchmark below `folder` wrote."""
    places = {above for path in paths for above in path.parents if folder in above.parents}
    outputs = {place for place in places if os.path.lexists(place / _PROGRESS)}
    if kept := [path for path in paths if outputs.isdisjoint(path.parents)]:
        return kept
    raise UsageError(f"{folder}: holds no photos but those of an earlier benchmark")


def results_in(folder: Path) -> Path:
    """The output of an earlier benchmark stands for the results in it."""
    return folder / RESTORED if (folder / _PROGRESS).is_dir() else folder


def progress_behind(result: Path, folder: Path) -> dict[str, Any]:
    """What the earlier benchmark in `folder` knows of a result. Nothing, for any other folder."""
    inner = results_in(folder)
    return Output(folder).progress(result.relative_to(inner)) if inner != folder else {}
