"""The prior over actions: for each pair of options, a ridge regression of their margin on the damage.

Only sums are stored, so an update is exact in any order, and an episode can be taken out again.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import ORDER, Duel

_SPREAD = 0.3  # between photos, until the evidence says otherwise
_KNEE = 0.5
_HEARSAY = 2  # the most episodes that another reward's evidence counts for


@dataclass(frozen=True)
class Margin:
    """What one option is expected to earn over another on a photo, from `count` episodes."""

    mean: float
    spread: float
    count: int

    @property
    def promise(self) -> float:
        """The expected gain from trying both and keeping the better."""
        z, normal = self.mean / self.spread, NormalDist()
        return self.spread * normal.pdf(z) + self.mean * normal.cdf(z)


def softened(margin: float) -> float:
    """Linear for small margins and logarithmic for large, so that no one photo decides."""
    return _KNEE * math.asinh(margin / _KNEE)


def taught(duel: Duel, observed: Sequence[tuple[Fingerprint, float]], weight: int = 1) -> Duel:
    """With more observations, each a photo's damage and the margin there; a weight of -1 takes them back."""
    # A degradation that is new to it was 0 in every earlier observation.
    more = tuple(dict.fromkeys(task for damage, _ in observed for task in damage.beyond(duel.axes)))
    x = np.round([_features(duel, damage, more) for damage, _ in observed], 2)
    y = np.round([softened(margin) for _, margin in observed], 3)
    gram = np.pad(_gram(duel), (0, len(more))) + weight * x.T @ x
    return replace(
        duel,
        axes=(*duel.axes, *more),
        xx=tuple(gram[np.triu_indices(len(gram))].round(6).tolist()),
        xy=tuple((np.pad(duel.xy, (0, len(more))) + weight * y @ x).round(6).tolist()),
        yy=round(duel.yy + weight * float(y @ y), 6),
    )


def is_sound(duel: Duel) -> bool:
    """Whether any observations could have given these sums."""
    gram = _gram(duel)
    return bool(np.linalg.eigvalsh(gram)[0] > -1e-3 and duel.yy > -1e-3)


class Prior:
    """For one photo. `borrowed` are another reward's duels, which stand in where it has none of its own."""

    def __init__(self, duels: Iterable[Duel], damage: Fingerprint, borrowed: Iterable[Duel] = ()) -> None:
        self._duels = {(duel.subject, duel.options): duel for duel in duels}
        self._borrowed = {(d.subject, d.options): d for d in sorted(borrowed, key=lambda duel: duel.count)}
        self._damage = damage
        self._margins: dict[tuple[str, str, str, float], Margin] = {}

    def margin(self, subject: str, option: str, rival: str, default: float) -> Margin:
        """Of `option` over `rival`; `default` is what to expect before any evidence."""
        if option > rival:
            other = self.margin(subject, rival, option, -default)
            return replace(other, mean=-other.mean)
        if (asked := (subject, option, rival, default)) not in self._margins:
            margin = Margin(default, _SPREAD, 0)
            if duel := self._duels.get((subject, (option, rival))):
                margin = self._predict(duel, default)
            elif duel := self._borrowed.get((subject, (option, rival))):
                told = self._predict(duel, default)
                margin = Margin(told.mean, max(told.spread, _SPREAD), min(told.count, _HEARSAY))
            self._margins[asked] = margin
        return self._margins[asked]

    def _predict(self, duel: Duel, default: float) -> Margin:
        gram, xy = _gram(duel), np.array(duel.xy)
        ridge = np.diag([0.5, 0.3, *[1.5] * len(duel.axes)])
        weights = np.linalg.solve(gram + ridge, xy - default * gram[0])
        weights[0] += default
        residue = max(0.0, duel.yy - 2 * weights @ xy + weights @ gram @ weights)
        spread = math.sqrt((residue + _SPREAD**2) / (max(0, duel.count) + 1))
        return Margin(float(weights @ _features(duel, self._damage)), spread, duel.count)


def _features(duel: Duel, damage: Fingerprint, more: tuple[str, ...] = ()) -> list[float]:
    """A constant, the doubt that the fault is there at all, and the level of every fault."""
    tasks = duel.options if duel.subject == ORDER else (duel.subject,)
    doubt = 1 - min(map(damage.probability, tasks))
    return [1, doubt, *(damage.value(task) / 3 for task in (*duel.axes, *more))]


def _gram(duel: Duel) -> np.ndarray:
    gram = np.zeros((len(duel.xy), len(duel.xy)))
    gram[np.triu_indices(len(gram))] = duel.xx
    return gram + np.triu(gram, 1).T
