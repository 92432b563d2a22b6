"""The LMDB folder under a store: opening it safely, and transactions that survive its growth."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import lmdb

from sear.errors import StoreError
from sear.memory.store.records import FORMAT

_FORMAT_KEY = b"format"
_FIRST_MAP = 1 << 20
_HARMLESS = {"lock.mdb", "data.mdb", "Thumbs.db", "desktop.ini", "lost+found"}
_WAY_OUT = "It was left as it is; use --memory with another folder, or restore with --no-memory"
Answer = TypeVar("Answer")


class _Handle:
    """LMDB allows one handle a store in a process, and no resizing while a transaction is open."""

    def __init__(self, path: Path) -> None:
        self.environment = lmdb.open(str(path), map_size=_FIRST_MAP, lib_version=0)
        self.lock = threading.Lock()


_handles: WeakValueDictionary[Path, _Handle] = WeakValueDictionary()
_opening = threading.Lock()


class Database:
    """Any number of runs may share one. `fill` is given the transaction that creates it."""

    def __init__(self, path: Path, fill: Callable[[Any], object]) -> None:
        self._path = path
        self._handle: _Handle | None = None
        try:
            self._check_folder()
            with _opening:
                self._handle = _handles.get(path.resolve()) or _handles.setdefault(
                    path.resolve(), _Handle(path)
                )
            self._check_length()
            if self.transact(self._is_new):
                self.transact(lambda txn: self._begin(txn, fill), write=True)
        except (OSError, lmdb.Error) as error:
            self.close()
            cause = (
                "is damaged, or is no store" if isinstance(error, lmdb.InvalidError) else "cannot be opened"
            )
            raise self._error(f"{cause} ({getattr(error, 'strerror', None) or error})") from error
        except BaseException:
            self.close()
            raise

    def transact(self, work: Callable[[Any], Answer], *, write: bool = False) -> Answer:
        """`work` is run again from the start if the map has to grow."""
        if self._handle is None:
            raise StoreError(f"{self._path}: the memory store is closed")
        environment = self._handle.environment
        with self._handle.lock:
            while True:
                try:
                    with environment.begin(write=write) as txn:
                        return work(txn)
                except lmdb.MapFullError:
                    environment.set_mapsize(2 * environment.info()["map_size"])
                except lmdb.MapResizedError:  # another process grew it
                    environment.set_mapsize(0)
                except (lmdb.CorruptedError, lmdb.PageNotFoundError, ValueError) as error:
                    raise self._error(f"is damaged ({str(error).splitlines()[0]})") from error
                except lmdb.Error as error:
                    raise self._error(f"cannot be {'written' if write else 'read'} ({error})") from error

    def close(self) -> None:
        """The file closes with the last of those who use it."""
        self._handle = None

    def _check_folder(self) -> None:
        if self._path.is_file():
            raise self._error("must be a folder, and this is a file")
        self._path.mkdir(parents=True, exist_ok=True)
        names = {entry.name for entry in self._path.iterdir() if not entry.name.startswith(".")}
        if "data.mdb" not in names and (strangers := names - _HARMLESS):
            raise self._error(f"needs a folder of its own, and this one holds {min(strangers)}")
        if not all(map(_writable, (self._path, *self._path.glob("*.mdb")))):
            raise self._error("is read-only")

    def _check_length(self) -> None:
        """Reading a page beyond the end of a cut file would kill the process with SIGBUS."""
        assert self._handle
        pages = self._handle.environment.info()["last_pgno"] + 1
        if (self._path / "data.mdb").stat().st_size < pages * self._handle.environment.stat()["psize"]:
            raise self._error("is damaged (its file was cut short)")

    def _is_new(self, txn: Any) -> bool:
        version, cursor = txn.get(_FORMAT_KEY), txn.cursor()
        if version is None and cursor.first():
            raise self._error("is another program's database")
        if version is not None and int(version) != FORMAT:
            raise self._error(f"has format {int(version)}, from a newer SEAR (this one reads {FORMAT})")
        return version is None

    def _begin(self, txn: Any, fill: Callable[[Any], object]) -> None:
        if self._is_new(txn):  # unless another run was quicker
            txn.put(_FORMAT_KEY, b"%d" % FORMAT)
            fill(txn)

    def _error(self, problem: str) -> StoreError:
        return StoreError(f"{self._path}: the memory store {problem}. {_WAY_OUT}")


def _writable(path: Path) -> bool:
    """A cleared write bit is respected even by root, who could ignore it."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
