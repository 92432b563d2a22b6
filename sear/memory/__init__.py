"""Episodic memory: the store, and its use on photos to replay, to guide a search and to evolve."""

from sear.memory.store.memory import Memory
from sear.memory.store.opening import open_memory

__all__ = ["Memory", "open_memory"]
