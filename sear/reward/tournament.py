"""Finalists meet in pairs, which guards against results that only please the metrics."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

Entry = TypeVar("Entry")


def tournament(
    entries: Sequence[Entry], reward: Callable[[Entry], float], judge: Callable[[Entry, Entry], int]
) -> list[Entry]:
    """Rank `entries`, the winner first.

    `judge` returns 1 for its first argument, -1 for its second, and 0 for neither. Each pair is shown
    in both orders; unless the verdicts agree, the reward settles it, and then the earlier entry.
    """
    points = [0] * len(entries)
    for i, j in combinations(range(len(entries)), 2):
        verdict = judge(entries[i], entries[j])
        if verdict == 0 or verdict != -judge(entries[j], entries[i]):
            verdict = 1 if reward(entries[i]) >= reward(entries[j]) else -1
        points[i if verdict > 0 else j] += 1
    return [entries[i] for i in sorted(range(len(entries)), key=lambda i: (-points[i], -reward(entries[i])))]
