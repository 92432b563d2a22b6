"""The fast path: replay a remembered trajectory, verify it on the proxy, and write back what happened."""

from collections.abc import Sequence
from dataclasses import replace

from sear.assessors import Scorer
from sear.diagnosis import Diagnosis, Fingerprint
from sear.errors import UsageError
from sear.memory import Memory, Record
from sear.memory.records import reliable, updated
from sear.memory.starter import read_starter
from sear.planning.agenda import Agenda, Move, treated_by
from sear.planning.problem import Node
from sear.plugins import Registry
from sear.search import judged, plan
from sear.settings import Settings, home
from sear.tool import Step, Tool, Trajectory, spelled
from sear.workbench import Workbench

_REPLAYS = 2
# A replay holds when it earns this share of what the trajectory usually does.
_HOLDS = 0.6
_MUCH = 0.5  # dB


def open_memory(settings: Settings) -> Memory | None:
    """The store that a run with these settings learns in, if any."""
    if settings.no_memory or settings.steps:
        return None
    return Memory(settings.memory) if settings.memory else Memory(home() / "memory", read_starter())


class Visit:
    """One photo's dealings with memory. This one, for runs without any, only searches."""

    def __init__(self, bench: Workbench, diagnosis: Diagnosis, agenda: Agenda, settings: Settings) -> None:
        self.bench, self.diagnosis, self.agenda, self.settings = bench, diagnosis, agenda, settings

    def replay(self) -> list[Trajectory]:
        """The contestants, led by a remembered trajectory that holds on this photo; or nothing."""
        return []

    def recalled(self) -> list[str]:
        """What memory knows of such damage, in sentences."""
        return []

    def search(self, agenda: Agenda) -> Node[Move]:
        return plan(self.bench, agenda, self.settings)

    def learn(self, ranking: list[Trajectory], winner: Trajectory) -> str | None:
        """Record the episode, and return its name. `winner` is the first of `ranking` that ran whole."""
        return None


class _Remembering(Visit):
    experience: "Experience"

    @property
    def _fingerprint(self) -> Fingerprint:
        # Damage that is not to be treated is no part of what is remembered.
        return Diagnosis({s.task: self.diagnosis[s.task] for s in self.agenda.stages}).fingerprint

    def replay(self) -> list[Trajectory]:
        return self.experience.replay(self.bench, self.agenda, self._fingerprint)

    def learn(self, ranking: list[Trajectory], winner: Trajectory) -> str | None:
        if ranking[0]:
            gain = self.bench.gain(winner) if winner == ranking[0] else None
            self.experience.record(self._fingerprint, ranking[0], gain)
        return None


class Experience:
    """A store as seen with the installed tools and the chosen reward."""

    def __init__(
        self, memory: Memory, tools: Registry[Tool], scorers: Sequence[tuple[Scorer, float]]
    ) -> None:
        self.memory, self._tools = memory, tools
        self._reward_versions = sorted(
            f"{scorer.name}={scorer.version}*{weight:g}" for scorer, weight in scorers
        )

    def visit(self, bench: Workbench, diagnosis: Diagnosis, agenda: Agenda, settings: Settings) -> Visit:
        visit = _Remembering(bench, diagnosis, agenda, settings)
        visit.experience = self
        return visit

    def replay(self, bench: Workbench, agenda: Agenda, fingerprint: Fingerprint) -> list[Trajectory]:
        """The contestants, led by a remembered trajectory that holds on this photo; or nothing."""
        gated = reliable(self.memory.recall(fingerprint.key), fingerprint)
        usable = [(r, steps) for r in gated if (steps := self._current(r)) and agenda.allows(steps)]
        for record, remembered in usable[:_REPLAYS]:
            if bench.viable(remembered) and bench.viable(agenda.least):
                trajectory = bench.blended(remembered)
                ranking = judged(bench, list(dict.fromkeys([agenda.least, trajectory])))
                if ranking[0] == trajectory and bench.gain(trajectory) >= _HOLDS * record.gain:
                    return [] if _leaves_much_undone(bench, agenda, trajectory) else ranking
            self.record(fingerprint, remembered, None)
        return []

    def record(self, fingerprint: Fingerprint, trajectory: Trajectory, gain: float | None) -> None:
        """Count a success with its gain, or a failure. Blends suit one photo only, and are not kept."""
        steps = tuple(replace(step, blend=1.0) for step in trajectory)
        used = Record(fingerprint.key, spelled(steps), self._versions(steps), fingerprint.values)
        self.memory.revise(fingerprint.key, lambda records: updated(records, used, fingerprint, gain))

    def _current(self, record: Record) -> Trajectory:
        """The record's steps, or none if a tool or the reward has gone or changed since."""
        try:
            steps = tuple(Step.parse(text, self._tools.__getitem__) for text in record.steps)
        except (UsageError, ValueError):
            return ()
        return steps if self._versions(steps) == record.versions else ()

    def _versions(self, steps: Trajectory) -> str:
        return " ".join(
            [*(f"{step.tool.name}={step.tool.version}" for step in steps), *self._reward_versions]
        )


def _leaves_much_undone(bench: Workbench, agenda: Agenda, trajectory: Trajectory) -> bool:
    """Whether a stage that was rightly skipped on another photo would pay on this one."""
    done, end = treated_by(trajectory), len(trajectory) - len(agenda.least)
    fuller = (
        (*trajectory[:end], stage.steps[0], *trajectory[end:])
        for stage in agenda.stages
        if stage.task not in done
    )
    return any(bench.viable(other) and bench.gain(other) > bench.gain(trajectory) + _MUCH for other in fuller)
