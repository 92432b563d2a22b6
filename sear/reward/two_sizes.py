"""Assessing a photo whose detail is coarser than its pixels: each step at the size at which it works."""

from sear.execution.trials import Trials
from sear.execution.whole import MOST_MEGAPIXELS, WholeTrials
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory, parted
from sear.reward.assessor import Assessor
from sear.reward.hybrid import Weighted


def assessor_for(
    trials: Trials, scorers: Weighted, diagnosis: Diagnosis, jury: Weighted, scale: int
) -> Assessor:
    native = Assessor(trials, scorers, diagnosis, jury, scale)
    if (small := trials.reduced) is None:
        return native
    reduced = whole = Assessor(small, scorers, diagnosis, jury)
    if small.source.megapixels <= MOST_MEGAPIXELS:
        whole = Assessor(WholeTrials(small), scorers, diagnosis, jury)
    return _TwoSizes(native, reduced, whole)


class _TwoSizes(Assessor):
    """The reducible steps and the others mend different things, so their gains add.

    whole: takes the place of `reduced` for the finalists.
    """

    def __init__(self, native: Assessor, reduced: Assessor, whole: Assessor) -> None:
        super().__init__(native.trials, native.scorers, jury=native.jury)
        self._native, self._reduced, self._whole = native, reduced, whole

    def gain(self, trajectory: Trajectory) -> float:
        self._gains[trajectory] = sum(one.gain(steps) for one, steps in self._parts(trajectory))
        return self._gains[trajectory]

    def final_gain(self, trajectory: Trajectory) -> float:
        self.gain(trajectory)  # so that it is among the scored
        return sum(one.final_gain(steps) for one, steps in self._parts(trajectory, final=True))

    def harm(self, trajectory: Trajectory) -> float:
        return max(one.harm(steps) for one, steps in self._parts(trajectory, final=True))

    def share(self, trajectory: Trajectory) -> float:
        """A blend would bring back the ghost of a large blur, so a tool with strengths is left to those."""
        tool = trajectory[-1].tool
        one, steps = self._parts(trajectory)[tool.reducible]
        return 1.0 if tool.reducible and len(tool.strengths) > 1 else one.share(steps)

    def artefacts(self, trajectory: Trajectory) -> dict[str, float]:
        found = [each for one, steps in self._parts(trajectory) for each in one.artefacts(steps).items()]
        return dict(sorted(found))  # Of two with one name, the worse comes last.

    def _parts(self, trajectory: Trajectory, *, final: bool = False) -> list[tuple[Assessor, Trajectory]]:
        native, reducible = parted(trajectory)
        return [(self._native, native), (self._whole if final else self._reduced, reducible)]
