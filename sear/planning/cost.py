"""What a step's time is worth at the photo's real size, and quicker ways to propose in its place."""

import math
from functools import cache, partial

from sear.planning.blends import blended
from sear.planning.context import Context
from sear.plugins.tool import Step, Trajectory, scale_of
from sear.reward.assessment import Price, visible
from sear.reward.thresholds import PRICE_OF_A_STEP, PRICE_OF_WORK, WORTH_SEEING


def price(context: Context, trajectory: Trajectory) -> Price:
    work, quickest = partial(_work, context), trajectory
    for step in trajectory:
        quickest = min([quickest, *_ways(context, quickest, step)], key=work)
    rate = PRICE_OF_WORK[context.settings.effort]
    return Price(rate * work(trajectory), rate * (work(trajectory) - work(quickest)))


def with_quicker_tools(context: Context, trajectory: Trajectory) -> Trajectory:
    """The same with a quicker tool, or with none, wherever a step's lead is not worth its time."""
    assessor, best = context.assessor, trajectory
    priced = cache(lambda steps: price(context, steps).avoidable)
    for step in trajectory:
        quicker = [way for way in _ways(context, best, step) if priced(way) < priced(best) - PRICE_OF_A_STEP]
        # A step that was turned down may need that no longer, or by another share.
        choices = [
            blended(assessor, way) if step.blend < 1 else way
            for way in filter(context.trials.viable, quicker)
        ]
        best = max([best, *choices], key=lambda steps: assessor.gain(steps) - priced(steps))
    return best


def _work(context: Context, trajectory: Trajectory) -> float:
    total = 0.0
    for i, step in enumerate(trajectory):
        trials = (step.tool.reducible and context.trials.reduced) or context.trials
        total += math.log(max(1, step.tool.cost * trials.source.megapixels * scale_of(trajectory[:i]) ** 2))
    return total


def _ways(context: Context, trajectory: Trajectory, step: Step) -> list[Trajectory]:
    """With another tool in the step's place, less what that covers. Or without it, if it hardly shows."""
    if step not in trajectory:  # An earlier step's stand-in covers it.
        return []
    place = trajectory.index(step)
    before, after = trajectory[:place], trajectory[place + 1 :]
    ways = [
        tuple(each for each in (*before, other, *after) if each.tool.task not in other.tool.covers)
        for other in _like(context, step)
    ]
    rest = before + after
    return (
        [*ways, rest] if rest and step.tool.scale == 1 and costs_unseen(context, rest, trajectory) else ways
    )


def costs_unseen(context: Context, shorter: Trajectory, longer: Trajectory) -> bool:
    """Whether what `longer` adds takes time that counts, for a change that hardly shows."""
    trials = context.trials
    if _work(context, longer) <= _work(context, shorter):
        return False
    return (
        trials.viable(longer) and trials.viable(shorter) and visible(trials, shorter, longer) < WORTH_SEEING
    )


def _like(context: Context, step: Step) -> list[Step]:
    """The steps that could take its place. The classical tools, which rank lowest, earn nothing for speed."""
    stages = (stage for stage in context.agenda.spare if stage.task == step.tool.task)
    return [
        other
        for stage in stages
        for other in stage.first_steps
        if set(other.tool.covers) >= set(step.tool.covers) and other.tool.rank <= 1
    ]
