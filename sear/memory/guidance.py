"""The prior and the pitfalls, applied to one photo's agenda."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from sear.memory.store.pitfalls import is_due
from sear.memory.store.prior import Margin, Prior
from sear.memory.store.records import ORDER, SKIP, Pitfall
from sear.planning.agenda import Agenda, Move, Skip, Stage, steps_in, treated_by
from sear.plugins.tool import Step, Trajectory

# Before any evidence: what a place in the agenda's order is worth, and a step for a certain fault.
_A_PLACE = 0.1
_A_CURE = 1.0


class Guidance:
    """The prior speaks of a task's first step. A second one, or one for a revealed fault, is a follow-up."""

    def __init__(self, agenda: Agenda, prior: Prior, rules: Sequence[Pitfall]) -> None:
        self.agenda, self._prior, self._rules = agenda, prior, rules
        self._stages = {stage.task: stage for stage in agenda.stages}

    def margin(self, move: Move, rival: Move) -> Margin:
        """Between two moves for one task."""
        default = self._presumed(move) - self._presumed(rival)
        return self._prior.margin(task_of(move), _option(move), _option(rival), default)

    def regret(self, move: Move) -> float:
        """What the best other move for the task is expected to earn over this one."""
        rivals = (rival for rival in self._stage(move).moves if rival != move)
        return max([0.0, *(self.margin(rival, move).mean for rival in rivals)])

    def total_regret(self, trajectory: Trajectory) -> float:
        treated = treated_by(trajectory)
        skips = [Skip(task) for task in self._stages if task not in treated]
        firsts = [step for i, step in enumerate(trajectory) if not self.follows_up(step, trajectory[:i])]
        tasks = [step.tool.task for step in firsts]
        disorder = sum(max(0.0, self._earlier(later, task)) for task, later in combinations(tasks, 2))
        return sum(map(self.regret, firsts)) + sum(map(self.regret, skips)) + disorder

    def follows_up(self, move: Move, prefix: tuple[Move, ...]) -> bool:
        return task_of(move) not in self._stages or task_of(move) in map(task_of, prefix)

    def moves(self, prefix: tuple[Move, ...], *, retesting: bool = False) -> list[Move]:
        """The agenda's moves, the best first and without the pitfalls. One due for a retest comes second."""
        offered = self.agenda.moves(prefix)
        if not offered:
            return []
        first = task_of(offered[0])

        def loss(move: Move) -> float:
            # The first stage's best move leads, unless the other stage is better done before it.
            jumps = task_of(move) != first
            return self.regret(move) - (self._earlier(task_of(move), first) if jumps else 0)

        ranked = sorted(offered, key=loss)
        broken = {move: self._broken_by(move, first) for move in ranked}
        kept = [move for move in ranked if not broken[move]] or ranked
        due = [move for move in ranked if retesting and move not in kept and all(map(is_due, broken[move]))]
        return [*kept[:1], *due[:1], *kept[1:]]

    def to_search(self, prefix: tuple[Move, ...], *, retesting: bool = False) -> list[Move]:
        """The same, but even the shortest search tries a stage both ways: a likely one, first with a step."""
        moves = self.moves(prefix, retesting=retesting)
        if not (skip := next((move for move in moves if isinstance(move, Skip)), None)):
            return moves
        if moves[0] == skip and self._stage(skip).probability < 0.5:
            return moves
        tries = [move for move in moves if move != skip and (moves[0] != skip or task_of(move) == skip.task)]
        return list(dict.fromkeys([*tries[:1], skip, *moves]))

    def consensus(self) -> Trajectory:
        """What all the evidence taken together would do."""
        prefix: tuple[Move, ...] = ()
        while moves := self.moves(prefix):
            prefix = (*prefix, moves[0])
        return steps_in(prefix)

    def unbundled(self, trajectory: Trajectory) -> Trajectory | None:
        """With a step of its own for each likely fault that another tool only covers, if there is one.

        No single change leads from the one to the other, so no challenger would find it.
        """
        likely = {task for task, stage in self._stages.items() if stage.probability >= 0.5}
        for i, step in enumerate(trajectory):
            covered = [task for task in self._stages if task in likely and task in step.tool.covers]
            options = [
                [s for s in self._stage(Skip(t)).steps if not s.tool.covers]
                for t in (*covered, task_of(step))
            ]
            if covered and all(options):
                return (
                    *trajectory[:i],
                    *(min(each, key=self.regret) for each in options),
                    *trajectory[i + 1 :],
                )
        return None

    def challengers(self, move: Move) -> list[tuple[Step, float]]:
        """The other steps for the task, each with what trying it promises, the most first."""
        steps = [s for s in self._stage(move).steps if s != move and not self._broken_by(s, None)]
        promises = {step: self.margin(step, move).promise for step in steps}
        return sorted(promises.items(), key=lambda pair: -pair[1])

    def rivals(self, step: Step) -> list[Step]:
        """Every other tool for the task, each at the strength that promises most."""
        others = [other for other in self._stage(step).steps if other.tool.name != step.tool.name]
        return list({s.tool.name: s for s in sorted(others, key=self.regret, reverse=True)}.values())

    def experience(self) -> int:
        """The episodes behind the choice of tool for the least familiar fault."""
        likely = [stage for stage in self.agenda.stages if stage.probability >= 0.5] or self.agenda.stages
        return min(
            max((self.margin(a, b).count for a, b in combinations(_contenders(s.moves), 2)), default=0)
            for s in likely
        )

    def _stage(self, move: Move) -> Stage:
        return self._stages.get(task_of(move)) or Stage(task_of(move), 0.5, ())

    def _presumed(self, move: Move) -> float:
        stage = self._stage(move)
        if isinstance(move, Skip):
            return -2 * _A_CURE * (stage.probability - 0.5)
        step = replace(move, blend=1.0)
        return -_A_PLACE * (stage.steps.index(step) if step in stage.steps else len(stage.steps))

    def _earlier(self, task: str, other: str) -> float:
        """What treating `task` before `other` earns over the reverse."""
        order = list(self._stages)
        default = _A_PLACE if order.index(task) < order.index(other) else -_A_PLACE
        return self._prior.margin(ORDER, task, other, default).mean

    def _broken_by(self, move: Move, waiting: str | None) -> list[Pitfall]:
        return [
            rule
            for rule in self._rules
            if (rule.option, rule.fault)
            == ((task_of(move), waiting) if rule.early else (_option(move), task_of(move)))
        ]


def task_of(move: Move) -> str:
    return move.task if isinstance(move, Skip) else move.tool.task


def _option(move: Move) -> str:
    return SKIP if isinstance(move, Skip) else str(replace(move, blend=1.0))


def _contenders(moves: list[Move]) -> list[Move]:
    """Every replay weighs a step against skipping it; only a search or a challenge, against another step."""
    steps: list[Move] = [move for move in moves if isinstance(move, Step)]
    return steps if len(steps) > 1 else moves
