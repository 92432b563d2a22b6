"""The slow path: plan on the proxy, then let the best few meet the untouched input."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sear.execution.evaluator import Evaluator
from sear.planning.agenda import Agenda, Move, steps_in
from sear.planning.baselines import fixed, greedy
from sear.planning.decisions import Decisions
from sear.planning.mcts import mcts
from sear.planning.problem import Node, Problem
from sear.plugins.tool import Trajectory
from sear.reward.thresholds import HEADROOM
from sear.reward.tournament import tournament
from sear.settings import Settings

_ROLLOUTS_A_STAGE = {"fast": 4, "balanced": 10, "thorough": 40}
_FINALISTS = 3


@dataclass(frozen=True)
class Guide:
    """What experience brings to a search.

    moves: stands in for the agenda's, reordered and pruned.
    start: a prefix that is taken as settled.
    budget: the share of the usual rollouts.
    """

    moves: Callable[[tuple[Move, ...]], Sequence[Move]]
    start: tuple[Move, ...] = ()
    budget: float = 1.0

    def actions(self, prefix: tuple[Move, ...]) -> Sequence[Move]:
        return self.start[len(prefix) :][:1] or self.moves(prefix)


def plan(evaluator: Evaluator, agenda: Agenda, settings: Settings, guide: Guide | None = None) -> Node[Move]:
    guide = guide or Guide(agenda.moves)
    problem = _problem(evaluator, guide.actions)
    if settings.planner == "greedy":
        return greedy(problem)
    rollouts = math.ceil(guide.budget * _ROLLOUTS_A_STAGE[settings.effort] * len(agenda.stages))
    return mcts(problem, rollouts, seed=settings.seed, headroom=HEADROOM[settings.effort])


def unjudged(evaluator: Evaluator, agenda: Agenda) -> Trajectory:
    """The first tool for each named degradation."""
    return steps_in(fixed(_problem(evaluator, agenda.moves)))


def _problem(evaluator: Evaluator, actions: Callable[[tuple[Move, ...]], Sequence[Move]]) -> Problem[Move]:
    return Problem(actions, lambda p: evaluator.viable(steps_in(p)), lambda p: evaluator.gain(steps_in(p)))


def finalists(evaluator: Evaluator, agenda: Agenda, tree: Node[Move]) -> list[Trajectory]:
    """The untouched input, and the best few results that look different.

    The best one also enters blended, and without its changes of tone, which the judge is likeliest to refuse.
    """
    chosen: list[Trajectory] = []
    for trajectory in map(steps_in, tree.ranked()):
        if len(chosen) < _FINALISTS and all(evaluator.differ(trajectory, other) for other in chosen):
            chosen.append(trajectory)
    best = next((trajectory for trajectory in chosen if trajectory), ())
    least = [agenda.least] if evaluator.viable(agenda.least) else []
    if best:
        chosen.append(evaluator.blended(best))
    if (local := tuple(step for step in best if not step.tool.is_global)) and evaluator.viable(local):
        chosen.append(local)
    return list(dict.fromkeys([*least, *chosen]))


def judged(
    evaluator: Evaluator, entries: list[Trajectory], decisions: Decisions | None = None
) -> list[Trajectory]:
    """The winner first."""
    return tournament(entries, evaluator.final_gain, (decisions or Decisions(evaluator)).judge)
