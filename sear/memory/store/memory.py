"""The store's interface. Every method is one transaction, and takes and returns plain values."""

import contextlib
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from sear.errors import StoreError, UsageError
from sear.memory.store import forgetting, journal, pitfalls, transfer, writeback
from sear.memory.store.database import Database
from sear.memory.store.fingerprint import Fingerprint, faults_in
from sear.memory.store.records import (
    ORDER,
    RECORD,
    Duel,
    Episode,
    Lesson,
    Overruling,
    Pitfall,
    Record,
    Workflow,
    digest,
)
from sear.memory.store.tables import Tables
from sear.plugins.degradation import DEGRADATIONS

Answer = TypeVar("Answer")
log = logging.getLogger("sear")


@dataclass(frozen=True)
class Recollection:
    """What bears on one photo's damage. `wants_crops`: the gate has too few successes on such faults."""

    workflows: Sequence[Workflow] = ()
    duels: Sequence[Duel] = ()
    pitfalls: Sequence[Pitfall] = ()
    overrulings: Sequence[Overruling] = ()
    wants_crops: bool = False


class Memory:
    """Any number of runs may share a store. A new one starts with the records of `starter`."""

    def __init__(self, path: Path, starter: Iterable[Record] = (), capacity: int = 100_000) -> None:
        self._crops, self._capacity = path / "crops", capacity
        first: list[Record] = []

        def fill(txn: Any) -> None:
            first.extend([] if first else starter)  # kept, since the transaction may be run again
            transfer.merge(Tables(txn), first)

        self._database = Database(path, fill)

    def recall(self, damage: Fingerprint, reward: str) -> Recollection:
        """It reads no episode, so its cost does not grow with them."""
        present = set(damage.severities)

        def near(pattern: str, _: str) -> bool:
            return len(faults_in(pattern) ^ present) <= 2

        def due(subject: str, _: str) -> bool:
            return subject in damage.faults or subject == ORDER

        def look(tables: Tables) -> Recollection:
            rules = filter(pitfalls.is_rule, tables.all(Pitfall, due))
            return Recollection(
                [workflow for workflow in tables.all(Workflow, near) if workflow.reward == reward],
                [duel for duel in tables.all(Duel, due) if duel.reward == reward],
                [rule for rule in rules if rule.reward == reward and pitfalls.applies(rule, damage)],
                [ruling for ruling in tables.all(Overruling, near) if ruling.damage.resembles(damage)],
                writeback.lacks_successes(tables, damage.pattern),
            )

        return self._read(look)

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
            writeback.trim(tables, self._capacity)
            return named.name

        _check(episode)
        name = self._write(write)
        if crops:
            try:
                self._crops.mkdir(exist_ok=True)
                (self._crops / f"{name}.npz").write_bytes(crops)
            except OSError as error:
                log.warning("%s: crops cannot be kept (%s)", self._crops, error.strerror)
        return name

    def query(self, faults: Mapping[str, Sequence[int]] | None = None, limit: int = 2000) -> list[Episode]:
        """The latest episodes that had each of these faults at one of the severities given for it."""
        wanted = [(DEGRADATIONS.index(fault), each) for fault, each in (faults or {}).items()]
        return self._read(
            lambda t: list(islice(t.episodes(lambda key: all(int(key[i]) in s for i, s in wanted)), limit))
        )

    def episode(self, name: str) -> Episode | None:
        return self._read(lambda tables: tables.episode(name))

    def lessons(self) -> list[Lesson]:
        return self._read(forgetting.lessons)

    def counts(self) -> dict[str, int]:
        return self._read(Tables.counts)

    def overrule(self, episode: str, chosen: Sequence[str]) -> None:
        """Record that a user preferred these steps to the episode's winner; none stand for the original.

        It replaces an earlier overruling of the episode, and choosing the winner itself retracts that.
        """

        def write(tables: Tables) -> None:
            if not (known := tables.episode(episode)):
                raise UsageError(f"memory holds no episode named {episode!r}")
            try:
                ruling = Overruling(
                    episode=episode,
                    number=int(tables.tick()),
                    damage=known.damage,
                    rejected=known.steps,
                    chosen=tuple(chosen),
                )
            except ValueError as error:
                raise UsageError(str(error)) from error
            (tables.delete if ruling.chosen == known.steps else tables.put)(ruling)
            writeback.trim(tables, self._capacity)

        if isinstance(chosen, str):
            raise UsageError(f"the steps must be a list, not the text {chosen!r}")
        self._write(write)

    def retract(self, episode: str) -> bool:
        """Undo an overruling, and say whether there was one."""

        def write(tables: Tables) -> bool:
            if ruling := tables.named(Overruling, episode):
                tables.delete(ruling)
            return ruling is not None

        return self._write(write)

    def cases(self) -> list[Episode]:
        """The episodes whose crops are kept."""
        return self._read(lambda t: [e for _, _, name in t.cases().values() if (e := t.episode(name))])

    def crops(self, episode: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._crops / f"{episode}.npz").read_bytes() if self.episode(episode) else None
        return None

    def amend(self, removed: Sequence[Lesson], added: Sequence[Lesson], *, undoable: bool = True) -> None:
        """Change the lessons, as a rule in a way that `roll_back` can undo."""
        for lesson in added:
            _check(lesson)
        self._write(lambda tables: journal.amend(tables, removed, added, undoable))

    def roll_back(self) -> journal.Evolution:
        return self._write(journal.roll_back)

    def export(self) -> list[Record]:
        return self._read(lambda tables: [*forgetting.lessons(tables), *list(tables.episodes())[::-1]])

    def merge(self, records: Sequence[Record]) -> dict[str, int]:
        """Take in an export's records, and return how many of each kind were new or better founded."""

        def write(tables: Tables) -> dict[str, int]:
            taken = transfer.merge(tables, records)
            writeback.trim(tables, self._capacity)
            return taken

        return self._write(write)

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
                tables.dropped += [path.stem for path in self._crops.glob(f"{'[0-9a-f]' * 12}.npz")]
            if everything:
                forgetting.forget_all(tables)
            return {
                kind: before[kind] - left for kind, left in tables.counts().items() if left < before[kind]
            }

        return self._write(write)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self, work: Callable[[Tables], Answer]) -> Answer:
        return self._database.transact(lambda txn: work(Tables(txn)))

    def _write(self, work: Callable[[Tables], Answer]) -> Answer:
        answer, tables = self._database.transact(lambda txn: (work(t := Tables(txn)), t), write=True)
        for path in (self._crops / f"{name}.npz" for name in tables.dropped if name.isalnum()):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise StoreError(f"{path}: cannot be deleted ({error.strerror})") from error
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
