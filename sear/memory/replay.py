"""A replay: remembered steps are taken one at a time on the proxy, and each in doubt meets its rivals."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

from sear.memory.guidance import Guidance
from sear.planning.agenda import Move, Skip, steps_in, treated_by
from sear.planning.blends import gentler
from sear.plugins.tool import Step, Tool, Trajectory
from sear.reward.assessor import Assessor
from sear.reward.thresholds import NAMED

_WEAK = 0.5  # A step that earns less than this share of its usual reward is in doubt.
_SHORT = 1.5  # So is one whose change should have been this many times as large.
_LEAST_USUAL = 0.8  # dB. Otherwise a poor step that won once would never be doubted.
_CLEARLY = 0.3  # dB. A step that earns less may be needless, and one that is beaten by more has not held.
_A_TIE = 0.1  # dB. A rival that leads by less is not worth running the later steps again.


@dataclass(frozen=True)
class Replayer:
    """`on_trial` are new tools, which compete however well the remembered step does."""

    assessor: Assessor
    guidance: Guidance
    on_trial: Collection[Tool] = ()

    def replay(self, trajectory: Trajectory, usual: Mapping[str, float]) -> tuple[Trajectory, bool]:
        """What the steps become on this photo, and whether they held. `usual` is what each tends to earn."""
        moves, held = self._with_skips(trajectory), True
        done: Trajectory = ()
        for i, move in enumerate(moves):
            later = steps_in(tuple(moves[i + 1 :]))
            expected = 0.0 if isinstance(move, Skip) else usual.get(str(move), _LEAST_USUAL)
            own, options = self._then(done, move), self._options(done, move, later, expected)
            # A step may pay only later, or do what a later one does better, so the whole trajectory decides.
            wholes = {each: reduce(self._then, later, each) if len(options) > 1 else each for each in options}
            gains = {each: self.assessor.gain(whole) for each, whole in wholes.items()}
            done = max(gains, key=gains.__getitem__)
            held = held and gains[done] < gains.get(own, -math.inf) + _CLEARLY
        return done, held

    def _options(self, done: Trajectory, move: Move, later: Trajectory, usual: float) -> list[Trajectory]:
        """The move itself, a rival that does better so far, and no step at all if none earns much."""
        gain, own, treated = self.assessor.gain, self._then(done, move), treated_by((*done, *later))
        earned = gain(own) - gain(done) if own != done else -math.inf
        falls_short = own != done and own[-1].blend == 1 and self.assessor.share(own) > _SHORT
        is_weak, matters = earned < _WEAK * max(usual, _LEAST_USUAL), usual >= _LEAST_USUAL or not treated
        rivals = self._rivals(done, move, is_weak=is_weak, every=falls_short or (is_weak and matters))
        if own != done and own[-1].blend < 1:  # It went too far, so a lesser strength may suit this photo.
            steps = self.guidance.stage(move).steps
            rivals += [s for s in steps if s.tool == own[-1].tool and s.strength < own[-1].strength][:1]
        others = (self._then(done, step) for step in rivals if treated.isdisjoint(step.tool.covers))
        viable, tie = (each for each in (own, *others) if each != done), _A_TIE if later else 0
        best = max(viable, key=lambda each: gain(each) + tie * (each == own), default=done)
        if isinstance(move, Skip):
            return [done, best] if gain(best) > gain(done) else [done]
        # A later step may do the same work better, so before one a step must earn more to go unquestioned.
        enough = _LEAST_USUAL if any(map(self.guidance.may_skip, later)) else _CLEARLY
        needless = self.guidance.may_skip(move) and gain(best) < gain(done) + enough
        return list(dict.fromkeys([own if own != done else best, best, done if needless else best]))

    def _rivals(self, done: Trajectory, move: Move, *, is_weak: bool, every: bool) -> list[Step]:
        """New tools; the likeliest other, if it may do better; and the rest, if it does so by far."""
        stage, tools, gain = self.guidance.stage(move), self.guidance.rivals(move), self.assessor.gain
        new = [step for step in stage.steps if step.tool in self.on_trial]
        if stage.probability < NAMED:
            return new
        if isinstance(move, Step):  # Another photo's need of a lesser strength says little of this one's.
            new += [step for step in stage.first_steps if step.tool == move.tool and step != move]
            every = every or move.tool in self.on_trial
        first = [step for step in tools[:1] if is_weak or self.guidance.margin(step, move).mean > _CLEARLY]
        far = gain(self._then(done, move)) + _LEAST_USUAL
        return [*(tools if every or any(gain(self._then(done, s)) > far for s in first) else first), *new]

    def _then(self, done: Trajectory, move: Move) -> Trajectory:
        """With the step if it works, turned down at once if it went too far, before later ones run."""
        if isinstance(move, Skip) or not self.assessor.trials.viable(full := (*done, move)):
            return done
        weaker = gentler(self.assessor, full, len(done))
        return max(full, weaker, key=self.assessor.gain) if weaker else full

    def _with_skips(self, trajectory: Trajectory) -> list[Move]:
        """Each stage that the trajectory leaves out, at its place in the agenda's order."""
        order = [stage.task for stage in self.guidance.agenda.stages]
        moves: list[Move] = [replace(step, blend=1.0) for step in trajectory]
        for task in (task for task in order if task not in treated_by(trajectory)):
            after = order[order.index(task) + 1 :]
            later = (i for i, move in enumerate(moves) if isinstance(move, Step) and move.tool.task in after)
            moves.insert(next(later, len(moves)), Skip(task))
        return moves


def rewards(assessor: Assessor, trajectory: Trajectory) -> tuple[float, ...]:
    """What each step adds."""
    gains = [assessor.gain(trajectory[:i]) for i in range(len(trajectory) + 1)]
    return tuple(round(after - before, 3) for before, after in pairwise(gains))
