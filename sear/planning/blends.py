"""Turning down a step that went too far."""

from dataclasses import replace

from sear.plugins.tool import Trajectory
from sear.reward.assessor import Assessor
from sear.reward.thresholds import LEAST_BLEND, WORTH_BLENDING


def gentler(assessor: Assessor, trajectory: Trajectory, i: int) -> Trajectory | None:
    """The same with step `i` turned down, if that step went too far.

    A blended enlargement gets the input's grit back, so an enlarger with strengths is left to those.
    """
    if trajectory[i].tool.scale > 1 and len(trajectory[i].tool.strengths) > 1:
        return None
    if LEAST_BLEND <= (share := assessor.share(trajectory[: i + 1])) <= WORTH_BLENDING:
        weaker = (*trajectory[:i], replace(trajectory[i], blend=share), *trajectory[i + 1 :])
        return weaker if assessor.trials.viable(weaker) else None
    return None


def blended(assessor: Assessor, trajectory: Trajectory) -> Trajectory:
    """The same with each step that went too far turned down, where the reward agrees."""
    for i in range(len(trajectory)):
        if (weaker := gentler(assessor, trajectory, i)) and assessor.gain(weaker) > assessor.gain(trajectory):
            trajectory = weaker
    return trajectory
