"""Telling the store that a run learned in what the user chose, and the rules that came of it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sear.errors import StoreError, UsageError
from sear.memory import Memory, open_memory, teach
from sear.review.gallery import Gallery, Shot
from sear.settings import Settings

_OPENING = threading.Lock()  # LMDB lets a process open a store only once at a time.


def tell_memory(shot: Shot) -> list[str]:
    """Make memory agree with the photo's choice, or with its having none, and say which rules that made.

    Doing so twice is harmless. Raises StoreError if the store cannot be used now, and UsageError if it
    has forgotten the photo.
    """
    if not (store := shot.run.get("store")):
        return []
    with _opened(store, shot.settings["memory_episodes"]) as memory:
        made = teach(memory, shot.entry.item, shot.input_path, shot.original or shot.id)
    return [f"Your choices became a rule: {rule.text}. You can retract it under Rules." for rule in made]


def rules(gallery: Gallery) -> list[dict[str, Any]]:
    """Those of every store that the folder's runs learned in."""
    return [rule.to_json() for memory in _stores(gallery) for rule in memory.rules()]


def retract(gallery: Gallery, name: object) -> None:
    held = False
    for memory in _stores(gallery):
        for rule in memory.rules():
            if rule.name == name:
                memory.retract_rule(rule.name)
                held = True
    if not held:
        raise UsageError("There is no such rule any more.")


def _stores(gallery: Gallery) -> Iterator[Memory]:
    runs = {run["store"]: run for run in gallery.runs() if run.get("store") and os.path.lexists(run["store"])}
    for store, run in runs.items():
        with _opened(store, run["settings"]["memory_episodes"]) as memory:
            yield memory


@contextmanager
def _opened(store: str, episodes: int) -> Iterator[Memory]:
    if not os.path.lexists(store):  # Opening it would make a new one.
        raise StoreError(f"{store}: the run's memory store is no longer there")
    with _OPENING:
        memory = open_memory(Settings(memory=Path(store), memory_episodes=episodes))
        assert memory
        with memory:
            yield memory
