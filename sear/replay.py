"""The fast path: replay a remembered trajectory, verify it on the proxy, and write back what happened."""

from collections.abc import Sequence
from dataclasses import replace

from sear.assessors import Scorer
from sear.diagnosis import Fingerprint
from sear.errors import UsageError
from sear.memory import Memory, Record
from sear.memory.records import reliable, updated
from sear.planning.agenda import Agenda, treated_by
from sear.plugins import Registry
from sear.search import judged
from sear.tool import Step, Tool, Trajectory, spelled
from sear.workbench import Workbench

_REPLAYS = 2
# A replay holds when it earns this share of what the trajectory usually does.
_HOLDS = 0.6
_MUCH = 0.5  # dB


class Experience:
    """A store as seen with the installed tools and the chosen reward."""

    def __init__(
        self, memory: Memory, tools: Registry[Tool], scorers: Sequence[tuple[Scorer, float]]
    ) -> None:
        self.memory, self._tools = memory, tools
        self._reward_versions = sorted(
            f"{scorer.name}={scorer.version}*{weight:g}" for scorer, weight in scorers
        )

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
