"""The prior over actions: for each pair of options, a ridge regression of their margin on the damage.

Only sums are stored, so an update is exact in any order, and an episode can be taken out again.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import ORDER, Comparison

_SPREAD = 0.3  # between photos, until the evidence says otherwise
_KNEE = 0.5  # dB. Margins beyond it count by their logarithm, so that no one photo decides.
LOSS = 0.25  # dB
_REPEATED = 3  # episodes
_BORROWED_COUNT = 2  # the most episodes that another reward's evidence counts for
Observation = tuple[Fingerprint, float]  # a photo's damage, and the margin there


@dataclass(frozen=True)
class Margin:
    """What one option is expected to earn over another on a photo, from `count` episodes."""

    mean: float
    spread: float
    count: int

    @property
    def is_decisive(self) -> bool:
        """Whether the option wins clearly, and on most photos."""
        return self.count >= _REPEATED and self.mean >= max(LOSS, self.spread)


def overall(comparison: Comparison) -> Margin:
    """In decibels, of the first option over the second, whatever the damage."""
    mean, square = (total / max(1, comparison.count) for total in (comparison.xy[0], comparison.yy))
    lead, spread = _KNEE * np.sinh(np.clip([mean, math.sqrt(abs(square - mean**2))], -9, 9) / _KNEE)
    return Margin(float(lead), float(spread), comparison.count)


def taught(comparison: Comparison, observed: Sequence[Observation], weight: int = 1) -> Comparison:
    """With more observations; a weight of -1 takes them back."""
    # A degradation that is new to it was 0 in every earlier observation.
    more = tuple(dict.fromkeys(task for damage, _ in observed for task in damage.beyond(comparison.axes)))
    x = np.round([_features(comparison, damage, more) for damage, _ in observed], 2)
    y = np.round([_KNEE * math.asinh(margin / _KNEE) for _, margin in observed], 3)
    gram = np.pad(_gram(comparison), (0, len(more))) + weight * x.T @ x
    return replace(
        comparison,
        axes=(*comparison.axes, *more),
        xx=tuple(gram[np.triu_indices(len(gram))].round(6).tolist()),
        xy=tuple((np.pad(comparison.xy, (0, len(more))) + weight * y @ x).round(6).tolist()),
        yy=round(comparison.yy + weight * float(y @ y), 6),
    )


def is_sound(comparison: Comparison) -> bool:
    """Whether any observations could have given these sums."""
    gram = _gram(comparison)
    return bool(np.linalg.eigvalsh(gram)[0] > -1e-3 and comparison.yy > -1e-3)


class Prior:
    """For one photo. `borrowed` were made by another reward, and stand in where it has none of its `own`."""

    def __init__(self, own: Iterable[Comparison], damage: Fingerprint, borrowed: Iterable[Comparison] = ()):
        self._own = {(each.subject, each.options): each for each in own}
        self._borrowed = {(c.subject, c.options): c for c in sorted(borrowed, key=lambda each: each.count)}
        self._damage, self.margin = damage, cache(self._margin)

    def _margin(self, subject: str, option: str, rival: str, default: float) -> Margin:
        """Of `option` over `rival`; `default` is what to expect before any evidence."""
        if option > rival:
            other = self.margin(subject, rival, option, -default)
            return replace(other, mean=-other.mean)
        if own := self._own.get((subject, (option, rival))):
            return _predicted(own, self._damage, default)
        if borrowed := self._borrowed.get((subject, (option, rival))):
            told = _predicted(borrowed, self._damage, default)
            return Margin(told.mean, max(told.spread, _SPREAD), min(told.count, _BORROWED_COUNT))
        return Margin(default, _SPREAD, 0)


def _predicted(comparison: Comparison, damage: Fingerprint, default: float) -> Margin:
    gram, xy = _gram(comparison), np.array(comparison.xy)
    ridge = np.diag([0.5, 0.3, *[1.5] * len(comparison.axes)])
    weights = np.linalg.solve(gram + ridge, xy - default * gram[0])
    weights[0] += default
    residue = max(0.0, comparison.yy - 2 * weights @ xy + weights @ gram @ weights)
    spread = math.sqrt((residue + _SPREAD**2) / (max(0, comparison.count) + 1))
    return Margin(float(weights @ _features(comparison, damage)), spread, comparison.count)


def _features(comparison: Comparison, damage: Fingerprint, more: tuple[str, ...] = ()) -> list[float]:
    """A constant, the doubt that the fault is there at all, and the level of every fault."""
    tasks = comparison.options if comparison.subject == ORDER else (comparison.subject,)
    doubt = 1 - min(map(damage.probability, tasks))
    return [1, doubt, *(damage.value(task) / 3 for task in (*comparison.axes, *more))]


def _gram(comparison: Comparison) -> np.ndarray:
    gram = np.zeros((len(comparison.xy), len(comparison.xy)))
    gram[np.triu_indices(len(gram))] = comparison.xx
    return gram + np.triu(gram, 1).T
