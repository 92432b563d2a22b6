"""Fix, suggest or leave: the one place where that is decided, and where the reason is put into words.

It sees no pixels and runs nothing. The candidates are put in order, and each gets its objections. The first
with none is carried out. One that is better still, and whose objections are only doubts, is suggested.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sear.planning.agenda import is_poor, treated_by
from sear.planning.candidates import Action, Candidate
from sear.planning.triage import global_tasks, named
from sear.plugins.diagnosis import Diagnosis, label_of
from sear.plugins.registry import degradations
from sear.plugins.tool import Trajectory, scale_of
from sear.reward.assessment import Assessment
from sear.reward.thresholds import (
    FIX_UNDER_HARM,
    GOOD,
    HALF_WRONG,
    NAMED,
    POOR,
    SUGGEST_UP_TO_HARM,
    WORTH_A_REWRITE,
    WORTH_SEEING,
)
from sear.reward.tournament import tournament
from sear.settings import Settings


class Objection(NamedTuple):
    """allows: the most that may still be done with the candidate."""

    allows: Literal["suggest", "leave"]
    text: str


@dataclass(frozen=True)
class Verdict:
    candidate: Candidate
    assessment: Assessment
    objections: tuple[Objection, ...] = ()

    @property
    def trajectory(self) -> Trajectory:
        return self.candidate.trajectory

    @property
    def allows(self) -> Action:
        if not self.objections:
            return "fix"
        return "leave" if any(objection.allows == "leave" for objection in self.objections) else "suggest"

    @property
    def why_not(self) -> str:
        """The gravest objection."""
        return next(objection.text for objection in self.objections if objection.allows == self.allows)


@dataclass(frozen=True)
class Decision:
    """ranking: what may be carried out, the best first. The first that holds at full size is.
    suggested: what the user may want instead.
    verdicts: on every candidate, the best first and the input last.
    named: the degradations that were found, and that the settings allow to be treated.
    """

    ranking: tuple[Trajectory, ...]
    reason: str
    suggested: Trajectory = ()
    verdicts: tuple[Verdict, ...] = ()
    named: tuple[str, ...] = ()


def decide(
    candidates: Sequence[Candidate],
    assessments: Mapping[Trajectory, Assessment],
    diagnosis: Diagnosis,
    settings: Settings,
    steps: Trajectory = (),
) -> Decision:
    """The first candidate is the input. `steps` are those that the user named, which nothing judges."""
    if steps:
        return Decision((steps,), "you named the steps")
    baseline, *others = (Verdict(candidate, assessments[candidate.trajectory]) for candidate in candidates)
    verdicts = [
        replace(each, objections=tuple(_objections(each, baseline, diagnosis, settings)))
        for each in _in_order(others)
    ]
    verdicts = [*_worth_a_rewrite(verdicts, diagnosis, settings), baseline]
    fixes = [each for each in verdicts if each.allows == "fix"]
    better = verdicts[: verdicts.index(fixes[0])]
    suggestion = next((each for each in better if _is_worth_suggesting(each, fixes[0], baseline)), None)
    decision = Decision(
        ranking=tuple(each.trajectory for each in fixes),
        reason=_reason(verdicts, fixes[0], suggestion, diagnosis, settings),
        suggested=suggestion.trajectory if suggestion else (),
        verdicts=tuple(verdicts),
        named=named(diagnosis, settings),
    )
    if suggestion and settings.accept_suggestions:
        return replace(
            decision, ranking=(suggestion.trajectory,), suggested=(), reason="you accepted the suggestion"
        )
    return decision


def doubtful(diagnosis: Diagnosis, settings: Settings) -> frozenset[str]:
    """The degradations whose cure may only be suggested, so that candidates without it are needed."""
    toned = global_tasks() if settings.series == "always" else ()  # It loads the installed tools.
    return _maybe_intended(diagnosis, settings) | _kept_even(toned, settings)


def _kept_even(tasks: Iterable[str], settings: Settings) -> frozenset[str]:
    """Of degradations of tone or colour, those that one frame of a series is not cured of by itself."""
    if settings.series != "always":
        return frozenset()
    of_prints = (name for name, k in degradations().items() if k.on_prints and settings.expect == "prints")
    return frozenset(tasks).difference(settings.assume, of_prints)


def _maybe_intended(diagnosis: Diagnosis, settings: Settings) -> frozenset[str]:
    """The degradations that may be how this photo was meant to look."""
    if settings.expect == "damaged":
        return frozenset()
    kinds = (k for k in degradations().values() if not (k.on_prints and settings.expect == "prints"))
    poor = diagnosis.quality is not None and diagnosis.quality < POOR
    bars = {k.name: NAMED if poor and k.unwanted_if_poor else k.sure for k in kinds if k.sure > NAMED}
    return frozenset(name for name, bar in bars.items() if diagnosis[name].probability < bar)


def allowed_at(harm: float, settings: Settings) -> Action:
    """The most that may be done with a change that has this chance of making the photo worse."""
    if harm > SUGGEST_UP_TO_HARM:
        return "leave"
    return "suggest" if harm >= FIX_UNDER_HARM and settings.expect == "mixed" else "fix"


def _in_order(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """What the user asked for comes first. Then the judge decides, and after it the gain less the cost."""
    ranked = tournament(verdicts, lambda each: each.assessment.net_gain, _judged)
    return sorted(ranked, key=lambda each: not each.candidate.asked)


def _judged(first: Verdict, second: Verdict) -> int:
    won, lost = (a.trajectory in b.assessment.worse_than for a, b in ((first, second), (second, first)))
    return won - lost


def _objections(
    verdict: Verdict, baseline: Verdict, diagnosis: Diagnosis, settings: Settings
) -> Iterator[Objection]:
    candidate, assessment = verdict.candidate, verdict.assessment
    if candidate.limit != "fix":
        yield Objection(candidate.limit, "your rules do not let SEAR make that change by itself")
    toned = (step.tool.task for step in verdict.trajectory if step.tool.is_global and step.tool.scale == 1)
    if _kept_even(toned, settings):
        series = "it is a frame of a burst, a bracket or a time-lapse"
        yield Objection("suggest", f"{series}, and a change of its tone or colour would make it stand out")
    tasks = {step.tool.task for step in verdict.trajectory}
    if doubts := sorted(tasks & _maybe_intended(diagnosis, settings) - candidate.wanted):
        doubt = f"the {' and '.join(map(label_of, doubts))} may be intended"
        if diagnosis.quality is not None and diagnosis.quality >= GOOD and not candidate.asked:
            yield Objection("leave", f"{doubt}, and the photo looks good as it is")
        yield Objection("suggest", doubt)
    if candidate.asked:
        return
    if _judged(verdict, baseline) < 0:
        shown = f", for the change adds {' and '.join(assessment.artefacts)}" * bool(assessment.artefacts)
        yield Objection("leave", f"the judge prefers the original{shown}")
    elif _judged(verdict, baseline) == 0 and assessment.gain <= baseline.assessment.gain:
        yield Objection("leave", "the change scores no better than the original")
    risk = f"the change has a chance of {assessment.harm:.0%} of making the photo worse"
    if (allowed := allowed_at(assessment.harm, settings)) != "fix":
        yield Objection(allowed, risk)
    if not (is_poor(diagnosis) or any(diagnosis[task].severity for task in treated_by(verdict.trajectory))):
        yield Objection("leave", "the change treats none of the faults that were found")


def _worth_a_rewrite(verdicts: Sequence[Verdict], diagnosis: Diagnosis, settings: Settings) -> list[Verdict]:
    """In a mixed folder, a slight change is only suggested. No worse candidate is made in its place."""
    if settings.expect != "mixed":
        return list(verdicts)
    weighed, best_slight = [], float("-inf")
    for each in verdicts:
        if each.allows == "fix" and not each.candidate.asked and scale_of(each.trajectory) == 1:
            if text := _too_slight(each, diagnosis):
                best_slight = max(best_slight, each.assessment.gain)
            elif each.assessment.gain < best_slight:
                text = "a better candidate was not worth rewriting the photo for"
            each = replace(each, objections=(Objection("suggest", text),)) if text else each
        weighed.append(each)
    return weighed


def _too_slight(verdict: Verdict, diagnosis: Diagnosis) -> str | None:
    if all(s.blend <= HALF_WRONG and diagnosis[s.tool.task].severity <= 1 for s in verdict.trajectory):
        return "the fault is slight, and half of what its cure did was wrong"
    if verdict.assessment.visible < WORTH_SEEING:
        return "the change would hardly be seen"
    if verdict.assessment.gain - verdict.assessment.price.whole < WORTH_A_REWRITE:
        return "the change gains too little to rewrite the photo for"
    return None


def _is_worth_suggesting(verdict: Verdict, fix: Verdict, baseline: Verdict) -> bool:
    """Beside a fix, another way of treating the same degradations is not worth the user's time."""
    adds = treated_by(verdict.trajectory) - treated_by(fix.trajectory)
    return verdict.allows == "suggest" and (bool(adds) or fix == baseline or verdict.candidate.asked)


def _reason(
    verdicts: Sequence[Verdict],
    fix: Verdict,
    suggestion: Verdict | None,
    diagnosis: Diagnosis,
    settings: Settings,
) -> str:
    if fix.candidate.origin == "input":
        plainly = "it was only enlarged plainly: " * bool(fix.trajectory)
        if suggestion:
            return f"{plainly}there is only a suggestion, because {suggestion.why_not}"
        if len(verdicts) > 1:
            found = set(named(diagnosis, settings))
            best = min(verdicts[:-1], key=lambda each: not treated_by(each.trajectory) <= found)
            return f"{plainly}nothing that was tried will do; the best was refused, because {best.why_not}"
        if named(diagnosis, settings) or is_poor(diagnosis):
            return f"{plainly}no tool improved it"
        if any(diagnosis.severities.values()):
            return "--only or --skip leaves out every fault that was found"
        return "no fault was found"
    if fix.candidate.asked:
        made = "--planner fixed judges nothing" if settings.planner == "fixed" else "your rules ask for it"
    else:
        made = (
            f"it is the best candidate with nothing against it, and should gain {fix.assessment.gain:.1f} dB"
        )
    return f"{made}; more is only suggested, because {suggestion.why_not}" if suggestion else made


def reason_for(decision: Decision, done: Trajectory) -> str:
    """`done` is the one of its ranking that held at full size."""
    if done == decision.ranking[0]:
        return decision.reason
    return (
        f"the first choice did not hold at full size, so {'a runner-up was used' if done else 'it was left'}"
    )


def untreated(decision: Decision, done: Trajectory) -> dict[str, str | None]:
    """The named degradations that `done` leaves, each with the reason, unless the suggestion treats it."""
    left = (task for task in decision.named if task not in treated_by(done))
    return {
        task: None if task in treated_by(decision.suggested) else _why_left(decision, task) for task in left
    }


def _why_left(decision: Decision, task: str) -> str:
    attempts = [each for each in decision.verdicts if task in treated_by(each.trajectory)]
    if not attempts:
        return "no tool did anything about it"
    if task in treated_by(decision.ranking[0]):
        return "its cure did not hold at full size"
    # An objection to a longer one may concern another of its steps.
    plainest = min(attempts, key=lambda each: len(each.trajectory))
    if plainest.allows == "leave":
        return f"the best attempt was refused, because {plainest.why_not}"
    return "the photo scores better without its cure"
