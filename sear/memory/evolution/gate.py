"""The matched replay gate: a candidate meets the incumbent on the same stored cases, pair by pair."""

from collections.abc import Sequence
from dataclasses import dataclass

from sear.memory.store.records import Episode, Overruling
from sear.memory.store.rules import favour
from sear.planning.agenda import Agenda
from sear.plugins.tool import Trajectory, spelled
from sear.reward.assessor import Assessor

_TIE = 0.05


@dataclass(frozen=True)
class Case:
    """A past photo's proxy, ready to be worked on. `overrulings` are those of this very photo."""

    episode: Episode
    assessor: Assessor
    agenda: Agenda
    overrulings: Sequence[Overruling] = ()


@dataclass(frozen=True)
class Score:
    """`margin` is the candidate's mean lead."""

    wins: int
    losses: int
    ties: int
    margin: float

    @property
    def admits(self) -> bool:
        """A good average excuses no loss."""
        return self.wins > 0 and self.losses == 0

    def __str__(self) -> str:
        return f"won {self.wins}, lost {self.losses}, tied {self.ties}; {self.margin:+.2f} dB"


def gate(pairs: Sequence[tuple[Case, Trajectory | None, Trajectory | None]]) -> Score:
    """Each is a case, the candidate and the incumbent. One that cannot run there does as little as it can."""
    results = [_meet(case, _ran(case, new), _ran(case, old)) for case, new, old in pairs]
    verdicts = [verdict for verdict, _ in results]
    margin = sum(lead for _, lead in results) / max(1, len(results))
    return Score(verdicts.count(1), verdicts.count(-1), verdicts.count(0), round(margin, 3))


def _ran(case: Case, trajectory: Trajectory | None) -> Trajectory:
    options = (trajectory, case.agenda.least, ())
    return next(option for option in options if option is not None and case.assessor.trials.viable(option))


def _meet(case: Case, new: Trajectory, old: Trajectory) -> tuple[int, float]:
    """The user's word first, then the judge's, then the reward."""
    assessor = case.assessor
    lead = assessor.gain(new) - assessor.gain(old)
    liking = favour(case.overrulings, spelled(new)) - favour(case.overrulings, spelled(old))
    by_reward = (lead > _TIE) - (lead < -_TIE)
    return (liking > 0) - (liking < 0) or assessor.judge(new, old) or by_reward, lead
