"""One photo's dealings with memory: a replay or a guided search proposes, and the episode is recorded."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from sear.memory.guidance import Guidance
from sear.memory.pixels import packed
from sear.memory.replay import Replayer, rewards
from sear.memory.store import workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.memory import Memory
from sear.memory.store.prior import Prior
from sear.memory.store.records import Comparison, Earned, Episode, Overruling, Replay, Trial, Workflow
from sear.memory.store.rules import favour
from sear.memory.toolbox import Toolbox, offered_by
from sear.planning.candidates import Finalists
from sear.planning.context import Context
from sear.planning.decision import allowed_at
from sear.planning.search import Guide, finalists_of, plan, ranked
from sear.plugins.tool import Tool, Trajectory, scale_of, spelled
from sear.reward.thresholds import NAMED

TRIAL_PHOTOS = 4
_ON_TRIAL_AT_ONCE = 3
_REACH, _SHORT_REACH = 2.5, 1.0  # of a workflow, in severities: as a rule, and for an unfamiliar degradation
_EXPERIENCED = 4  # episodes on a degradation, which halve its share of a search
_LEAST_BUDGET = 0.3  # of the usual rollouts
_TOLD = 3  # workflows that an MLLM hears of


class Experience:
    """It calls the store twice: to recall, and to insert. It learns from its own finalists, before any rule.

    rules: the user's, as the store gave them with the rest.
    """

    def __init__(self, context: Context, memory: Memory, toolbox: Toolbox) -> None:
        self._context, self._memory, self._toolbox = context, memory, toolbox
        self._damage = damage = Fingerprint.of(context.diagnosis, (s.task for s in context.agenda.stages))
        self._lessons, self.rules = memory.recall(damage)
        comparisons, other_comparisons = toolbox.split(self._lessons, Comparison)
        own, others = toolbox.split(self._lessons, Workflow)
        self._prior = Prior(comparisons, damage, other_comparisons)
        self._guidance = Guidance(context.agenda, self._prior)
        self._near = self._retrieved(own) or self._retrieved(others)
        new = self._on_trial([*comparisons, *own], [*other_comparisons, *others])
        self._replayer = Replayer(context.assessor, self._guidance, new)
        self._replay: Replay | None = None

    def finalists(self) -> Finalists:
        """Led by a remembered trajectory that holds on this photo, or else from a guided search."""
        thorough = self._context.settings.effort == "thorough"
        self._finalists = (None if thorough else self._replayed()) or self._searched(thorough)
        self._tried = {(): 0.0} | dict(self._context.assessor.scored())
        return self._finalists

    def record(self, instead: Trajectory | None, calls_at_full_size: int) -> str | None:
        """Return the episode's name. `instead` is what was done, if the first choice failed at full size."""
        context, on_trial, replay = self._context, self._replayer.on_trial, self._replay
        winner = self._finalists.ranking[0] if instead is None else instead
        tools = [step.tool for steps in (*self._tried, winner) for step in steps]
        episode = Episode(
            **vars(self._toolbox.earned([*tools, *on_trial])),
            damage=self._damage,
            route="memory" if self._finalists.route == "memory" else "search",
            covered=bool(self._near),
            replay=replay and Replay(replay.workflow, replay.held and instead is None),
            tried=tuple((spelled(steps), round(gain, 3)) for steps, gain in self._tried.items()),
            steps=spelled(winner),
            rewards=rewards(context.assessor, winner),
            verdict="accepted" if instead is None else "rejected",
            trials=tuple(tool.name for tool in on_trial),
            tool_calls=context.trials.tool_calls + calls_at_full_size,
        )
        crops = packed(context.trials.source) if context.settings.memory_crops else None
        return self._memory.insert(episode, offered_by(context.agenda), crops)

    def _retrieved(self, known: Sequence[Workflow]) -> list[tuple[Workflow, Trajectory]]:
        """The trusted workflows within reach, each with its steps for this agenda; the best first."""
        reach = _REACH if all(self._guidance.experience()) else _SHORT_REACH
        distance, fitted = partial(workflows.distance, damage=self._damage), self._toolbox.fitted
        nearest = sorted(known, key=lambda workflow: (distance(workflow), -workflow.trust))
        within = (w for w in nearest if workflows.is_trusted(w) and distance(w) <= reach)
        near = [(w, steps) for w in within if (steps := fitted(w.steps, self._context.agenda)) is not None]
        similar = [x for x in self._lessons if isinstance(x, Overruling) and x.damage.resembles(self._damage)]
        return sorted(near, key=lambda pair: -favour(similar, spelled(pair[1])))

    def _on_trial(self, own: Sequence[Earned], borrowed: Sequence[Earned]) -> list[Tool]:
        """The tools for a named degradation whose trial is under way, or that its lessons leave out."""
        photos = {trial.tool: trial.photos for trial in self._toolbox.split(self._lessons, Trial)[0]}
        due = []
        for stage in (stage for stage in self._context.agenda.stages if stage.probability >= NAMED):
            known = _tools_for(stage.task, own) or _tools_for(stage.task, borrowed)
            for tool in (step.tool for step in stage.first_steps):
                if photos.get(tool.name, 0 if known and tool.name not in known else math.inf) < TRIAL_PHOTOS:
                    due.append(tool)
        return sorted(due, key=lambda tool: photos.get(tool.name, 0))[:_ON_TRIAL_AT_ONCE]

    def _replayed(self) -> Finalists | None:
        if not self._near:
            return None
        context, (workflow, steps) = self._context, self._near[0]
        current = self._toolbox.is_current(workflow)
        # What a step earned by another reward is no standard, so every step of such a workflow is in doubt.
        usual = {link.step: link.reward if current else math.inf for link in workflow.links}
        done, held = self._replayer.replay(steps, usual)
        whole = [done] if scale_of(done) == scale_of(context.baseline) else []
        finalists = ranked(context, "memory", [*whole, context.baseline])
        stands = (
            finalists.ranking[0] == done
            and allowed_at(context.assessor.harm(done), context.settings) == "fix"
        )
        self._replay = Replay(workflow.name, held and stands) if current else None
        return finalists if stands else None

    def _searched(self, thorough: bool) -> Finalists:
        """A short search may never get to its last stages, so its winner is checked as in a replay."""
        context, told = self._context, [workflows.sentence(workflow) for workflow, _ in self._near[:_TOLD]]
        agenda = context.advisor.agenda(context.agenda, context.diagnosis, told)
        guidance = Guidance(agenda, self._prior)
        shares = (max(_LEAST_BUDGET, _EXPERIENCED / (_EXPERIENCED + n)) for n in guidance.experience())
        budget = 1 if thorough else fmean(shares)
        guide = Guide(partial(guidance.moves, without_pitfalls=context.settings.memory_pitfalls), budget)
        found = finalists_of(context, plan(context, agenda, guide))
        checked, _ = self._replayer.replay(found.ranking[0], {})
        is_new = checked not in found.ranking and scale_of(checked) == scale_of(context.baseline)
        return ranked(context, "search", [*found.ranking, checked]) if is_new else found


def _tools_for(task: str, lessons: Sequence[Earned]) -> set[str]:
    return {tool for lesson in lessons for tool, (its, _) in lesson.tools.items() if its == task}
