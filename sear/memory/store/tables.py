"""The keys of a store, and its records by kind, within one transaction.

format, count, clock                 the format, the episodes held, and the numbers given out
checksum                             the sum of the CRC-32s of all other entries
starter                              the edition of the starter memory that was taken in
episode/NUMBER/SEVERITIES            an episode, as in noise=3+dark=2; name/NAME holds this key
workflow/, duel/, pitfall/, trial/, overruling/, each followed by the record's own key
case/NUMBER                          PATTERN/ROLE/NAME of an episode whose crops are kept
evolution/NUMBER                     what one `evolve` took out and put in
"""

import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sear.memory.store.records import RECORD, Episode, Lesson

Kind = TypeVar("Kind", bound=Lesson)
LESSONS = ("workflow", "duel", "pitfall", "trial", "overruling")
STARTER = f"{0:012}."  # The numbers of the starter's episodes begin so, and sort before the user's.
_CHECKSUM = b"checksum"


class Tables:
    """`dropped` gathers the episodes whose crops are to be deleted once the transaction has committed."""

    def __init__(self, txn: Any) -> None:
        self._txn = txn
        self.dropped: list[str] = []

    def read(self, key: str) -> bytes | None:
        return self._txn.get(key.encode())

    def write(self, key: str, value: bytes) -> None:
        self._account(_crc(key.encode(), value) - _crc(key.encode(), self._txn.replace(key.encode(), value)))

    def erase(self, key: str) -> None:
        self._account(-_crc(key.encode(), self._txn.pop(key.encode())))

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        return iter(self._txn.cursor())

    def take(self, other: "Tables") -> None:
        """Into empty tables, everything as it is."""
        self._txn.cursor().putmulti(other.items(), append=True)

    def is_intact(self) -> bool:
        total = sum(_crc(key, value) for key, value in self.items() if key != _CHECKSUM)
        return self._txn.get(_CHECKSUM) == b"%d" % total

    def keys(self, prefix: str) -> Iterator[str]:
        cursor = self._txn.cursor()
        for key in cursor.iternext(values=False) if cursor.set_range(prefix.encode()) else ():
            if not key.startswith(prefix.encode()):
                return
            yield key.decode()

    def counter(self, name: str, add: int = 0) -> int:
        value = int(self.read(name) or 0) + add
        if add:
            self.write(name, b"%d" % value)
        return value

    def counts(self) -> dict[str, int]:
        kinds = (*LESSONS, "case", "evolution")
        starter = len(list(self.keys(f"episode/{STARTER}")))
        episodes = {"episode": self.counter("count") - starter, "starter episode": starter}
        return episodes | {kind: len(list(self.keys(f"{kind}/"))) for kind in kinds}

    def tick(self) -> str:
        return f"{self.counter('clock', 1):012}"

    def stored(self, lesson: Kind) -> Kind | None:
        """The store's own version of a lesson."""
        return self._load(f"{lesson.kind}/{lesson.key}")

    def put(self, lesson: Lesson) -> None:
        self.write(f"{lesson.kind}/{lesson.key}", RECORD.dump_json(lesson))

    def delete(self, lesson: Lesson) -> None:
        self.erase(f"{lesson.kind}/{lesson.key}")

    def lessons(self, where: Callable[[str, str], bool] = lambda kind, group: True) -> list[Lesson]:
        """Only those are decoded whose key begins with two parts that suit `where`."""
        keys = [key for kind in LESSONS for key in self.keys(f"{kind}/") if where(*key.split("/")[:2])]
        return [self._load(key) for key in keys]

    def all(self, kind: type[Kind], group: str = "") -> list[Kind]:
        return [self._load(key) for key in list(self.keys(f"{kind.kind}/{group}"))]

    def named(self, kind: type[Kind], name: str) -> Kind | None:
        return next((self._load(key) for key in self.keys(f"{kind.kind}/") if key.endswith(f"/{name}")), None)

    def episode(self, name: str) -> Episode | None:
        key = self.read(f"name/{name}") if len(name) == 12 and name.isascii() else None
        return self._load(key.decode()) if key else None

    def episodes(self, where: Callable[[str, str], bool] = lambda *_: True) -> Iterator[Episode]:
        """The latest first."""
        cursor = self._txn.cursor()
        cursor.set_range(b"episode0")  # "0" follows "/", and the key `format` follows that
        while cursor.prev() and (key := cursor.key().decode()).startswith("episode/"):
            if where(*key.split("/")[1:]):
                yield self._load(key)

    def add_episode(self, episode: Episode, number: str | None = None) -> None:
        key = f"episode/{number or self.tick()}/{episode.damage.key}"
        self.write(key, RECORD.dump_json(episode))
        self.write(f"name/{episode.name}", key.encode())
        self.counter("count", 1)

    def revise_episode(self, episode: Episode) -> None:
        if key := self.read(f"name/{episode.name}"):
            self.write(key.decode(), RECORD.dump_json(episode))

    def drop_episodes(self, names: set[str]) -> None:
        for name in names:
            if key := self.read(f"name/{name}"):
                self.erase(key.decode())
                self.erase(f"name/{name}")
                self.counter("count", -1)
        self.drop_cases([key for key, (_, _, name) in self.cases().items() if name in names])

    def keep_latest(self, capacity: int) -> None:
        oldest = islice(self.keys("episode/"), max(0, self.counter("count") - capacity))
        self.drop_episodes({self._load(key).name for key in oldest})

    def cases(self) -> dict[str, list[str]]:
        """The pattern, role and episode of each, by key; the oldest first."""
        return {key: (self.read(key) or b"").decode().split("/") for key in self.keys("case/")}

    def drop_cases(self, keys: list[str]) -> None:
        for key in keys:
            self.dropped.append((self.read(key) or b"").decode().rpartition("/")[2])
            self.erase(key)

    def _account(self, change: int) -> None:
        self._txn.put(_CHECKSUM, b"%d" % (int(self._txn.get(_CHECKSUM) or 0) + change))

    def _load(self, key: str) -> Any:
        return None if (value := self.read(key)) is None else RECORD.validate_json(value)


def _crc(key: bytes, value: bytes | None) -> int:
    return 0 if value is None else zlib.crc32(value, zlib.crc32(key))
