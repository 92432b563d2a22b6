"""A replay: the remembered steps are taken one at a time on the proxy, and each is checked."""

from dataclasses import replace
from itertools import pairwise

from sear.memory.guidance import Guidance
from sear.memory.mechanisms import Mechanisms
from sear.memory.retrieval import Candidate
from sear.planning.agenda import Agenda, Move, Skip, treated_by
from sear.planning.blends import gentler
from sear.plugins.tool import Step, Trajectory, scale_of
from sear.reward.assessor import Assessor
from sear.reward.thresholds import NAMED

# A rival is tried when that promises this many decibels: the price of a tool call.
_WORTH_A_CALL = 0.08
_SURPRISE = 0.6  # A step that earns less than this share of its usual reward always meets a rival.
_HARDLY = 0.35  # One that has to be turned down this far has failed.
BEATEN = 0.3  # A step that a rival beats by this much has failed, though the replay goes on.
_CERTAIN = 0.9  # the probability of a fault from which a remembered skip meets every tool
_SETBACK = 0.5  # How far below its usual reward a step may fall that pays off only later.


class Replayer:
    """done: the steps so far; after a failure, the last good prefix.
    failed: the step that ended the replay, if one did.
    checks: whether each remembered step passed. tried: every trajectory that was scored.
    beaten: whether another choice did clearly better than a remembered one.
    """

    def __init__(self, assessor: Assessor, guidance: Guidance, mechanisms: Mechanisms) -> None:
        self._assessor, self._guidance, self._mechanisms = assessor, guidance, mechanisms
        self.done: Trajectory = ()
        self.failed: Step | None = None
        self.checks: dict[str, bool] = {}
        self.tried: list[Trajectory] = []
        self.beaten = self._borrowed = self._leaves_detail = False

    def follow(self, candidate: Candidate, *, borrowed: bool = False) -> bool:
        """Whether the replay reached its end. Each step of a `borrowed` workflow meets all its rivals."""
        self._borrowed = borrowed
        links = candidate.workflow.links if candidate.workflow else ()
        usual = {link.step: link.reward for link in reversed(links)}  # of a repeated step, the first
        if not self._replay(candidate.trajectory, usual):
            return False
        self._drop_needless()
        if self._mechanisms.challenges and (other := self._guidance.unbundled(candidate.trajectory)):
            unchallenged = replace(self._mechanisms, challenges=False)
            rival = Replayer(self._assessor, self._guidance, unchallenged)
            if rival._replay(other, {}) and (lead := self._worth(rival.done) - self._worth(self.done)) > 0:
                self.done, self.beaten = rival.done, self.beaten or lead > BEATEN
            self.tried += rival.tried
        return True

    def _replay(self, trajectory: Trajectory, usual: dict[str, float]) -> bool:
        moves = self._with_skips(trajectory)
        self._leaves_detail = all(step.tool.is_global for step in trajectory)
        setback: tuple[Trajectory, Step] | None = None
        for i, move in enumerate(moves):
            before, later = self.done, tuple(m for m in moves[i + 1 :] if isinstance(m, Step))
            if isinstance(move, Step) and self._guidance.follows_up(move, tuple(moves[:i])):
                # The fault that it cleans up after may not have come out on this photo.
                self.done = max(before, self._taken(move) or before, key=self._worth)
                continue
            self.done = self._best_of(move, treated_by((*before, *later)), usual.get(str(move), 0.0))
            if isinstance(move, Skip):
                continue
            if self.done == before or (self._mechanisms.checks and self.done[-1].blend <= _HARDLY):
                return self._fail(before, move)
            earned, expected = self._worth(self.done) - self._worth(before), usual.get(str(move), 0.0)
            if earned > 0 or move.tool.scale > 1:
                continue
            if self._mechanisms.checks and not (expected < 0 and earned > expected - _SETBACK):
                return self._fail(before, move)
            setback = setback or (before, move)
        if setback and self._worth(self.done) <= self._worth(setback[0] if self._mechanisms.checks else ()):
            return self._fail(*setback)
        return True

    def _drop_needless(self) -> None:
        """A step that earned little under the plainest enlargement may be a loss before a good one."""
        earned = rewards(self._assessor, self._guidance.agenda, self.done)
        for step, reward in zip(self.done, earned, strict=True):
            shorter = tuple(other for other in self.done if other != step)
            if reward < BEATEN and scale_of(shorter) > 1 and self._assessor.trials.viable(shorter):
                self.done = max(shorter, self.done, key=self._worth)

    def _best_of(self, move: Move, treated: set[str], usual: float) -> Trajectory:
        """The remembered move, or a rival that does better here. `treated` is by the other steps."""
        if isinstance(move, Skip) and move.task in treated:
            return self.done
        own = self.done if isinstance(move, Skip) else self._taken(move)
        others = []
        # The plainest enlargement has been run already, to score the steps before it.
        plainest = completed(self._assessor, self._guidance.agenda, self.done)
        if isinstance(move, Step) and move.tool.scale > 1 and plainest != self.done:
            others.append(plainest)
        weak = usual > 0 and (own is None or self._worth(own) - self._worth(self.done) < _SURPRISE * usual)
        rivals = self._challengers(move, weak=weak)
        if isinstance(move, Skip) and move.task not in treated_by(self.done):
            rivals = list(dict.fromkeys([*rivals, *self._cures_of_named(move.task)]))
        others += filter(None, (self._taken(step) for step in rivals if treated.isdisjoint(step.tool.covers)))
        best = max(others if own is None else [own, *others], key=self._worth, default=self.done)
        passed = own is not None and self._worth(best) <= self._worth(own) + BEATEN
        self.beaten |= not passed
        if isinstance(move, Step):
            self.checks[str(move)] = passed
        return best

    def _challengers(self, move: Move, *, weak: bool) -> list[Step]:
        """One at most, but for an enlargement: its picture is small, and it decides the look."""
        if isinstance(move, Step) and self._borrowed:
            return self._guidance.rivals(move)
        if isinstance(move, Step) and not self._mechanisms.challenges:
            return []
        ranked = self._guidance.challengers(move)
        promising = [step for step, promise in ranked if promise > _WORTH_A_CALL]
        if promising and isinstance(move, Step) and move.tool.scale > 1:
            return promising
        return [step for step, _ in ranked[:1] if promising or weak or self._borrowed]

    def _cures_of_named(self, task: str) -> list[Step]:
        """That no tool helped on other photos is no reason to leave a nearly certain fault untried here.

        Nor a likely one, where nothing else would be done about the detail.
        """
        least = NAMED if self._leaves_detail else _CERTAIN
        stages = (s for s in self._guidance.agenda.stages if s.task == task and s.probability >= least)
        return [step for stage in stages for step in stage.first_steps]

    def _taken(self, step: Step) -> Trajectory | None:
        """Turned down at once if it went too far, so that no later step has to be run again."""
        if not self._assessor.trials.viable(full := (*self.done, step)):
            return None
        weaker = gentler(self._assessor, full, len(self.done))
        return max(full, weaker, key=self._worth) if weaker else full

    def _worth(self, prefix: Trajectory) -> float:
        self.tried.append(completed(self._assessor, self._guidance.agenda, prefix))
        return self._assessor.gain(self.tried[-1])

    def _fail(self, good: Trajectory, step: Step) -> bool:
        self.done, self.failed, self.checks[str(step)] = good, step, False
        return False

    def _with_skips(self, trajectory: Trajectory) -> list[Move]:
        """Each stage that the trajectory leaves out, at its place in the agenda's order."""
        order = [stage.task for stage in self._guidance.agenda.stages]
        moves: list[Move] = list(trajectory)
        for task in (task for task in order if task not in treated_by(trajectory)):
            after = order[order.index(task) + 1 :]
            later = (i for i, move in enumerate(moves) if isinstance(move, Step) and move.tool.task in after)
            moves.insert(next(later, len(moves)), Skip(task))
        return moves


def completed(assessor: Assessor, agenda: Agenda, prefix: Trajectory) -> Trajectory:
    """With the plainest enlargement if one is still due: rewards at two sizes cannot be compared."""
    whole = prefix if scale_of(prefix) > 1 else (*prefix, *agenda.least)
    return whole if assessor.trials.viable(whole) else prefix


def rewards(assessor: Assessor, agenda: Agenda, trajectory: Trajectory) -> tuple[float, ...]:
    """What each step adds."""
    gains = [assessor.gain(completed(assessor, agenda, trajectory[: i + 1])) for i in range(len(trajectory))]
    return tuple(round(after - before, 3) for before, after in pairwise([0.0, *gains]))
