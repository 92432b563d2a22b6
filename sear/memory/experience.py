"""One photo's dealings with memory: replay, or a guided search; new tools' trials; then the write-back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sear.memory import newcomers, panel
from sear.memory.guidance import Guidance
from sear.memory.inspector import packed
from sear.memory.mechanisms import Mechanisms
from sear.memory.replay import BEATEN, Replayer, rewards
from sear.memory.retrieval import Candidate, retrieve
from sear.memory.store import pitfalls, workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.memory import Memory
from sear.memory.store.prior import Prior
from sear.memory.store.records import Earned, Episode, Replay
from sear.memory.toolbox import Toolbox, offered_by
from sear.planning.agenda import Agenda, Move, Skip, steps_in, treated_by
from sear.planning.candidates import Finalists
from sear.planning.context import Context
from sear.planning.problem import Node
from sear.planning.search import Guide, finalists_of, plan, ranked
from sear.planning.triage import diagnosed_again
from sear.plugins.registry import enlarges
from sear.plugins.spelling import plain
from sear.plugins.tool import Trajectory, scale_of, spelled

# A search's share of the usual rollouts halves at this many episodes on its faults, down to a floor.
_HALVED_AT, _LEAST_BUDGET = 4, 0.3
_REPLANNING = 0.6  # of that, for the stages that a failed replay leaves
# The diagnoser is less sure of itself on treated pictures, so it cannot undo a near certainty.
_GONE, _CERTAIN = 0.2, 0.8
_LITTLE = 0.5  # dB
_RECALLED = 3
_CROPS_UNTIL = 4  # successes of a workflow
Kind = TypeVar("Kind", bound=Earned)


class Experience:
    """It calls the store twice: to recall, and to insert. It learns from its own finalists, before any rule.

    rules: the user's, as the store gave them with the rest.
    """

    def __init__(self, context: Context, memory: Memory, toolbox: Toolbox) -> None:
        self._context, self._memory, self._toolbox = context, memory, toolbox
        self._agenda, self._assessor, self._settings = context.agenda, context.assessor, context.settings
        self._damage = damage = Fingerprint.of(context.diagnosis, (s.task for s in context.agenda.stages))
        self._known = known = memory.recall(damage)
        self.rules = known.rules
        self._using = using = known.mechanisms or Mechanisms(pitfalls=self._settings.memory_pitfalls)
        duels, other_duels = self._sorted(known.duels)
        own, others = self._sorted(known.workflows)
        self._pitfalls = self._sorted(known.pitfalls)[0] if using.pitfalls else []
        self._prior = Prior(duels, damage, other_duels) if using.prior else Prior((), damage)
        self._guidance = guidance = Guidance(self._agenda, self._prior, self._pitfalls)
        self._candidates = retrieve(own, known.overrulings, damage, guidance, toolbox, using)
        self._borrowing = not self._candidates
        self._candidates = self._candidates or retrieve(
            others, known.overrulings, damage, guidance, toolbox, using
        )
        lessons = [*duels, *own], [*other_duels, *others], self._sorted(known.trials)[0]
        self._on_trial = newcomers.on_trial(self._agenda, *lessons) if using.trials else []
        self._replayer = Replayer(self._assessor, guidance, using)
        self._replayed: Candidate | None = None
        self._tree: Node[Move] | None = None
        self._own: tuple[Trajectory, ...] = ()
        self._entries: list[Trajectory] = []
        self._thorough = self._settings.effort == "thorough"  # Whoever asks for that wants no short cut.

    def finalists(self) -> Finalists:
        """Led by a remembered trajectory that holds on this photo, or else from a guided search."""
        finalists = self._with_newcomers(self._replay() or self._search())
        self._own = finalists.ranking
        return finalists

    def record(self, instead: Trajectory | None, calls_at_full_size: int) -> str | None:
        """Return the episode's name. `instead` is what was done, if the first choice failed at full size."""
        ranking, winner = self._own, self._own[0] if instead is None else instead
        episode = self._episode(ranking, winner, calls_at_full_size)
        if self._using.panel:
            episode = self._reviewed(episode, winner)
        if winner != ranking[0]:  # What the proxy taught did not hold at full size.
            episode = replace(episode, verdict="rejected")
        used = self._replayed.workflow if self._replayed and not self._borrowing else None
        if used and self._replayed:
            same = plain(episode.steps) == spelled(self._replayed.trajectory)
            held = episode.verdict == "accepted" and (same or not (self._tree or self._replayer.beaten))
            episode = replace(episode, replay=Replay(used.name, held, self._replayer.checks))
        routine = used and episode.replay and episode.replay.held and used.successes >= _CROPS_UNTIL
        wanted = self._settings.memory_crops and (self._known.wants_crops or not routine)
        crops = packed(self._context.trials.source) if wanted else None
        return self._memory.insert(episode, offered_by(self._agenda), crops)

    def _replay(self) -> Finalists | None:
        if self._thorough or not (self._candidates and self._using.workflows):
            return None
        self._replayed = self._candidates[0]
        if not self._replayer.follow(self._replayed, borrowed=self._borrowing):
            return None
        finalists = ranked(self._context, "memory", [self._replayer.done, self._context.baseline])
        return finalists if finalists.ranking[0] == self._replayer.done else None

    def _search(self) -> Finalists:
        context = self._context
        agenda = context.advisor.agenda(context.agenda, context.diagnosis, self._recalled())
        return finalists_of(context, self._plan(agenda))

    def _recalled(self) -> list[str]:
        known = {c.workflow.name: c.workflow for c in self._candidates if c.workflow}
        failed = self._replayer.failed
        return [
            *map(workflows.sentence, list(known.values())[:_RECALLED]),
            *map(pitfalls.sentence, self._pitfalls[:_RECALLED]),
            *([f"{failed} has just failed on this photo"] if failed else []),
        ]

    def _sorted(self, lessons: Sequence[Kind]) -> tuple[list[Kind], list[Kind]]:
        """Of those whose tools are installed: the ones earned by today's measures, and the others."""
        usable = [lesson for lesson in lessons if not self._toolbox.outdated(lesson)]
        current = self._toolbox.is_current
        return [x for x in usable if current(x)], [x for x in usable if not current(x)]

    def _with_newcomers(self, finalists: Finalists) -> Finalists:
        """Each new tool meets the winner."""
        route, ranking = finalists.route, list(finalists.ranking)
        for tool in [*self._on_trial, *newcomers.displaced(ranking[0], self._on_trial, self._guidance)]:
            leader, entries = ranking[0], newcomers.entries(self._assessor, ranking[0], tool)
            self._entries += entries
            if entries and entries[0] not in ranking:
                wins = ranked(self._context, route, [leader, entries[0]]).ranking[0] != leader
                ranking = [entries[0], *ranking] if wins else [*ranking, entries[0]]
                self._replayer.beaten |= (
                    self._assessor.gain(ranking[0]) > self._assessor.gain(leader) + BEATEN
                )
        return Finalists(route, tuple(ranking))

    def _plan(self, agenda: Agenda) -> Node[Move]:
        guidance = Guidance(agenda, self._prior, self._pitfalls)
        experience = 0 if self._thorough else guidance.experience()
        budget = max(_LEAST_BUDGET, _HALVED_AT / (_HALVED_AT + experience))
        if self._replayer.failed and self._using.replanning:
            guide = self._reflected(guidance, budget)
        else:
            guide = Guide(partial(guidance.to_search, retesting=True), (), budget)
        self._tree = plan(self._context, agenda, guide)
        if self._tree.visits and guide.budget < 1:
            self._try_without_losses(self._tree)
        least = self._assessor.gain(agenda.least) if self._context.trials.viable(agenda.least) else 0.0
        best = self._tree.best
        # If nothing that experience suggests does any good, this photo is not like the others.
        if not self._tree.visits or (
            guide.budget < 1 and (best <= least or self._overlooks(agenda, best, least))
        ):
            self._tree = plan(self._context, agenda)
        return self._tree

    def _overlooks(self, agenda: Agenda, best: float, least: float) -> bool:
        """When a short search gains little, each tool for a likely fault gets one try on its own."""
        alone = (
            (step, *agenda.least)
            for stage in agenda.stages
            for step in stage.first_steps
            if stage.probability >= 0.5 and step.tool.scale == 1
        )
        return best <= least + _LITTLE and any(
            self._context.trials.viable(steps) and self._assessor.gain(steps) > best + _LITTLE
            for steps in alone
        )

    def _reflected(self, guidance: Guidance, budget: float) -> Guide:
        """Diagnose what the good steps left, and search the stages that are still wanted."""
        done, failed, stages = self._replayer.done, self._replayer.failed, guidance.agenda.stages
        left = [stage.task for stage in stages if stage.task not in treated_by(done)]
        now = self._second_opinion(done)
        uncertain = [task for task in left if self._damage.probability(task) < _CERTAIN]
        gone = [task for task in uncertain if now and now.probability(task) < _GONE]

        def moves(prefix: tuple[Move, ...]) -> Sequence[Move]:
            ordered = guidance.to_search(prefix)
            if steps_in(prefix) == done and ordered[:1] == [failed]:
                ordered[:2] = ordered[:2][::-1]  # It comes after the skip: with later steps, it may yet pay.
            return ordered

        share = budget * _REPLANNING * max(1, len(left) - len(gone)) / len(stages)
        return Guide(moves, (*done, *map(Skip, gone)), share)

    def _try_without_losses(self, tree: Node[Move]) -> None:
        """A short search may never get to its last stages, so its leader's steps are checked one by one."""
        while True:
            leader = tree.ranked()[0]
            steps = steps_in(leader)
            for step, reward in zip(steps, rewards(self._assessor, self._agenda, steps), strict=True):
                shorter = tuple(Skip(step.tool.task) if move == step else move for move in leader)
                if reward <= 0 and step.tool.scale == 1 and self._context.trials.viable(steps_in(shorter)):
                    tree.add(shorter, self._assessor.gain(steps_in(shorter)))
            if len(steps_in(tree.ranked()[0])) == len(steps):
                return

    def _second_opinion(self, trajectory: Trajectory) -> Fingerprint | None:
        before_enlarging = tuple(step for step in trajectory if step.tool.scale == 1)
        if not before_enlarging or before_enlarging != trajectory[: len(before_enlarging)]:
            return None
        scale = scale_of(self._agenda.least)
        left = diagnosed_again(self._context.diagnoser, self._context.trials.proxy(before_enlarging), scale)
        return Fingerprint.of(left, (task for task in self._damage.faults if not enlarges(task)))

    def _episode(self, ranking: Sequence[Trajectory], winner: Trajectory, more_calls: int) -> Episode:
        searched = map(steps_in, self._tree.ranked()) if self._tree else ()
        tried = list(dict.fromkeys([*self._replayer.tried, *searched, *self._entries, *ranking, winner]))
        return Episode(
            **vars(
                self._toolbox.earned([*(step.tool for steps in tried for step in steps), *self._on_trial])
            ),
            damage=self._damage,
            route="search" if self._tree else "memory",
            covered=bool(self._candidates),
            tried=tuple(
                (spelled(trajectory), round(self._assessor.gain(trajectory), 3)) for trajectory in tried
            ),
            steps=spelled(winner),
            rewards=rewards(self._assessor, self._agenda, winner),
            pruned=tuple(rule.name for rule in self._pitfalls) if self._tree else (),
            trials=tuple(tool.name for tool in self._on_trial),
            tool_calls=self._context.trials.tool_calls + more_calls,
        )

    def _reviewed(self, episode: Episode, winner: Trajectory) -> Episode:
        left = self._second_opinion(winner)
        votes = panel.review(self._assessor, winner, self._agenda.least, self._damage, left)
        return replace(
            episode, left=left, votes=votes, verdict="accepted" if panel.chair(votes) else "rejected"
        )
