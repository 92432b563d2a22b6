"""What a planner needs to know of a problem."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Generic, TypeVar

Action = TypeVar("Action", bound=Hashable)


@dataclass(frozen=True)
class Problem(Generic[Action]):
    """actions: what may follow a prefix, the likeliest first; nothing once it is complete.
    viable: False when the prefix's last action failed or changed nothing.
    reward: the worth of a viable prefix.
    """

    actions: Callable[[tuple[Action, ...]], Sequence[Action]]
    viable: Callable[[tuple[Action, ...]], bool]
    reward: Callable[[tuple[Action, ...]], float]


@dataclass
class Node(Generic[Action]):
    """A prefix, with the final rewards of the complete sequences that went through it."""

    prefix: tuple[Action, ...] = ()
    children: dict[Action, "Node[Action]"] = field(default_factory=dict)
    visits: int = 0
    total: float = 0.0
    best: float = -inf
    closed: bool = False  # exhausted or pruned

    def child(self, action: Action) -> "Node[Action]":
        return self.children.setdefault(action, Node((*self.prefix, action)))

    def back_up(self, reward: float) -> None:
        self.visits, self.total, self.best = self.visits + 1, self.total + reward, max(self.best, reward)

    def add(self, sequence: Sequence[Action], reward: float) -> None:
        """A complete sequence that was scored elsewhere."""
        self.back_up(reward)
        if sequence:
            self.child(sequence[0]).add(sequence[1:], reward)

    def walk(self) -> Iterator["Node[Action]"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def ranked(self) -> list[tuple[Action, ...]]:
        """The complete sequences below this node, the best first."""
        leaves = [node for node in self.walk() if node.visits and not node.children]
        return [node.prefix for node in sorted(leaves, key=lambda node: -node.best)]
