"""Telling the store that a run learned in what the user chose."""

import os

from sear.errors import StoreError
from sear.memory import open_memory
from sear.review.gallery import Shot
from sear.settings import Settings


def teach(shot: Shot) -> None:
    """Make memory agree with the photo's choice, or with its having none. Doing so twice is harmless.

    Raises StoreError if the store cannot be used now, and UsageError if it has forgotten the photo.
    """
    item, store = shot.entry.item, shot.run.get("store")
    if not (store and item.get("episode")):
        return
    if not os.path.lexists(store):  # Opening it would make a new one.
        raise StoreError(f"{store}: the run's memory store is no longer there")
    memory = open_memory(Settings(memory=store, memory_episodes=shot.settings["memory_episodes"]))
    assert memory
    with memory:
        if item.get("chosen", item["trajectory"]) == item["trajectory"]:
            memory.retract(item["episode"])
        else:
            memory.overrule(item["episode"], item["chosen"])
