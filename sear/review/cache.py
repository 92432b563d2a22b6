"""A cache whose bound is in bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """The least recently used go first. The newest always stays, even if it alone is over the bound."""

    def __init__(self, room: int, weigh: Callable[[Value], int]) -> None:
        self._room, self._weigh = room, weigh
        self._held: dict[Hashable, Value] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._held:
                self._held[key] = value = self._held.pop(key)
                return value
        value = make()
        with self._lock:
            if self._held.setdefault(key, value) is value:
                self._room -= self._weigh(value)
            while self._room < 0 and len(self._held) > 1:
                self._room += self._weigh(self._held.pop(next(iter(self._held))))
        return value
