"""Fix, suggest or leave: what becomes of the trajectories that a search or memory has ranked."""

from dataclasses import dataclass

from sear.planning.agenda import treated_by
from sear.planning.follow_up import followed_up
from sear.planning.selector import Selector
from sear.planning.thrift import thrifty
from sear.plugins.assessors import Diagnoser
from sear.plugins.registry import degradations
from sear.plugins.tool import Trajectory, scale_of
from sear.reward.thresholds import HALF_WRONG, MOST_REDUCED, NAMED, SCREEN, WORTH_A_REWRITE, WORTH_SEEING


@dataclass(frozen=True)
class Outcome:
    """ranking: what may be done, the best first. suggested: what the user may want instead."""

    ranking: list[Trajectory]
    suggested: Trajectory = ()


def settle(selector: Selector, diagnoser: Diagnoser, ranking: list[Trajectory]) -> Outcome:
    """Steps for a doubtful degradation are only suggested. What is left must be worth a rewrite."""
    if not selector.agenda.stages:
        return Outcome(ranking, selector.withheld)
    doubtful, least = _doubtful(selector), selector.agenda.least
    certain = (tuple(step for step in entry if step.tool.task not in doubtful) for entry in ranking)
    allowed = [entry if _is_worth_it(selector, entry) else least for entry in certain]
    allowed = list(dict.fromkeys([thrifty(selector, followed_up(selector, diagnoser, allowed[0])), *allowed]))
    # Nothing is tried after doing nothing, which cannot fail.
    allowed = allowed[: allowed.index(()) + 1] if () in allowed else allowed
    wanted = treated_by(ranking[0]) & doubtful and _is_worth_it(selector, ranking[0])
    suggested = followed_up(selector, diagnoser, ranking[0]) if wanted else ()
    return Outcome(allowed, selector.withheld or suggested)


def _doubtful(selector: Selector) -> set[str]:
    if selector.settings.expect != "mixed":
        return set()
    kinds = (degradations()[stage.task] for stage in selector.agenda.stages)
    return {
        k.name for k in kinds if k.sure > NAMED and selector.diagnosis[k.name].probability < k.sure
    } - selector.obeyed


def _is_worth_it(selector: Selector, trajectory: Trajectory) -> bool:
    evaluator = selector.evaluator
    if treated_by(trajectory) & selector.obeyed:
        return True
    if not any(selector.diagnosis[task].severity for task in treated_by(trajectory)):
        return False
    if not evaluator.viable(trajectory):
        return False
    if selector.settings.expect != "mixed" or scale_of(trajectory) > 1:
        return True
    if all(s.blend <= HALF_WRONG and selector.diagnosis[s.tool.task].severity <= 1 for s in trajectory):
        return False
    reduced = min(MOST_REDUCED, max(1, evaluator.megapixels / SCREEN) ** 0.5)
    return (
        evaluator.change((), trajectory) / reduced >= WORTH_SEEING
        and evaluator.gain(trajectory) >= WORTH_A_REWRITE
    )
