"""The matched replay gate: a candidate meets the incumbent on the same stored cases, pair by pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from sear.errors import UsageError
from sear.execution.trials import Trials
from sear.memory.pixels import unpacked
from sear.memory.store.memory import Memory
from sear.memory.store.records import Episode, Lesson, Overruling
from sear.memory.store.rules import favour
from sear.memory.toolbox import Toolbox
from sear.planning.agenda import Agenda
from sear.plugins.registry import degradations, enlarges
from sear.plugins.tool import Trajectory, spelled
from sear.reward.assessor import Assessor
from sear.reward.thresholds import HALF_WRONG

_TIE = 0.05  # dB


@dataclass(frozen=True)
class Case:
    """A past photo's proxy, ready to be worked on. `overrulings` are those of this very photo."""

    episode: Episode
    assessor: Assessor
    agenda: Agenda
    toolbox: Toolbox
    overrulings: Sequence[Overruling]

    def run(self, steps: Sequence[str]) -> Trajectory:
        """Steps that cannot run here do as little as they can."""
        options = (self.toolbox.fitted(steps, self.agenda), self.agenda.least, ())
        return next(each for each in options if each is not None and self.assessor.trials.viable(each))

    def strays(self, trajectory: Trajectory) -> bool:
        """Whether a step is more wrong than right. It then leads away from the truth, however it looks."""
        return any(self.assessor.share(trajectory[: i + 1]) < HALF_WRONG for i in range(len(trajectory)))


@dataclass(frozen=True)
class Score:
    """`margin` is the candidate's mean lead."""

    wins: int
    losses: int
    ties: int
    margin: float

    @property
    def objection(self) -> str | None:
        """A good average excuses no loss."""
        return "it loses a case" if self.losses else None if self.wins else "it wins no case"

    def __str__(self) -> str:
        return f"won {self.wins}, lost {self.losses}, tied {self.ties}; {self.margin:+.2f} dB"


def case_of(
    episode: Episode, memory: Memory, lessons: Sequence[Lesson], toolbox: Toolbox, device: torch.device
) -> Case | None:
    """None if its crops are damaged, or if its degradations or its enlargement are no longer installed."""
    damage, proxy = episode.damage, unpacked(memory.crops(episode.name) or b"")
    if not proxy or not damage.severities.keys() <= degradations().keys():
        return None
    scale = round(sum(map(damage.value, filter(enlarges, damage.faults)))) or 1
    try:
        agenda = Agenda.of(damage.diagnosis, toolbox.tools.values(), scale)
    except UsageError:
        return None
    assessor = Assessor(Trials(proxy.to(device)), toolbox.scorers, damage.diagnosis, scale=scale)
    rulings = [each for each in lessons if isinstance(each, Overruling) and each.episode == episode.name]
    return Case(episode, assessor, agenda, toolbox, rulings)


def gate(cases: Sequence[Case], candidate: Sequence[str], incumbent: Sequence[str]) -> Score:
    """On each case the user's word decides. Then a candidate that alone strays loses; then as in a search."""
    verdicts, leads = [], []
    for case in cases:
        new, old = case.run(candidate), case.run(incumbent)
        leads.append(lead := case.assessor.gain(new) - case.assessor.gain(old))
        liking = favour(case.overrulings, spelled(new)) - favour(case.overrulings, spelled(old))
        veto = -(case.strays(new) and not case.strays(old))
        verdicts.append(liking or veto or case.assessor.judge(new, old) or (lead > _TIE) - (lead < -_TIE))
    wins, losses = sum(each > 0 for each in verdicts), sum(each < 0 for each in verdicts)
    return Score(wins, losses, len(cases) - wins - losses, round(sum(leads) / len(cases), 3))
