"""One photo's dealings with memory: replay, or a guided search; new tools' trials; then the write-back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sear.memory import Memory, newcomers, panel
from sear.memory.guidance import Guidance
from sear.memory.inspector import Inspector
from sear.memory.mechanisms import Mechanisms
from sear.memory.obedience import ObedientSelector
from sear.memory.replay import BEATEN, Replayer, rewards
from sear.memory.retrieval import Candidate, retrieve
from sear.memory.store import pitfalls, workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.prior import Prior
from sear.memory.store.records import Earned, Episode, Replay
from sear.memory.toolbox import Toolbox, offered_by
from sear.planning.agenda import Agenda, Move, Skip, steps_in, treated_by
from sear.planning.decisions import Decisions
from sear.planning.problem import Node
from sear.planning.search import Guide, judged, plan
from sear.planning.selector import Selector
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


class MemorySelector(ObedientSelector):
    """It calls the store twice: to recall, and to insert. It learns from its own ranking, before any rule."""

    def __init__(self, plain: Selector, memory: Memory, toolbox: Toolbox, inspector: Inspector) -> None:
        damage = Fingerprint.of(plain.diagnosis, (stage.task for stage in plain.agenda.stages))
        self._known = known = memory.recall(damage)
        super().__init__(plain, toolbox, damage, known.rules)
        self._memory, self._inspector = memory, inspector
        self._using = using = known.mechanisms or Mechanisms(pitfalls=self.settings.memory_pitfalls)
        duels, other_duels = self._sorted(known.duels)
        own, others = self._sorted(known.workflows)
        self._pitfalls = self._sorted(known.pitfalls)[0] if using.pitfalls else []
        self._prior = Prior(duels, damage, other_duels) if using.prior else Prior((), damage)
        self._guidance = guidance = Guidance(self.agenda, self._prior, self._pitfalls)
        self._candidates = retrieve(own, known.overrulings, damage, guidance, toolbox, using)
        self._borrowing = not self._candidates
        self._candidates = self._candidates or retrieve(
            others, known.overrulings, damage, guidance, toolbox, using
        )
        lessons = [*duels, *own], [*other_duels, *others], self._sorted(known.trials)[0]
        self._on_trial = newcomers.on_trial(self.agenda, *lessons) if using.trials else []
        self._replayer = Replayer(self.evaluator, guidance, using)
        self._replayed: Candidate | None = None
        self._tree: Node[Move] | None = None
        self._own: list[Trajectory] = []
        self._entries: list[Trajectory] = []
        self._thorough = self.settings.effort == "thorough"  # Whoever asks for that wants no short cut.

    def replay(self) -> list[Trajectory]:
        if self._thorough or not (self._candidates and self._using.workflows):
            return []
        self._replayed = self._candidates[0]
        if not self._replayer.follow(self._replayed, borrowed=self._borrowing):
            return []
        least = filter(self.evaluator.viable, [self.agenda.least])
        ranking = judged(self.evaluator, list(dict.fromkeys([self._replayer.done, *least])))
        return self._concluded(ranking, None) if ranking[0] == self._replayer.done else []

    def search(self, decisions: Decisions) -> list[Trajectory]:
        return self._concluded(super().search(decisions), decisions)

    def learn(self, ranking: list[Trajectory], winner: Trajectory) -> str | None:
        if ranking[0] != self._own[0]:
            ranking, winner = self._own, self._own[0]
        episode = self._episode(ranking, winner)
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
        wanted = self.settings.memory_crops and (self._known.wants_crops or not routine)
        crops = self._inspector.crops() if wanted else None
        return self._memory.insert(episode, offered_by(self.agenda), crops)

    def recalled(self) -> list[str]:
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

    def _concluded(self, ranking: list[Trajectory], decisions: Decisions | None) -> list[Trajectory]:
        """Each new tool meets the winner, and then the user's rules have the last word."""
        for tool in [*self._on_trial, *newcomers.displaced(ranking[0], self._on_trial, self._guidance)]:
            leader, entries = ranking[0], newcomers.entries(self.evaluator, ranking[0], tool)
            self._entries += entries
            if entries and entries[0] not in ranking:
                wins = judged(self.evaluator, [leader, entries[0]], decisions)[0] != leader
                ranking = [entries[0], *ranking] if wins else [*ranking, entries[0]]
                self._replayer.beaten |= (
                    self.evaluator.gain(ranking[0]) > self.evaluator.gain(leader) + BEATEN
                )
        self._own = ranking
        return self._obeying(ranking)

    def _plan(self, agenda: Agenda) -> Node[Move]:
        guidance = Guidance(agenda, self._prior, self._pitfalls)
        experience = 0 if self._thorough else guidance.experience()
        budget = max(_LEAST_BUDGET, _HALVED_AT / (_HALVED_AT + experience))
        if self._replayer.failed and self._using.replanning:
            guide = self._reflected(guidance, budget)
        else:
            guide = Guide(partial(guidance.to_search, retesting=True), (), budget)
        self._tree = plan(self.evaluator, agenda, self.settings, guide)
        if self._tree.visits and guide.budget < 1:
            self._try_without_losses(self._tree)
        least = self.evaluator.gain(agenda.least) if self.evaluator.viable(agenda.least) else 0.0
        best = self._tree.best
        # If nothing that experience suggests does any good, this photo is not like the others.
        if not self._tree.visits or (
            guide.budget < 1 and (best <= least or self._overlooks(agenda, best, least))
        ):
            self._tree = super()._plan(agenda)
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
            self.evaluator.viable(steps) and self.evaluator.gain(steps) > best + _LITTLE for steps in alone
        )

    def _reflected(self, guidance: Guidance, budget: float) -> Guide:
        """Diagnose what the good steps left, and search the stages that are still wanted."""
        done, failed, stages = self._replayer.done, self._replayer.failed, guidance.agenda.stages
        left = [stage.task for stage in stages if stage.task not in treated_by(done)]
        now = self._second_opinion(done)
        uncertain = [task for task in left if self._damage.probability(task) < _CERTAIN]
        gone = [task for task in uncertain if now and now.probability(task) < _GONE]

        def moves(prefix: tuple[Move, ...]) -> Sequence[Move]:
            ranked = guidance.to_search(prefix)
            if steps_in(prefix) == done and ranked[:1] == [failed]:
                ranked[:2] = ranked[:2][::-1]  # It comes after the skip: with later steps, it may yet pay.
            return ranked

        share = budget * _REPLANNING * max(1, len(left) - len(gone)) / len(stages)
        return Guide(moves, (*done, *map(Skip, gone)), share)

    def _try_without_losses(self, tree: Node[Move]) -> None:
        """A short search may never get to its last stages, so its leader's steps are checked one by one."""
        while True:
            leader = tree.ranked()[0]
            steps = steps_in(leader)
            for step, reward in zip(steps, rewards(self.evaluator, self.agenda, steps), strict=True):
                shorter = tuple(Skip(step.tool.task) if move == step else move for move in leader)
                if reward <= 0 and step.tool.scale == 1 and self.evaluator.viable(steps_in(shorter)):
                    tree.add(shorter, self.evaluator.gain(steps_in(shorter)))
            if len(steps_in(tree.ranked()[0])) == len(steps):
                return

    def _second_opinion(self, trajectory: Trajectory) -> Fingerprint | None:
        before_enlarging = tuple(step for step in trajectory if step.tool.scale == 1)
        if not before_enlarging or before_enlarging != trajectory[: len(before_enlarging)]:
            return None
        scale = scale_of(self.agenda.least)
        tasks = self._damage.faults.keys() - {"low_resolution"}
        return Fingerprint.of(self._inspector.diagnosis(before_enlarging, scale), tasks)

    def _episode(self, ranking: list[Trajectory], winner: Trajectory) -> Episode:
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
                (spelled(trajectory), round(self.evaluator.gain(trajectory), 3)) for trajectory in tried
            ),
            steps=spelled(winner),
            rewards=rewards(self.evaluator, self.agenda, winner),
            pruned=tuple(rule.name for rule in self._pitfalls) if self._tree else (),
            trials=tuple(tool.name for tool in self._on_trial),
            tool_calls=self.evaluator.tool_calls,
        )

    def _reviewed(self, episode: Episode, winner: Trajectory) -> Episode:
        left = self._second_opinion(winner)
        votes = panel.review(self.evaluator, winner, self.agenda.least, self._damage, left)
        return replace(
            episode, left=left, votes=votes, verdict="accepted" if panel.chair(votes) else "rejected"
        )
