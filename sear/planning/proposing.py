"""The finalists, variants of their winner, and the best attempt at each named degradation, as candidates."""

from collections.abc import Iterator
from dataclasses import replace

from sear.planning.agenda import treated_by
from sear.planning.candidates import Candidate, Finalists, Origin, Proposal
from sear.planning.context import Context
from sear.planning.cost import with_quicker_tools
from sear.planning.decision import allowed_at, doubtful
from sear.planning.follow_up import followed_up
from sear.planning.search import finalists_of, plan
from sear.planning.two_sizes import as_judged, reduced_cures
from sear.plugins.tool import Trajectory, scale_of


def propose(context: Context, finalists: Finalists) -> Proposal:
    """Every candidate is viable."""
    origins: dict[Trajectory, Origin] = {context.baseline: "input"}
    for finalist in finalists.ranking:
        origins.setdefault(finalist, "memory" if finalists.route == "memory" else "search")
    for finalist in finalists.ranking:
        origins.setdefault(_without_doubts(context, finalist), "without doubtful steps")
    winner, unjudged = finalists.ranking[0], context.settings.planner == "fixed"
    rest = _without_doubts(context, winner)
    favourites = list(dict.fromkeys([winner, rest]))
    if not unjudged:
        for certain in _searched_without_doubts(context, rest) if rest != winner else ():
            origins.setdefault(certain, "without doubtful steps")
        for favourite in tuple(favourites):
            origins.setdefault(longer := followed_up(context, favourite), "follow-up")
            origins.setdefault(quicker := with_quicker_tools(context, longer), "quicker tools")
            favourites += [longer, quicker]
        for simpler in reduced_cures(context, winner):
            origins.setdefault(simpler, "search")
        for attempt in _best_attempts(context):
            origins.setdefault(attempt, "best attempt")
        origins = {as_judged(context, steps): origin for steps, origin in origins.items()}
        favourites = [as_judged(context, steps) for steps in favourites]
    candidates = (
        Candidate(steps, origin, unjudged and origin != "input") for steps, origin in origins.items()
    )
    return Proposal(finalists.route, tuple(candidates), tuple(dict.fromkeys(favourites)))


def _without_doubts(context: Context, trajectory: Trajectory) -> Trajectory:
    doubts = doubtful(context.diagnosis, context.settings)
    certain = tuple(step for step in trajectory if step.tool.task not in doubts)
    return certain if context.trials.viable(certain) else context.baseline


def _searched_without_doubts(context: Context, rest: Trajectory) -> tuple[Trajectory, ...]:
    """The `rest` of the winner was chosen beside its doubtful steps, and alone it may not be the best."""
    doubts = doubtful(context.diagnosis, context.settings)
    stages = tuple(stage for stage in context.agenda.stages if stage.task not in doubts)
    if not any(context.diagnosis[stage.task].severity for stage in stages):
        return ()
    if rest and allowed_at(context.assessor.harm(rest), context.settings) == "fix":
        return ()
    return finalists_of(context, plan(context, replace(context.agenda, stages=stages))).ranking


def _best_attempts(context: Context) -> Iterator[Trajectory]:
    """For each named degradation, the best trajectory so far that treats it."""
    scale = scale_of(context.baseline)
    complete = [steps for steps, _ in context.assessor.scored() if scale_of(steps) == scale]
    for stage in context.agenda.stages:
        attempts = [steps for steps in complete if stage.task in treated_by(steps)]
        if attempts and context.diagnosis[stage.task].severity:
            yield max(attempts, key=context.assessor.gain)
