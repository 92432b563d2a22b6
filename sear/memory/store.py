"""The LMDB store: one entry a fingerprint, holding its records as JSON Lines."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import lmdb

from sear.errors import StoreError
from sear.memory.records import Record

FORMAT = 1
_FORMAT_KEY = b"format"
_PREFIX = b"fingerprint/"
_FIRST_MAP = 1 << 20
_WAY_OUT = "It was left as it is; use --memory with another folder, or --no-memory"
Answer = TypeVar("Answer")


class _Handle:
    """LMDB allows one handle a store in a process, and no resizing while a transaction is open."""

    def __init__(self, path: Path) -> None:
        self.environment = lmdb.open(str(path), map_size=_FIRST_MAP, lib_version=0)
        self.lock = threading.Lock()


_handles: WeakValueDictionary[Path, _Handle] = WeakValueDictionary()
_opening = threading.Lock()


class Memory:
    """Any number of runs may share a store. A new one starts with the records of `starter`."""

    def __init__(self, path: Path, starter: Iterable[Record] = ()) -> None:
        self.path = path
        self._handle: _Handle | None = None
        try:
            if path.is_file():
                raise self._error("must be a folder, and this is a file")
            path.mkdir(parents=True, exist_ok=True)
            if not all(map(_writable, (path, *path.glob("*.mdb")))):
                raise self._error("is read-only")
            with _opening:
                self._handle = _handles.get(path.resolve()) or _handles.setdefault(
                    path.resolve(), _Handle(path)
                )
            self._check_length()
            if self._transact(self._is_new):
                self._transact(lambda txn: self._begin(txn, starter), write=True)
        except (OSError, lmdb.Error) as error:
            self.close()
            cause = (
                "is damaged, or is no store" if isinstance(error, lmdb.InvalidError) else "cannot be opened"
            )
            raise self._error(f"{cause} ({getattr(error, 'strerror', None) or error})") from error
        except StoreError:
            self.close()
            raise

    def recall(self, key: str) -> list[Record]:
        return self._transact(lambda txn: _decode(txn.get(_PREFIX + key.encode(), b"")))

    def revise(self, key: str, change: Callable[[list[Record]], list[Record]]) -> None:
        """Read, change and write a fingerprint's records in one transaction."""
        name = _PREFIX + key.encode()
        self._transact(lambda txn: txn.put(name, _encode(change(_decode(txn.get(name, b""))))), write=True)

    def records(self) -> Iterator[Record]:
        yield from self._transact(
            lambda txn: [r for k, v in txn.cursor() if k.startswith(_PREFIX) for r in _decode(v)]
        )

    def close(self) -> None:
        """The file closes with the last `Memory` that uses it."""
        self._handle = None

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_length(self) -> None:
        """Reading a page beyond the end of a cut file would kill the process with SIGBUS."""
        assert self._handle
        pages = self._handle.environment.info()["last_pgno"] + 1
        if (self.path / "data.mdb").stat().st_size < pages * self._handle.environment.stat()["psize"]:
            raise self._error("is damaged (its file was cut short)")

    def _is_new(self, txn: Any) -> bool:
        version = txn.get(_FORMAT_KEY)
        if version is None and txn.cursor().first():
            raise self._error("is another program's database")
        if version is not None and int(version) != FORMAT:
            raise self._error(f"has format {int(version)}, from a newer SEAR (this one reads {FORMAT})")
        return version is None

    def _begin(self, txn: Any, starter: Iterable[Record]) -> None:
        if not self._is_new(txn):  # another run was quicker
            return
        txn.put(_FORMAT_KEY, b"%d" % FORMAT)
        for key, records in groupby(
            sorted(starter, key=lambda record: record.key), lambda record: record.key
        ):
            txn.put(_PREFIX + key.encode(), _encode(records))

    def _transact(self, work: Callable[[Any], Answer], *, write: bool = False) -> Answer:
        if self._handle is None:
            raise StoreError(f"{self.path}: the memory store is closed")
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
                except (
                    lmdb.CorruptedError,
                    lmdb.PageNotFoundError,
                    ValueError,
                    KeyError,
                    TypeError,
                ) as error:
                    raise self._error(f"is damaged ({error})") from error
                except lmdb.Error as error:
                    raise self._error(f"cannot be {'written' if write else 'read'} ({error})") from error

    def _error(self, problem: str) -> StoreError:
        return StoreError(f"{self.path}: the memory store {problem}. {_WAY_OUT}")


def _writable(path: Path) -> bool:
    """A cleared write bit is respected even by root, who could ignore it."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _decode(entry: bytes) -> list[Record]:
    return [Record.from_json(line) for line in entry.splitlines()]


def _encode(records: Iterable[Record]) -> bytes:
    return "\n".join(record.to_json() for record in records).encode()
