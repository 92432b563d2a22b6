"""A replay: the remembered steps are taken one at a time on the proxy, and each is checked."""

from dataclasses import replace

from sear.learning.advice import Advice
from sear.learning.inspector import Inspector
from sear.learning.mechanisms import Mechanisms
from sear.learning.retrieval import Candidate
from sear.planning.agenda import Move, Skip, treated_by
from sear.tool import Step, Trajectory
from sear.workbench import Workbench

# A rival is tried when that promises this many decibels: the price of a tool call.
_WORTH_A_CALL = 0.12
_WORTH_BLENDING = 0.9
_BEATEN = 0.3  # A step that a rival beats by this much has failed, though the replay goes on.
_SETBACK = 0.5  # How far below its usual reward a step may fall that pays off only later.
_PLAIN_ENLARGEMENT = -0.2


class Walk:
    """done: the steps so far; after a failure, the last good prefix.
    failed: the step that ended the replay, if one did.
    checks: whether each remembered step passed. tried: every trajectory that was scored.
    beaten: whether another choice did clearly better than a remembered one.
    """

    def __init__(
        self, bench: Workbench, inspector: Inspector, advice: Advice, mechanisms: Mechanisms
    ) -> None:
        self._bench, self._inspector, self._advice, self._mechanisms = bench, inspector, advice, mechanisms
        self.done: Trajectory = ()
        self.failed: Step | None = None
        self.checks: dict[str, bool] = {}
        self.tried: list[Trajectory] = [()]
        self.beaten = False

    def follow(self, candidate: Candidate) -> bool:
        """Whether the replay reached its end."""
        usual = {link.step: link.reward for link in candidate.workflow.links} if candidate.workflow else {}
        moves = self._with_skips(candidate.trajectory)
        setback: tuple[Trajectory, Step] | None = None
        for i, move in enumerate(moves):
            before, later = self.done, [m for m in moves[i + 1 :] if isinstance(m, Step)]
            self.done = self._best_of(move, treated_by(tuple(later)))
            if isinstance(move, Skip) or self._earned(before) > _floor(move):
                continue
            reward = usual.get(str(move), 0.0)
            expected = reward < 0 and self._earned(before) > reward - _SETBACK
            if self.done == before or (self._mechanisms.checks and not expected):
                return self._fail(before, move)
            setback = setback or (before, move)
        if setback and self._earned(setback[0] if self._mechanisms.checks else ()) <= 0:
            return self._fail(*setback)
        return True

    def _best_of(self, move: Move, coming: set[str]) -> Trajectory:
        """The remembered move, or its challenger if that does better here."""
        if isinstance(move, Skip) and move.task in treated_by(self.done):
            return self.done
        own = self.done if isinstance(move, Skip) else self._taken(move)
        if isinstance(move, Step):
            self.checks[str(move)] = own is not None
        rival, promise = self._advice.challenger(move)
        wanted = promise > _WORTH_A_CALL and (self._mechanisms.challenges or isinstance(move, Skip))
        clashes = rival and not (coming | treated_by(self.done)).isdisjoint(rival.tool.covers)
        other = self._taken(rival) if rival and wanted and not clashes else None
        if other is None or (own is not None and self._bench.gain(other) <= self._bench.gain(own)):
            return self.done if own is None else own
        if own is None or self._bench.gain(other) > self._bench.gain(own) + _BEATEN:
            self.beaten = True
            if isinstance(move, Step):
                self.checks[str(move)] = False
        return other

    def _taken(self, step: Step) -> Trajectory | None:
        """Turned down at once if it went too far, so that no later step has to be run again."""
        bench, full = self._bench, (*self.done, step)
        if not bench.viable(full):
            return None
        share = round(20 * self._inspector.share(full)) / 20
        gentler = (*self.done, replace(step, blend=share))
        better = (
            0 < share <= _WORTH_BLENDING and bench.viable(gentler) and bench.gain(gentler) > bench.gain(full)
        )
        self.tried.append(gentler if better else full)
        return self.tried[-1]

    def _earned(self, before: Trajectory) -> float:
        return self._bench.gain(self.done) - self._bench.gain(before) if self.done != before else -1e9

    def _fail(self, good: Trajectory, step: Step) -> bool:
        self.done, self.failed, self.checks[str(step)] = good, step, False
        return False

    def _with_skips(self, trajectory: Trajectory) -> list[Move]:
        """Each stage that the trajectory leaves out, at its place in the agenda's order."""
        order = [stage.task for stage in self._advice.agenda.stages]
        moves: list[Move] = list(trajectory)
        for task in (task for task in order if task not in treated_by(trajectory)):
            later = (
                i for i, m in enumerate(moves) if isinstance(m, Step) and _after(m.tool.task, task, order)
            )
            moves.insert(next(later, len(moves)), Skip(task))
        return moves


def _after(task: str, other: str, order: list[str]) -> bool:
    return order.index(task) > order.index(other)


def _floor(step: Step) -> float:
    """An enlargement cannot be skipped, so it need only match plain resampling."""
    return _PLAIN_ENLARGEMENT if step.tool.scale > 1 else 0.0
