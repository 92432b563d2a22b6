"""Episodic memory: the store, and its use on photos to replay, to guide a search and to evolve."""

from sear.memory.store.memory import Memory
from sear.memory.store.opening import open_memory
from sear.memory.store.rules import Rule
from sear.memory.teaching import teach

__all__ = ["Memory", "Rule", "open_memory", "teach"]
