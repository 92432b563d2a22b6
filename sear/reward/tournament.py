"""Finalists meet in pairs, which guards against results that only please the metrics."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

Entry = TypeVar("Entry")


def defeats(entries: Sequence[Entry], judge: Callable[[Entry, Entry], int]) -> list[list[Entry]]:
    """For each entry, those that the judge prefers to it.

    `judge` returns 1 for its first argument, -1 for its second, and 0 for neither. Each pair is shown in
    both orders, and counts only if the two verdicts agree.
    """
    lost: list[list[Entry]] = [[] for _ in entries]
    for i, j in combinations(range(len(entries)), 2):
        verdict = judge(entries[i], entries[j])
        if verdict and verdict == -judge(entries[j], entries[i]):
            winner, loser = (i, j) if verdict > 0 else (j, i)
            lost[loser].append(entries[winner])
    return lost


def tournament(
    entries: Sequence[Entry], reward: Callable[[Entry], float], judge: Callable[[Entry, Entry], int]
) -> list[Entry]:
    """The winner first. Where the judge has no verdict the reward decides, and then the earlier entry."""
    lost, points = defeats(entries, judge), [0] * len(entries)
    for i, j in combinations(range(len(entries)), 2):
        by_reward = entries[j] not in lost[i] and reward(entries[i]) >= reward(entries[j])
        points[i if entries[i] in lost[j] or by_reward else j] += 1
    return [entries[i] for i in sorted(range(len(entries)), key=lambda i: (-points[i], -reward(entries[i])))]
