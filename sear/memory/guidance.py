"""The prior, applied to one photo's agenda."""

from itertools import combinations

from sear.memory.store.prior import Margin, Prior
from sear.memory.store.records import ORDER, SKIP
from sear.planning.agenda import Agenda, Move, Skip, Stage
from sear.plugins.tool import Step
from sear.reward.thresholds import NAMED

# Decibels, before any evidence: what a place in the agenda's order is worth, and curing a sure degradation.
_A_PLACE, _A_CURE = 0.1, 1.0


class Guidance:
    """Every move that it is asked about must be on the agenda."""

    def __init__(self, agenda: Agenda, prior: Prior) -> None:
        self.agenda, self._prior = agenda, prior
        self._stages = {stage.task: stage for stage in agenda.stages}
        self._margins: dict[Move, list[Margin]] = {}

    def stage(self, move: Move) -> Stage:
        return self._stages[move.task if isinstance(move, Skip) else move.tool.task]

    def may_skip(self, move: Move) -> bool:
        return any(isinstance(other, Skip) for other in self.stage(move).moves)

    def rivals(self, move: Move) -> list[Step]:
        """The best other step of each tool; the likeliest to beat the move comes first."""
        steps = sorted((step for step in self.stage(move).steps if step != move), key=self._regret)
        best = {step.tool.name: step for step in reversed(steps)}.values()
        return sorted(best, key=lambda step: -self.margin(step, move).mean)

    def moves(self, prefix: tuple[Move, ...], *, without_pitfalls: bool = False) -> list[Move]:
        """The agenda's moves, the best first."""
        offered = self.agenda.moves(prefix)

        def loss(move: Move) -> float:
            # The first stage's best move leads, unless the other stage is better done before it.
            task, first = self.stage(move).task, self.stage(offered[0]).task
            return self._regret(move) - (self._earlier(task, first) if task != first else 0)

        kept = [move for move in offered if not (without_pitfalls and self._is_pitfall(move))]
        return sorted(kept or offered, key=loss)

    def experience(self) -> list[int]:
        """The episodes behind the choice of tool, for each named degradation."""
        named = [stage for stage in self.agenda.stages if stage.probability >= NAMED] or self.agenda.stages
        # Every replay weighs a step against skipping it, which says nothing of the other steps.
        contenders = (stage.steps if len(stage.steps) > 1 else stage.moves for stage in named)
        counts = ([self.margin(a, b).count for a, b in combinations(moves, 2)] for moves in contenders)
        return [max(each, default=0) for each in counts]

    def _against(self, move: Move) -> list[Margin]:
        if move not in self._margins:
            self._margins[move] = [self.margin(each, move) for each in self.stage(move).moves if each != move]
        return self._margins[move]

    def _regret(self, move: Move) -> float:
        return max([0.0, *(margin.mean for margin in self._against(move))])

    def _is_pitfall(self, move: Move) -> bool:
        return isinstance(move, Step) and any(margin.is_decisive for margin in self._against(move))

    def margin(self, move: Move, rival: Move) -> Margin:
        first, second = (SKIP if isinstance(each, Skip) else str(each) for each in (move, rival))
        default = self._presumed(move) - self._presumed(rival)
        return self._prior.margin(self.stage(move).task, first, second, default)

    def _presumed(self, move: Move) -> float:
        stage = self.stage(move)
        if isinstance(move, Skip):
            return -2 * _A_CURE * (stage.probability - NAMED)
        return -_A_PLACE * (stage.steps.index(move) if move in stage.steps else len(stage.steps))

    def _earlier(self, task: str, other: str) -> float:
        """What treating `task` before `other` earns over the reverse."""
        order = list(self._stages)
        default = _A_PLACE if order.index(task) < order.index(other) else -_A_PLACE
        return self._prior.margin(ORDER, task, other, default).mean
