"""The user's rules on one photo: they propose candidates, and limit what may be done with the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sear.memory.pixels import look_of
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.rules import Rule
from sear.memory.toolbox import Toolbox, with_step
from sear.planning.agenda import treated_by
from sear.planning.candidates import Action, Candidate, Proposal
from sear.planning.context import Context
from sear.plugins.registry import enlarges
from sear.plugins.tool import Trajectory, scale_of, tasks_of
from sear.reward.thresholds import WORTH_A_TRY


class UserRules:
    """Of `rules`, those that fit this photo and that the settings allow."""

    def __init__(self, context: Context, toolbox: Toolbox, rules: Sequence[Rule]) -> None:
        self._context, self._toolbox = context, toolbox
        suspected = [
            task for task, found in context.diagnosis.findings.items() if found.probability >= WORTH_A_TRY
        ]
        self._damage = Fingerprint.of(context.diagnosis, [s.task for s in context.agenda.stages] or suspected)
        look = look_of(context.trials.source) if rules else ()
        only, skip = context.settings.only, context.settings.skip
        fitting = {rule.degradation: rule for rule in reversed(rules) if rule.fits(self._damage, look)}
        self._rules = [r for task, r in fitting.items() if task not in skip and (task in only or not only)]

    def applied(self, proposal: Proposal) -> Proposal:
        """With its favourites as the rules would have them."""
        ruled = [candidate for favourite in proposal.favourites for candidate in self._ruled(favourite)]
        wanted = {task for candidate in ruled for task in candidate.wanted}
        baseline, *others = proposal.candidates
        merged = {c.trajectory: replace(c, limit=self._limit(c.trajectory, wanted)) for c in others}
        for candidate in (c for c in ruled if c.trajectory != baseline.trajectory):
            known = merged.get(candidate.trajectory, candidate)
            merged[candidate.trajectory] = replace(candidate, origin=known.origin)
        route = "memory" if proposal.route == "none" and merged else proposal.route
        return replace(proposal, route=route, candidates=(baseline, *merged.values()))

    def _ruled(self, trajectory: Trajectory) -> Iterator[Candidate]:
        """What the rules make of it. With what they hold back or only guess, it is a second candidate."""
        done = offered = trajectory
        wanted, guessed, notes = frozenset[str](), False, self._context.notes
        for rule in self._rules:
            task, changed = rule.degradation, self._followed(rule, done)
            asks = rule.action in ("use", "treat") and task in treated_by(changed)
            if changed == done and not asks:
                continue
            if reason := self._set_aside_by(rule):
                notes.append(f"sets your rule {rule.name} aside, for {reason}: {rule.text}")
                continue
            offered = offered if rule.action == "leave" else self._followed(rule, offered)
            if self._is_a_guess(task, changed):
                guessed = True
                notes.append(f"suggests what your rule {rule.name} says: {rule.text}")
            else:
                done, wanted = changed, wanted | {task} if asks else wanted
                notes.append(f"follows your rule {rule.name}: {rule.text}")
        yield Candidate(done, "rule", asked=bool(wanted), wanted=wanted)
        if offered != done:
            yield Candidate(offered, "rule", asked=guessed or bool(wanted), wanted=wanted, limit="suggest")

    def _limit(self, trajectory: Trajectory, wanted: set[str]) -> Action:
        """For one that the rules have not been applied to. What they say to leave may still be suggested."""
        tasks = tasks_of(trajectory)
        touched = [rule for rule in self._rules if rule.degradation in tasks and not self._set_aside_by(rule)]
        if any(rule.action == "scale" or rule.degradation in wanted for rule in touched):
            return "leave"
        return "suggest" if any(rule.action == "leave" for rule in touched) else "fix"

    def _set_aside_by(self, rule: Rule) -> str | None:
        settings = self._context.settings
        if rule.action != "leave":
            return None
        if rule.degradation in settings.assume:
            return f"--assume {rule.degradation}"
        return "--effort thorough" if settings.effort == "thorough" else None

    def _is_a_guess(self, task: str, changed: Trajectory) -> bool:
        """A photo's tones tell of a fault of tone or colour, but hardly of its grain or blur."""
        local = any(step.tool.task == task and not step.tool.is_global for step in changed)
        return local and self._damage.probability(task) < WORTH_A_TRY

    def _followed(self, rule: Rule, trajectory: Trajectory) -> Trajectory:
        """Unchanged if the rule cannot be followed: its tool may be gone, or fail on this photo."""
        task, context = rule.degradation, self._context
        if rule.action == "leave":
            plainest = context.baseline if enlarges(task) else ()
            options = [(*(step for step in trajectory if step.tool.task != task), *plainest)]
        elif rule.action == "scale" or (rule.action == "treat" and task in treated_by(trajectory)):
            blends = (
                round(min(1, s.blend * rule.share), 3) if s.tool.task == task else s.blend for s in trajectory
            )
            options = [tuple(replace(s, blend=b) for s, b in zip(trajectory, blends, strict=True))]
        else:
            options = [with_step(trajectory, step) for step in map(self._toolbox.step, rule.steps) if step]
        usable = [o for o in options if scale_of(o) == scale_of(trajectory) and context.trials.viable(o)]
        return max(usable, key=context.assessor.gain, default=trajectory)
