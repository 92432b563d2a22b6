"""A second look at a result: what its steps left over or brought out is treated too, if that pays."""

from sear.planning.context import Context
from sear.planning.cost import costs_unseen
from sear.planning.triage import diagnosed_again
from sear.plugins.registry import degradations
from sear.plugins.tool import Trajectory, scale_of
from sear.reward.thresholds import WORTH_A_FOLLOW_UP

_TRIED = {"fast": 1, "balanced": 2, "thorough": 6}  # steps for each degradation


def followed_up(context: Context, trajectory: Trajectory) -> Trajectory:
    """With at most one more step for each degradation, before the enlargement if there is one."""
    trials, gain, settings = context.trials, context.assessor.gain, context.settings
    done = tuple(step for step in trajectory if step.tool.scale == 1)
    enlargement = trajectory[len(done) :]
    if not done or done + enlargement != trajectory or settings.planner != "mcts":
        return trajectory
    revealed = {name for step in done for name in degradations()[step.tool.task].reveals}
    stages, left = [stage for stage in context.agenda.spare if stage.task in revealed], None
    # A tool that covers another degradation goes first, since it may spare that one's step.
    for stage in sorted(stages, key=lambda stage: not any(step.tool.covers for step in stage.steps)):
        if any(stage.task in step.tool.covers for step in done):
            continue
        if left is None:
            left = diagnosed_again(context.diagnoser, trials.proxy(done), scale_of(trajectory))
        # More of the same is no use where the first step has not lessened it.
        lessened = left[stage.task].level < context.diagnosis[stage.task].level
        brought_out = any(
            stage.task in degradations()[s.tool.task].reveals for s in done if s.tool.task != stage.task
        )
        if not left[stage.task].severity or not (lessened or brought_out):
            continue
        fitting = [step for step in stage.steps if not any(s.tool.task in step.tool.covers for s in done)]
        longer = [(*done, step, *enlargement) for step in fitting[: _TRIED[settings.effort]]]
        seen = (each for each in filter(trials.viable, longer) if not costs_unseen(context, trajectory, each))
        best = max(seen, key=gain, default=trajectory)
        if gain(best) > gain(trajectory) + WORTH_A_FOLLOW_UP:
            trajectory, done, left = best, best[: len(done) + 1], None
    return trajectory
