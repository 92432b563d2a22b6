"""Offline evolution: widening, deepening and new tools, each change through the gate."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import torch

from sear.errors import UsageError
from sear.execution.devices import choose_device
from sear.execution.trials import Trials
from sear.memory.evolution import proposals
from sear.memory.evolution.gate import Case, Score, gate
from sear.memory.inspector import unpacked
from sear.memory.replay import rewards
from sear.memory.store import workflows
from sear.memory.store.memory import Memory
from sear.memory.store.records import CITED, Episode, Lesson, Link, Overruling, Workflow
from sear.memory.toolbox import Toolbox, offered_by
from sear.planning.agenda import Agenda
from sear.plugins.assessors import Diagnoser
from sear.plugins.registry import Registry, degradations, enlarges
from sear.plugins.spelling import listed, plain, tool_of
from sear.plugins.tool import Tool, Trajectory, spelled
from sear.reward.assessor import Assessor
from sear.reward.scorers import scorers_for
from sear.settings import Settings

_UNCOVERED, _FAILED = 3, 2
_NEAR = 1.0
Origin = Literal["widening", "deepening", "new tool"]


@dataclass(frozen=True)
class Change:
    """One line of the report. An invalidation has no score, and `steps` are those that went."""

    kind: Origin | Literal["invalidation"]
    pattern: str
    steps: tuple[str, ...]
    admitted: bool
    reason: str
    score: Score | None = None
    replaces: str | None = None
    episodes: tuple[str, ...] = ()

    def __str__(self) -> str:
        verdict, where = "admitted" if self.admitted else "rejected", self.pattern or "doubtful faults"
        tally = f" ({self.score})" if self.score else ""
        return f"{verdict}: {self.kind} for {where}, {listed(self.steps)}: {self.reason}{tally}"


def evolve(memory: Memory, settings: Settings, *, dry_run: bool = False) -> list[Change]:
    """With the installed tools, and the reward that the settings name."""
    toolbox = Toolbox(Registry(Tool), scorers_for(settings), Registry(Diagnoser)[settings.diagnoser])
    return Evolver(memory, toolbox, choose_device(settings.device)).run(dry_run=dry_run)


class Evolver:
    """Works on a copy of the lessons, and writes what was admitted in one transaction at the end."""

    def __init__(self, memory: Memory, toolbox: Toolbox, device: torch.device) -> None:
        self._memory, self._toolbox, self._device = memory, toolbox, device
        self._lessons = memory.lessons()
        self._workflows = {
            lesson.name: lesson
            for lesson in self._lessons
            if isinstance(lesson, Workflow) and toolbox.is_current(lesson) and not toolbox.outdated(lesson)
        }
        self._episodes = [
            episode
            for episode in memory.cases()
            if episode.verdict != "user's choice"
            and episode.damage.severities.keys() <= degradations().keys()
        ]

    @torch.no_grad()
    def run(self, *, dry_run: bool = False) -> list[Change]:
        before = dict(self._workflows)
        stale = [x for x in self._lessons if self._changed(x)]
        changes = [*self._invalidations(stale), *self._try_new_tools()]
        unrepaired: list[Episode] = []
        changes += self._deepen(unrepaired)
        changes += self._widen([*(e for e in self._episodes if not e.covered), *unrepaired])
        removed: list[Lesson] = [*stale, *(w for name, w in before.items() if name not in self._workflows)]
        added = [workflow for name, workflow in self._workflows.items() if before.get(name) != workflow]
        if (removed or added) and not dry_run:
            self._memory.amend(removed, added, undoable=bool(stale) or any(c.admitted for c in changes))
        return changes

    def _changed(self, lesson: Lesson) -> list[str]:
        """What a removed tool earned is kept, for the day when it is put back."""
        outdated = [] if isinstance(lesson, Overruling) else self._toolbox.outdated(lesson)
        return [name for name in outdated if name in self._toolbox.tools]

    def _invalidations(self, stale: Sequence[Lesson]) -> Iterator[Change]:
        for lesson in stale:
            if isinstance(lesson, Workflow):
                reason = f"{self._changed(lesson)[0]} was changed"
                yield Change("invalidation", lesson.pattern, lesson.steps, True, reason, replaces=lesson.name)

    def _try_new_tools(self) -> Iterator[Change]:
        for workflow in filter(workflows.is_trusted, list(self._workflows.values())):
            cases = self._cases(self._used(workflow))
            offered = {name for case in cases for name in offered_by(case.agenda)}
            new = [
                self._toolbox.tools[name.partition("=")[0]] for name in sorted(offered - {*workflow.rivals})
            ]
            if new := [
                tool for tool in new if tool.task in workflow.faults and tool.name not in workflow.tools
            ]:
                workflow = replace(workflow, rivals=tuple(sorted({*workflow.rivals, *offered})))
                self._workflows[workflow.name] = workflow
                options = [steps for tool in new for steps in proposals.with_tool(workflow, tool)]
                yield from self._contest("new tool", options, cases, workflow)

    def _deepen(self, unrepaired: list[Episode]) -> Iterator[Change]:
        for workflow in list(self._workflows.values()):
            used = self._used(workflow)
            failures = [
                e for e in used if e.replay and e.replay.workflow == workflow.name and not e.replay.held
            ]
            if len(failures) >= _FAILED:
                options = proposals.repairs(workflow, failures, [e for e in used if e not in failures])
                changes = self._contest("deepening", options, self._cases(used), workflow)
                unrepaired += [] if any(change.admitted for change in changes) else failures
                yield from changes

    def _widen(self, episodes: Iterable[Episode]) -> Iterator[Change]:
        patterns = defaultdict(list)
        for episode in episodes:
            patterns[episode.damage.pattern].append(episode)
        for group in patterns.values():
            gated = [w for w in self._workflows.values() if w.origin != "use" and workflows.is_trusted(w)]
            settled = all(any(workflows.distance(w, e.damage) == 0 for w in gated) for e in group)
            if len(group) >= _UNCOVERED and not settled:
                yield from self._contest("widening", proposals.winners(group), self._cases(group), None)

    def _contest(
        self, kind: Origin, options: Sequence[tuple[str, ...]], cases: list[Case], old: Workflow | None
    ) -> list[Change]:
        """Gate each option against `old`, or else against what each case would get; admit the best."""
        fitted = self._toolbox.fitted
        incumbents = [fitted(old.steps, case.agenda) if old else self._incumbent(case) for case in cases]
        scores = {
            steps: gate(
                [(c, fitted(steps, c.agenda), rival) for c, rival in zip(cases, incumbents, strict=True)]
            )
            for steps in options
            if cases and all(tool_of(step) in self._toolbox.tools for step in steps)
        }
        passed = [steps for steps, score in scores.items() if score.admits]
        best = max(passed, key=lambda steps: scores[steps].margin, default=None)
        if best is not None:
            self._admit(kind, best, cases, old)
        names = tuple(case.episode.name for case in cases)
        pattern = old.pattern if old else cases[0].episode.damage.pattern if cases else ""
        return [
            Change(
                kind,
                pattern,
                steps,
                steps == best,
                _reason(score, steps == best),
                score,
                old.name if old else None,
                names,
            )
            for steps, score in scores.items()
        ]

    def _admit(self, origin: Origin, steps: tuple[str, ...], cases: list[Case], old: Workflow | None) -> None:
        earned: dict[str, list[float]] = defaultdict(list)
        for case in cases:
            trajectory = self._toolbox.fitted(steps, case.agenda) or ()
            added = (
                rewards(case.assessor, case.agenda, trajectory)
                if case.assessor.trials.viable(trajectory)
                else ()
            )
            for step, reward in zip(spelled(trajectory), added, strict=False):
                earned[step].append(reward)
        new = replace(
            old or workflows.distilled(cases[0].episode),
            **vars(self._toolbox.earned(self._toolbox.tools[tool_of(step)] for step in steps)),
            links=tuple(Link(step, round(fmean(earned[step] or [0]), 3)) for step in steps),
            successes=len(cases),
            failures=0,
            rivals=tuple(sorted({name for case in cases for name in offered_by(case.agenda)})),
            episodes=tuple(case.episode.name for case in cases)[-CITED:],
        )
        new = replace(self._workflows.get(new.name, new), origin=origin, trust=0.9)
        for case in cases:
            new = workflows.stretched(new, case.episode.damage)
        if old:
            del self._workflows[old.name]
        self._workflows[new.name] = new

    def _incumbent(self, case: Case) -> Trajectory | None:
        """What memory would replay on the photo, leaving out whatever came from the photo itself."""
        damage = case.episode.damage
        near = [
            workflow
            for workflow in self._workflows.values()
            if workflows.is_trusted(workflow)
            and workflows.distance(workflow, damage) <= _NEAR
            and (workflow.origin != "use" or workflow.episodes[:1] != (case.episode.name,))
        ]
        ranked = sorted(near, key=lambda workflow: -workflows.merit(workflow, damage, near))
        options = (self._toolbox.fitted(workflow.steps, case.agenda) for workflow in ranked)
        return next((option for option in options if option is not None), None)

    def _used(self, workflow: Workflow) -> list[Episode]:
        """The stored cases that it was replayed on, or won."""
        return [
            episode
            for episode in self._episodes
            if (episode.replay and episode.replay.workflow == workflow.name)
            or (episode.damage.pattern, plain(episode.steps)) == (workflow.pattern, workflow.steps)
            or episode.name in workflow.episodes
        ]

    def _cases(self, episodes: Iterable[Episode]) -> list[Case]:
        """Those whose crops can be read, and whose enlargement some tool can still make."""
        cases = []
        for episode in episodes:
            proxy, damage = unpacked(self._memory.crops(episode.name) or b""), episode.damage
            scale = round(sum(map(damage.value, filter(enlarges, damage.faults)))) or 1
            try:
                agenda = Agenda.of(damage.diagnosis, self._toolbox.tools.values(), scale)
            except UsageError:
                continue
            rulings = [x for x in self._lessons if isinstance(x, Overruling) and x.episode == episode.name]
            if proxy:
                assessor = Assessor(Trials(proxy.to(self._device)), self._toolbox.scorers, damage.diagnosis)
                cases.append(Case(episode, assessor, agenda, rulings))
        return cases


def _reason(score: Score, admitted: bool) -> str:
    if score.admits:
        return "no loss, and a win" if admitted else "another candidate gained more"
    return "it loses a case" if score.losses else "it wins no case"
