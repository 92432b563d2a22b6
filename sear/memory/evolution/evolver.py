"""Offline evolution: widening, deepening and new tools, each change through the gate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import torch

from sear.execution.devices import choose_device
from sear.memory.evolution.gate import Case, Score, case_of, gate
from sear.memory.replay import rewards
from sear.memory.store import workflows
from sear.memory.store.memory import Memory
from sear.memory.store.records import Episode, Link, Overruling, Workflow
from sear.memory.toolbox import Toolbox, offered_by, with_step
from sear.plugins.assessors import Diagnoser
from sear.plugins.registry import Registry
from sear.plugins.spelling import listed, plain
from sear.plugins.tool import Step, Tool, spelled
from sear.reward.scorers import scorers_for
from sear.settings import Settings

_UNCOVERED, _FAILED = 3, 2  # photos that call for widening, and for deepening
_WINNERS = 4  # of those photos, that become candidates
Origin = Literal["widening", "deepening", "new tool"]
Steps = tuple[str, ...]


@dataclass(frozen=True)
class Change:
    """One line of the report. An invalidation has no score, and `steps` are those that went."""

    kind: Origin | Literal["invalidation"]
    pattern: str
    steps: Steps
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
    """Works on a copy of the workflows, and writes what was admitted in one transaction at the end."""

    def __init__(self, memory: Memory, toolbox: Toolbox, device: torch.device) -> None:
        self._memory, self._toolbox, self._device = memory, toolbox, device
        self._lessons, self._episodes = memory.lessons(), memory.cases()
        current, _ = toolbox.split(self._lessons, Workflow)
        self._workflows = {workflow.name: workflow for workflow in current}

    @torch.no_grad()
    def run(self, *, dry_run: bool = False) -> list[Change]:
        before, changed = dict(self._workflows), self._toolbox.changed
        # What a removed tool earned is kept, for the day when it is put back.
        stale = [lesson for lesson in self._lessons if not isinstance(lesson, Overruling) and changed(lesson)]
        changes = [
            Change("invalidation", w.pattern, w.steps, True, f"{changed(w)[0]} was changed", replaces=w.name)
            for w in stale
            if isinstance(w, Workflow)
        ]
        changes += [*self._try_new_tools(), *self._deepen(), *self._widen()]
        removed = [*stale, *(w for name, w in before.items() if name not in self._workflows)]
        added = [workflow for name, workflow in self._workflows.items() if before.get(name) != workflow]
        if (removed or added) and not dry_run:
            self._memory.amend(removed, added, undoable=bool(stale) or any(c.admitted for c in changes))
        return changes

    def _try_new_tools(self) -> Iterator[Change]:
        for workflow in filter(workflows.is_trusted, list(self._workflows.values())):
            cases = self._cases(self._used(workflow))
            unmet = sorted({name for case in cases for name in offered_by(case.agenda)} - {*workflow.rivals})
            tools = [self._toolbox.tools[name.partition("=")[0]] for name in unmet]
            new = [tool for tool in tools if tool.task in workflow.faults and tool.name not in workflow.tools]
            own = tuple(filter(None, map(self._toolbox.step, workflow.steps)))
            if options := [spelled(with_step(own, Step(tool, s))) for tool in new for s in tool.strengths]:
                self._workflows[workflow.name] = replace(workflow, rivals=(*workflow.rivals, *unmet))
                yield from self._contest("new tool", options, cases, workflow)

    def _deepen(self) -> Iterator[Change]:
        for workflow in list(self._workflows.values()):
            used = self._used(workflow)
            failed = (e for e in used if e.replay and not e.replay.held)
            failures = [e for e in failed if e.replay and e.replay.workflow == workflow.name]
            if len(failures) >= _FAILED:
                options = [steps for steps in _winners(failures) if steps != workflow.steps]
                yield from self._contest("deepening", options, self._cases(used), workflow)

    def _widen(self) -> Iterator[Change]:
        uncovered = [episode for episode in self._episodes if not episode.covered]
        for pattern in dict.fromkeys(episode.damage.pattern for episode in uncovered):
            group = [episode for episode in uncovered if episode.damage.pattern == pattern]
            evolved = [w for w in self._workflows.values() if w.origin != "use" and workflows.is_trusted(w)]
            settled = all(any(workflows.distance(w, e.damage) == 0 for w in evolved) for e in group)
            if len(group) >= _UNCOVERED and not settled:
                yield from self._contest("widening", _winners(group), self._cases(group), None)

    def _contest(
        self, kind: Origin, options: Sequence[Steps], cases: list[Case], old: Workflow | None
    ) -> Iterator[Change]:
        """Gate each option against `old`, or else against leaving the photos alone; admit the best."""
        usable = [steps for steps in options if cases and all(map(self._toolbox.step, steps))]
        scores = {steps: gate(cases, steps, old.steps if old else ()) for steps in usable}
        passed = [steps for steps, score in scores.items() if not score.objection]
        if (best := max(passed, key=lambda steps: scores[steps].margin, default=None)) is not None:
            self._admit(kind, best, cases, old)
        for steps, score in scores.items():
            reason = score.objection or ("no loss, and a win" if steps == best else "another gained more")
            pattern, names = (old or cases[0].episode.damage).pattern, tuple(c.episode.name for c in cases)
            yield Change(kind, pattern, steps, steps == best, reason, score, old.name if old else None, names)

    def _admit(self, origin: Origin, steps: Steps, cases: list[Case], old: Workflow | None) -> None:
        stamps = vars(self._toolbox.earned(step.tool for step in map(self._toolbox.step, steps) if step))
        rivals = tuple(sorted({name for case in cases for name in offered_by(case.agenda)}))
        like = old or workflows.distilled(cases[0].episode)
        new = replace(like, **stamps, links=tuple(map(Link, steps)), successes=0, failures=0, episodes=())
        for case in cases:
            earned = dict(zip(spelled(ran := case.run(steps)), rewards(case.assessor, ran), strict=True))
            new = workflows.credited(new, case.episode, [earned.get(step, 0.0) for step in steps])
        self._workflows.pop(old.name if old else "", None)
        self._workflows[new.name] = replace(new, origin=origin, trust=0.9, rivals=rivals)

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
        made = (case_of(each, self._memory, self._lessons, self._toolbox, self._device) for each in episodes)
        return list(filter(None, made))


def _winners(episodes: Iterable[Episode]) -> list[Steps]:
    """The commonest first."""
    counts = Counter(plain(episode.steps) for episode in episodes if episode.verdict == "accepted")
    return [steps for steps, _ in counts.most_common(_WINNERS)]
