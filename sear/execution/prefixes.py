"""The cache that computes each prefix of a sequence once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Action = TypeVar("Action", bound=Hashable)
State = TypeVar("State")


class PrefixCache(Generic[Action, State]):
    """States by prefix. Beyond `capacity`, the one unused for longest is dropped, and redone if needed."""

    def __init__(self, root: State, advance: Callable[[tuple[Action, ...]], State], capacity: int) -> None:
        self._root, self._advance, self._capacity = root, advance, capacity
        self._states: OrderedDict[tuple[Action, ...], State] = OrderedDict()

    def __getitem__(self, prefix: tuple[Action, ...]) -> State:
        if not prefix:
            return self._root
        if prefix not in self._states:
            self._states[prefix] = self._advance(prefix)
        self._states.move_to_end(prefix)
        while len(self._states) > self._capacity:
            self._states.popitem(last=False)
        return self._states[prefix]
