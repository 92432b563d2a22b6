"""The store's interface. Every method is one transaction, and takes and returns plain values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from sear.errors import UsageError
from sear.memory.store import corrections, forgetting, journal, transfer, writeback
from sear.memory.store.crops import Crops
from sear.memory.store.database import Database
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import ORDER, RECORD, Episode, Lesson, Overruling, Record, Workflow, digest
from sear.memory.store.rules import Rule
from sear.memory.store.tables import STARTER, Tables

Answer = TypeVar("Answer")


class Memory:
    """Any number of runs may share a store.

    A new one starts with the records of `starter`, and an old one takes them in once for each `edition`.
    """

    def __init__(
        self, path: Path, starter: Iterable[Record] = (), capacity: int = 100_000, edition: str = ""
    ) -> None:
        path = path.absolute()  # The program may change its working folder later.
        self._crops, self._capacity = Crops(path / "crops"), capacity
        records: list[Record] = []

        def fill(tables: Tables) -> None:
            records.extend([] if records else starter)  # kept, since the transaction may be run again
            transfer.adopt(tables, records, edition)

        self._database = Database(path, fill)
        self._crops.make_private()
        if edition and self._read(lambda tables: tables.read("starter")) != edition.encode():
            self._database.transact(fill, write=True)

    def recall(self, damage: Fingerprint) -> tuple[list[Lesson], list[Rule]]:
        """The lessons that bear on a photo, under any reward, and the rules. It reads no episode."""
        present, subjects = set(damage.severities), {*damage.faults, ORDER}

        def bears(kind: str, group: str) -> bool:
            if kind in (Workflow.kind, Overruling.kind):
                return len(present.symmetric_difference(filter(None, group.split("+")))) <= 2
            return group in subjects and kind != "pitfall"

        return self._read(lambda tables: (tables.lessons(bears), corrections.rules_in(tables)))

    def insert(self, episode: Episode, rivals: Sequence[str] = (), crops: bytes | None = None) -> str:
        """Learn from an episode, and return its name.

        rivals: the tools that it could choose from, as NAME=VERSION. crops: its proxy, for `evolve`.
        """

        def write(tables: Tables) -> str:
            named = replace(episode, name=digest(tables.counter("clock"), repr(episode)))
            tables.add_episode(named)
            writeback.write_back(tables, named, rivals)
            if crops:
                writeback.add_case(tables, named)
            return named.name

        _check(episode)
        name = self._write(write)
        if crops:
            self._crops.write(name, crops)
        return name

    def query(
        self, faults: Mapping[str, Sequence[int]] | None = None, limit: int = 2000, *, starter: bool = True
    ) -> list[Episode]:
        """The latest episodes that had each of these degradations at one of the severities given for it."""
        wanted = [{f"{fault}={severity}" for severity in each} for fault, each in (faults or {}).items()]

        def suits(number: str, key: str) -> bool:
            matches = all(options.intersection(key.split("+")) for options in wanted)
            return matches and (starter or not number.startswith(STARTER))

        return self._read(lambda tables: list(islice(tables.episodes(suits), limit)))

    def episode(self, name: str) -> Episode | None:
        return self._read(lambda tables: tables.episode(name))

    def lessons(self) -> list[Lesson]:
        return self._read(Tables.lessons)

    def counts(self) -> dict[str, int]:
        return self._read(Tables.counts)

    def correct(self, overruling: Overruling) -> list[Rule]:
        """Record a user's choice in place of any earlier one, and return the rules that it brought about."""
        _check(overruling)
        return self._write(lambda tables: corrections.correct(tables, overruling))

    def retract(self, episode: str) -> None:
        """Undo an overruling, if there is one."""
        self._write(lambda tables: corrections.retract(tables, episode))

    def rules(self) -> list[Rule]:
        """Those that the user's corrections have made, the latest first."""
        return self._read(corrections.rules_in)

    def retract_rule(self, name: str) -> None:
        self._write(lambda tables: corrections.retract_rule(tables, name))

    def cases(self) -> list[Episode]:
        """The episodes whose crops are kept."""
        return self._read(lambda t: [e for _, _, name in t.cases().values() if (e := t.episode(name))])

    def crops(self, episode: str) -> bytes | None:
        return self._crops.read(episode) if self.episode(episode) else None

    def amend(self, removed: Sequence[Lesson], added: Sequence[Lesson], *, undoable: bool = True) -> None:
        """Change the lessons, as a rule in a way that `roll_back` can undo."""
        self._write(lambda tables: journal.amend(tables, removed, added, undoable))

    def roll_back(self) -> journal.Evolution:
        return self._write(journal.roll_back)

    def export(self) -> list[Record]:
        return self._read(lambda tables: [*tables.lessons(), *list(tables.episodes())[::-1]])

    def merge(self, records: Sequence[Record]) -> dict[str, int]:
        """Take in an export's records, and return how many of each kind were new or better founded."""
        return self._write(lambda tables: transfer.merge(tables, records))

    def forget(
        self,
        names: Sequence[str] = (),
        tools: Sequence[str] = (),
        *,
        crops: bool = False,
        everything: bool = False,
    ) -> dict[str, int]:
        """Episodes, workflows or pitfalls by name; what tools earned; or every crop. Return what went."""

        def write(tables: Tables) -> dict[str, int]:
            before = tables.counts()
            forgetting.forget_named(tables, names)
            for tool in dict.fromkeys(tools):
                forgetting.forget_tool(tables, tool)
            if crops or everything:
                tables.drop_cases(list(tables.cases()))
                tables.dropped += self._crops.names()
            if everything:
                forgetting.forget_all(tables)
            return {kind: before[kind] - n for kind, n in tables.counts().items() if n < before[kind]}

        gone = self._write(write)
        self._database.scrub()
        return gone

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self, work: Callable[[Tables], Answer]) -> Answer:
        return self._database.transact(work)

    def _write(self, work: Callable[[Tables], Answer]) -> Answer:
        def bounded(tables: Tables) -> tuple[Answer, list[str]]:
            answer = work(tables)
            writeback.trim(tables, self._capacity)
            return answer, tables.dropped

        answer, dropped = self._database.transact(bounded, write=True)
        self._crops.delete(dropped)
        return answer


def _check(record: Record) -> None:
    """What could not be read back must never be written."""
    try:
        RECORD.validate_json(RECORD.dump_json(record, warnings=False))
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"memory cannot hold {first['input']!r} in this {record.kind}: {first['msg']}"
        ) from error
