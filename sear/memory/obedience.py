"""The user's rules, applied to what SEAR would have done on one photo."""

from collections.abc import Sequence
from dataclasses import replace

from sear.memory.inspector import look_of
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.rules import Rule
from sear.memory.toolbox import Toolbox, with_step
from sear.planning.agenda import treated_by
from sear.planning.selector import Selector
from sear.plugins.tool import Trajectory, scale_of
from sear.reward.thresholds import WORTH_A_TRY


class ObedientSelector(Selector):
    """By itself it serves a photo with an empty agenda, which only a rule can change."""

    def __init__(self, plain: Selector, toolbox: Toolbox, damage: Fingerprint, rules: Sequence[Rule]) -> None:
        super().__init__(plain.evaluator, plain.diagnosis, plain.agenda, plain.settings)
        self._toolbox, self._damage = toolbox, damage
        look = look_of(self.evaluator.source) if rules else ()
        only, skip = self.settings.only, self.settings.skip
        fitting = {rule.degradation: rule for rule in reversed(rules) if rule.fits(damage, look)}
        self._rules = [r for task, r in fitting.items() if task not in skip and (task in only or not only)]

    def replay(self) -> list[Trajectory]:
        ranking = self._obeying([()])
        return ranking if ranking[0] else []

    def _obeying(self, ranking: list[Trajectory]) -> list[Trajectory]:
        """Led by the winner as the rules would have it."""
        done = offered = ranking[0]
        for rule in self._rules:
            task, changed = rule.degradation, self._applied(rule, done)
            wanted = rule.action in ("use", "treat") and task in treated_by(changed)
            if rule.action == "leave" and (reason := self._reason_to_treat(task)):
                if changed != done:
                    self.evaluator.note(f"sets your rule {rule.name} aside, for {reason}: {rule.text}")
                continue
            self._limit_follow_ups(rule, done)
            if changed == done and not wanted:
                continue
            offered = offered if rule.action == "leave" else self._applied(rule, offered)
            if self._is_a_guess(task, changed):
                self.evaluator.note(f"suggests what your rule {rule.name} says: {rule.text}")
            else:
                done, self.obeyed = changed, self.obeyed | {task} if wanted else self.obeyed
                self.evaluator.note(f"follows your rule {rule.name}: {rule.text}")
        self.withheld = offered if offered != done else ()
        if done == ranking[0]:
            return ranking
        return list(dict.fromkeys([done, *filter(self.evaluator.viable, [self.agenda.least]), *ranking]))

    def _limit_follow_ups(self, rule: Rule, done: Trajectory) -> None:
        """The second look at the result must not bring back what the rule took out."""
        spare = {stage.task: stage for stage in self.agenda.spare}
        stage = spare.pop(rule.degradation, None)
        if stage and rule.action == "scale" and stage.task not in treated_by(done):
            weaker = tuple(replace(step, blend=min(1, rule.share)) for step in stage.steps)
            spare[stage.task] = replace(stage, steps=weaker)
        self.agenda = replace(self.agenda, spare=tuple(spare.values()))

    def _reason_to_treat(self, task: str) -> str | None:
        if task in self.settings.assume:
            return f"--assume {task}"
        return "--effort thorough" if self.settings.effort == "thorough" else None

    def _is_a_guess(self, task: str, changed: Trajectory) -> bool:
        """A photo's tones tell of a fault of tone or colour, but hardly of its grain or blur."""
        local = any(step.tool.task == task and not step.tool.is_global for step in changed)
        return local and self._damage.probability(task) < WORTH_A_TRY

    def _applied(self, rule: Rule, trajectory: Trajectory) -> Trajectory:
        """Unchanged if the rule cannot be followed: its tool may be gone, or fail on this photo."""
        task = rule.degradation
        if rule.action == "leave":
            plainest = self.agenda.least if task == "low_resolution" else ()
            options = [(*(step for step in trajectory if step.tool.task != task), *plainest)]
        elif rule.action == "scale" or (rule.action == "treat" and task in treated_by(trajectory)):
            blends = (
                round(min(1, s.blend * rule.share), 3) if s.tool.task == task else s.blend for s in trajectory
            )
            options = [tuple(replace(s, blend=b) for s, b in zip(trajectory, blends, strict=True))]
        else:
            options = [with_step(trajectory, step) for step in map(self._toolbox.step, rule.steps) if step]
        usable = [o for o in options if scale_of(o) == scale_of(trajectory) and self.evaluator.viable(o)]
        return max(usable, key=self.evaluator.gain, default=trajectory)
