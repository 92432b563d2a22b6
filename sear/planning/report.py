"""The account of one photo's decision, as its `Result`."""

import numpy as np

from sear.planning.agenda import treated_by
from sear.planning.context import Context
from sear.planning.decision import Decision, Verdict, reason_for, untreated
from sear.plugins.diagnosis import label_of
from sear.plugins.tool import Trajectory, scale_of, spelled, tasks_of
from sear.result import Considered, Result, Route
from sear.reward import artefacts


def report(
    context: Context,
    route: Route,
    decision: Decision,
    done: Trajectory,
    image: np.ndarray,
    calls_at_full_size: int,
) -> Result:
    """`done` is the one of the decision's ranking that was carried out."""
    assessor, judged = context.assessor, route != "none"
    gains = {each.trajectory: each.assessment.gain for each in decision.verdicts}
    finalists = dict.fromkeys([*decision.ranking, *gains] if judged else ())
    left, scale = untreated(decision, done), scale_of(done)
    unsaid = (f"no step treats the {label_of(task)}: {why}" for task, why in left.items() if why)
    return Result(
        image=image,
        diagnosis=context.diagnosis,
        route=route,
        reason=reason_for(decision, done),
        trajectory=spelled(done),
        suggested=spelled(decision.suggested),
        change=context.trials.change((), done) if judged else None,
        treated=tuple(sorted({*tasks_of(done), *treated_by(done).intersection(decision.named)})),
        untreated=tuple(left),
        ranking=tuple(map(spelled, decision.ranking)),
        candidates=tuple(map(_considered, decision.verdicts)) if judged else (),
        tool_calls=context.trials.tool_calls + calls_at_full_size,
        gain=gains[done] if judged else None,
        finalists=tuple((spelled(entry), gains[entry]) for entry in finalists),
        tried=tuple((spelled(each), gain) for each, gain in assessor.scored() if scale_of(each) == scale),
        diagnoser=context.diagnoser.name,
        scorers=tuple(scorer.name for scorer, _ in (*assessor.scorers, *assessor.jury)) if judged else (),
        judge=artefacts.NAME if judged else None,
        notes=tuple(dict.fromkeys([*context.notes, *unsaid])),
    )


def _considered(verdict: Verdict) -> Considered:
    assessment, objections = verdict.assessment, tuple(objection.text for objection in verdict.objections)
    steps, origin = spelled(verdict.trajectory), verdict.candidate.origin
    treats = tuple(sorted(treated_by(verdict.trajectory)))
    cost = assessment.price.avoidable
    return Considered(steps, treats, origin, assessment.gain, assessment.harm, cost, objections)
