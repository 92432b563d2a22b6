"""What a step costs at the photo's real size, set against what it gains over a cheaper one."""

import math

from sear.planning.selector import Selector
from sear.plugins.tool import Step, Trajectory, scale_of
from sear.reward.thresholds import PRICE_OF_A_STEP, PRICE_OF_WORK


def thrifty(selector: Selector, trajectory: Trajectory) -> Trajectory:
    """The same with cheaper tools, wherever the dearer one's lead is not worth its time.

    Memory learns from the ranking before this, since what it knows must hold at any size.
    """
    evaluator, price = selector.evaluator, PRICE_OF_WORK[selector.settings.effort]
    if selector.settings.planner == "fixed" or selector.obeyed:
        return trajectory

    def cost(steps: Trajectory) -> float:
        work = (s.tool.cost * evaluator.megapixels * scale_of(steps[:i]) ** 2 for i, s in enumerate(steps))
        return price * sum(math.log(max(1, each)) for each in work)

    for i, step in enumerate(trajectory):
        swapped = [(*trajectory[:i], other, *trajectory[i + 1 :]) for other in _like(selector, step)]
        cheaper = [steps for steps in swapped if cost(steps) < cost(trajectory) - PRICE_OF_A_STEP]
        # A step that was turned down may need that no longer, or by another share.
        choices = [
            evaluator.blended(steps) if step.blend < 1 else steps
            for steps in filter(evaluator.viable, cheaper)
        ]
        trajectory = max([trajectory, *choices], key=lambda steps: evaluator.gain(steps) - cost(steps))
    return trajectory


def _like(selector: Selector, step: Step) -> list[Step]:
    """The classical tools, which rank lowest, only ever win by their result."""
    stages = (stage for stage in selector.agenda.stages if stage.task == step.tool.task)
    return [
        other
        for stage in stages
        for other in stage.first_steps
        if other.tool.covers == step.tool.covers and other.tool.rank <= 1
    ]
