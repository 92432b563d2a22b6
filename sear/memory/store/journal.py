"""The changes that `evolve` made, kept so that they can be rolled back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from sear.errors import UsageError
from sear.memory.store.records import Lesson
from sear.memory.store.tables import Tables

_KEPT = 10


@dataclass(frozen=True)
class Evolution:
    removed: tuple[Lesson, ...]
    added: tuple[Lesson, ...]


_EVOLUTION = TypeAdapter(Evolution)


def amend(tables: Tables, removed: Sequence[Lesson], added: Sequence[Lesson], undoable: bool) -> None:
    before = tuple(filter(None, map(tables.stored, [*removed, *added])))
    _swap(tables, removed, added)
    if undoable:
        tables.write(f"evolution/{tables.tick()}", _EVOLUTION.dump_json(Evolution(before, tuple(added))))
    for key in list(tables.keys("evolution/"))[:-_KEPT]:
        tables.erase(key)


def roll_back(tables: Tables) -> Evolution:
    if not (keys := list(tables.keys("evolution/"))):
        raise UsageError("there is no evolution to roll back")
    evolution = _read(tables, keys[-1])
    _swap(tables, evolution.added, evolution.removed)
    tables.erase(keys[-1])
    return evolution


def purge(tables: Tables, unwanted: Callable[[Lesson], bool]) -> None:
    """So that no rollback brings back what was forgotten."""
    for key in list(tables.keys("evolution/")):
        evolution = _read(tables, key)
        kept = tuple(lesson for lesson in evolution.removed if not unwanted(lesson))
        tables.write(key, _EVOLUTION.dump_json(replace(evolution, removed=kept)))


def _read(tables: Tables, key: str) -> Evolution:
    return _EVOLUTION.validate_json(tables.read(key) or b"")


def _swap(tables: Tables, out: Sequence[Lesson], into: Sequence[Lesson]) -> None:
    for lesson in out:
        tables.delete(lesson)
    for lesson in into:
        tables.put(lesson)
