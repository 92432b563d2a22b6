"""What a step's time is worth at the photo's real size, and quicker tools to propose in its place."""

import math

from sear.planning.blends import blended
from sear.planning.context import Context
from sear.plugins.tool import Step, Trajectory, scale_of
from sear.reward.thresholds import PRICE_OF_A_STEP, PRICE_OF_WORK


def price(context: Context, trajectory: Trajectory) -> float:
    """In decibels, of the work that the quickest tools for the same degradations would save."""

    def work(step: Step, scale: int) -> float:
        trials = (step.tool.reducible and context.trials.reduced) or context.trials
        return math.log(max(1, step.tool.cost * trials.source.megapixels * scale**2))

    avoidable = 0.0
    for i, step in enumerate(trajectory):
        scale = scale_of(trajectory[:i])
        avoidable += work(step, scale) - min(work(each, scale) for each in (step, *_like(context, step)))
    return PRICE_OF_WORK[context.settings.effort] * avoidable


def with_quicker_tools(context: Context, trajectory: Trajectory) -> Trajectory:
    """The same with a quicker tool wherever the slower one's lead is not worth its time."""
    assessor = context.assessor
    for i, step in enumerate(trajectory):
        swapped = [(*trajectory[:i], other, *trajectory[i + 1 :]) for other in _like(context, step)]
        quicker = [s for s in swapped if price(context, s) < price(context, trajectory) - PRICE_OF_A_STEP]
        # A step that was turned down may need that no longer, or by another share.
        choices = [
            blended(assessor, steps) if step.blend < 1 else steps
            for steps in filter(context.trials.viable, quicker)
        ]
        trajectory = max([trajectory, *choices], key=lambda s: assessor.gain(s) - price(context, s))
    return trajectory


def _like(context: Context, step: Step) -> list[Step]:
    """The steps that could take its place. The classical tools, which rank lowest, earn nothing for speed."""
    stages = (stage for stage in context.agenda.spare if stage.task == step.tool.task)
    return [
        other
        for stage in stages
        for other in stage.first_steps
        if other.tool.covers == step.tool.covers and other.tool.rank <= 1
    ]
