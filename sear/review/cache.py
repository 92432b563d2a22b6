"""A cache whose bound is in bytes."""

import threading
import weakref
from collections.abc import Callable, Hashable, MutableMapping
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """The least recently used go first. The newest always stays, even if it alone is over the bound.

    A thread that asks for what another is making waits for it.
    """

    def __init__(self, room: int, weigh: Callable[[Value], int]) -> None:
        self._room, self._weigh = room, weigh
        self._held: dict[Hashable, Value] = {}
        self._making: MutableMapping[Hashable, threading.Lock] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        with making:
            with self._lock:
                if key in self._held:
                    self._held[key] = value = self._held.pop(key)
                    return value
            value = make()
            with self._lock:
                self._held[key] = value
                self._room -= self._weigh(value)
                while self._room < 0 and len(self._held) > 1:
                    self._room += self._weigh(self._held.pop(next(iter(self._held))))
            return value
