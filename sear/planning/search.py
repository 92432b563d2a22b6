"""The slow path: plan on the proxy, then let the best few meet the untouched input."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sear.planning.agenda import Agenda, Move, steps_in
from sear.planning.baselines import fixed, greedy
from sear.planning.blends import blended
from sear.planning.candidates import Finalists
from sear.planning.context import Context
from sear.planning.mcts import mcts
from sear.planning.problem import Node, Problem
from sear.plugins.tool import Trajectory
from sear.result import Route
from sear.reward.thresholds import HEADROOM
from sear.reward.tournament import tournament

_ROLLOUTS_A_STAGE = {"fast": 4, "balanced": 10, "thorough": 40}
_FINALISTS = 3


@dataclass(frozen=True)
class Guide:
    """What experience brings to a search.

    moves: stands in for the agenda's, reordered and pruned.
    budget: the share of the usual rollouts.
    """

    moves: Callable[[tuple[Move, ...]], Sequence[Move]]
    budget: float = 1.0


def search(context: Context) -> Finalists:
    """With no help from memory."""
    if not context.agenda.stages:
        return Finalists("none", ((),))
    if context.settings.planner == "fixed":
        unjudged = steps_in(fixed(_problem(context, context.agenda.moves)))
        return Finalists("search", (unjudged or context.baseline,))
    agenda = context.advisor.agenda(context.agenda, context.diagnosis, ())
    return finalists_of(context, plan(context, agenda))


def plan(context: Context, agenda: Agenda, guide: Guide | None = None) -> Node[Move]:
    """`agenda` is the context's, as the advisor has ordered it."""
    guide, settings = guide or Guide(agenda.moves), context.settings
    problem = _problem(context, guide.moves)
    if settings.planner == "greedy":
        return greedy(problem)
    rollouts = math.ceil(guide.budget * _ROLLOUTS_A_STAGE[settings.effort] * len(agenda.stages))
    return mcts(problem, rollouts, seed=settings.seed, headroom=HEADROOM[settings.effort])


def finalists_of(context: Context, tree: Node[Move]) -> Finalists:
    """The untouched input, and the best few results that look different.

    The best one also enters blended, and without its changes of tone, which the judge is likeliest to refuse.
    """
    trials, chosen = context.trials, list[Trajectory]()
    for trajectory in map(steps_in, tree.ranked()):
        if len(chosen) < _FINALISTS and all(trials.differ(trajectory, other) for other in chosen):
            chosen.append(trajectory)
    best = next((trajectory for trajectory in chosen if trajectory), ())
    if best:
        chosen.append(blended(context.assessor, best))
    if (local := tuple(step for step in best if not step.tool.is_global)) and trials.viable(local):
        chosen.append(local)
    return ranked(context, "search", [context.baseline, *chosen])


def ranked(context: Context, route: Route, entries: Sequence[Trajectory]) -> Finalists:
    """By a tournament in which their cost has no part, so that what memory learns holds at any size."""
    distinct = list(dict.fromkeys(entries))
    return Finalists(route, tuple(tournament(distinct, context.assessor.final_gain, context.judge(route))))


def _problem(context: Context, actions: Callable[[tuple[Move, ...]], Sequence[Move]]) -> Problem[Move]:
    viable, gain = context.trials.viable, context.assessor.gain
    return Problem(actions, lambda prefix: viable(steps_in(prefix)), lambda prefix: gain(steps_in(prefix)))
