"""The LMDB file under a store: checking it, transactions, and replacing it whole.

Every transaction takes a file lock and opens the file anew. LMDB's own lock is not used: on macOS it stays
held when its owner is killed, and its mapped file gives SIGBUS on a full disk. Since nobody has the file
open between transactions, it can also be replaced at any time, on Windows too.
"""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import lmdb
from filelock import FileLock
from lmdb.verify import VerifyError, verify

from sear.errors import StoreError
from sear.memory.store.migration import migrate
from sear.memory.store.records import FORMAT
from sear.memory.store.tables import Tables

_FIRST_MAP = 1 << 20
_HARMLESS = {"lock.mdb", "data.mdb", "Thumbs.db", "desktop.ini", "lost+found"}
_WAY_OUT = "It was left as it is; use --memory with another folder, or restore with --no-memory"
_RECOVERY = (
    "It was left as it is. To recover, move the folder away: SEAR then starts a new store, "
    "and `sear memory import FILE` brings back what you exported"
)
_DAMAGE = (lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.InvalidError, VerifyError, ValueError)
Answer = TypeVar("Answer")


class Database:
    """Any number of runs may share one. `fill` is given the transaction that creates it."""

    def __init__(self, path: Path, fill: Callable[[Tables], object]) -> None:
        self._path, self._file, self._closed = path, path / "data.mdb", False
        with self._explained("opened"):
            self._check_folder()
            with self._locked():
                version = self._checked_format() if self._file.exists() else None
                if version is None:
                    self._replace(fill)
                elif version < FORMAT:
                    self._rebuild(migrate)

    def transact(self, work: Callable[[Tables], Answer], *, write: bool = False) -> Answer:
        """`work` is run again from the start if the file has to grow."""
        with self._explained("written" if write else "read"), self._locked():
            self._check_length()
            return _transact(self._file, work, write=write)

    def scrub(self) -> None:
        """LMDB leaves what was deleted in its free pages. A file that is written afresh has none of it."""
        with self._explained("rewritten"), self._locked():
            self._rebuild(lambda old, new: new.take(old))

    def close(self) -> None:
        self._closed = True

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        if self._closed:
            raise StoreError(f"{self._path}: the memory store is closed")
        with FileLock(self._path / ".lock").acquire(poll_interval=0.005):
            yield

    def _rebuild(self, carry: Callable[[Tables, Tables], object]) -> None:
        self._replace(lambda new: _transact(self._file, lambda old: carry(old, new), write=False))

    def _replace(self, fill: Callable[[Tables], object]) -> None:
        """The new file takes the name only when it is whole, so a kill at any moment loses nothing."""

        def begin(tables: Tables) -> None:
            fill(tables)
            tables.write("format", b"%d" % FORMAT)

        staged = self._path / ".data.new"
        staged.unlink(missing_ok=True)
        try:
            staged.touch(0o600)
            _transact(staged, begin, write=True)
            if self._file.exists():
                shutil.copymode(self._file, staged)
            staged.replace(self._file)
        finally:
            staged.unlink(missing_ok=True)

    def _check_folder(self) -> None:
        if self._path.is_file():
            raise self._error("must be a folder, and this is a file")
        self._path.mkdir(0o700, parents=True, exist_ok=True)
        names = {entry.name for entry in self._path.iterdir() if not entry.name.startswith(".")}
        if "data.mdb" not in names and (strangers := names - _HARMLESS):
            raise self._error(f"needs a folder of its own, and this one holds {min(strangers)}")
        if not all(map(_writable, (self._path, *self._path.glob("data.mdb")))):
            raise self._error("is read-only")

    def _check_length(self) -> None:
        if not self._file.stat().st_size:  # LMDB would take it for a new one.
            raise ValueError("its file was cut to nothing")

    def _checked_format(self) -> int | None:
        """None if it holds nothing. LMDB aborts on a malformed page, so the pages are checked without it."""
        self._check_length()
        if problems := verify(str(self._file)):
            raise ValueError(problems[0])
        return _transact(self._file, self._format, write=False)

    def _format(self, tables: Tables) -> int | None:
        if (version := tables.read("format")) is None:
            if any(tables.items()):
                raise self._error("is damaged, or is another program's database")
            return None
        if int(version) > FORMAT:
            raise self._error(f"has format {int(version)}, from a newer SEAR (this one reads {FORMAT})")
        if int(version) == FORMAT and not tables.is_intact():
            raise ValueError("its records do not match their checksum")
        return int(version)

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise self._error(f"is damaged ({str(error).splitlines()[0]})", _RECOVERY) from error
        except (OSError, lmdb.Error) as error:
            raise self._error(f"cannot be {action} ({getattr(error, 'strerror', None) or error})") from error

    def _error(self, problem: str, advice: str = _WAY_OUT) -> StoreError:
        return StoreError(f"{self._path}: the memory store {problem}. {advice}")


def _transact(file: Path, work: Callable[[Tables], Answer], *, write: bool) -> Answer:
    """The map is never smaller than the file, which Windows would try to shrink to it."""
    size = max(_FIRST_MAP, 1 << (file.stat().st_size - 1).bit_length())
    options: dict[str, Any] = {"subdir": False, "lock": False, "readonly": not write, "lib_version": 0}
    while True:
        try:
            with lmdb.open(str(file), size, **options) as environment, environment.begin(write=write) as txn:
                return work(Tables(txn))
        except lmdb.MapFullError:
            if not write:  # It is the file being filled from this one that is full.
                raise
            size *= 2


def _writable(path: Path) -> bool:
    """A cleared write bit is respected even by root, who could ignore it."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
