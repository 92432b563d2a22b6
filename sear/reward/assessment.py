"""All that is known of a candidate when the decision is taken, as plain values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sear.execution.trials import Trials
from sear.plugins.tool import Trajectory
from sear.reward.assessor import Assessor
from sear.reward.thresholds import MOST_REDUCED, SCREEN
from sear.reward.tournament import defeats


class Price(NamedTuple):
    """In decibels, of a candidate's work on this photo: all of it, and what quicker tools would save."""

    whole: float
    avoidable: float


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """gain: the reward, in decibels over the input.
    harm: the chance that it is worse than the input.
    visible: how far the pixels move, seen at the size of a screen, as a root mean square where white is 1.
    worse_than: the other candidates that the tournament's judge prefers to it.
    artefacts: those that the built-in judge found in it.
    """

    gain: float = 0.0
    harm: float = 0.0
    price: Price
    visible: float = 0.0
    worse_than: frozenset[Trajectory] = frozenset()
    artefacts: tuple[str, ...] = ()

    @property
    def net_gain(self) -> float:
        return self.gain - self.price.avoidable


def assess(
    candidates: Sequence[Trajectory],
    assessor: Assessor,
    judge: Callable[[Trajectory, Trajectory], int],
    price: Callable[[Trajectory], Price],
) -> dict[Trajectory, Assessment]:
    """Every two meet before the judge. The first one's pairs are judged first, in case a budget runs out."""
    lost = defeats(candidates, judge)
    return {
        trajectory: Assessment(
            gain=assessor.final_gain(trajectory),
            harm=assessor.harm(trajectory),
            price=price(trajectory),
            visible=visible(assessor.trials, (), trajectory),
            worse_than=frozenset(loser_to),
            artefacts=tuple(assessor.artefacts(trajectory)),
        )
        for trajectory, loser_to in zip(candidates, lost, strict=True)
    }


def visible(trials: Trials, first: Trajectory, second: Trajectory) -> float:
    """How far two results differ, seen at the size of a screen."""
    return trials.change(first, second) / min(MOST_REDUCED, max(1, trials.source.megapixels / SCREEN) ** 0.5)
