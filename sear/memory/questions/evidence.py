"""What a set of episodes shows. Each finding carries the episodes behind it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TypeVar

from sear.memory.store.contrasts import Contrast, contrasts, shortfalls
from sear.memory.store.pitfalls import LOSS
from sear.memory.store.records import ORDER, SKIP, Episode
from sear.plugins.spelling import plain, tool_of

Key = TypeVar("Key")


@dataclass(frozen=True)
class Sample:
    """One figure from each of some episodes, by name."""

    values: dict[str, float]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return fmean(self.values.values())

    def above(self, mark: float) -> list[str]:
        return [name for name, value in self.values.items() if value > mark]


class Evidence:
    def __init__(self, episodes: Sequence[Episode]) -> None:
        self.episodes = episodes
        self._kept = [episode for episode in episodes if episode.verdict != "rejected"]

    @cached_property
    def _contrasts(self) -> dict[str, list[Contrast]]:
        return {episode.name: contrasts(episode) for episode in self.episodes}

    def trajectories(self, faults: set[str]) -> dict[tuple[str, ...], Sample]:
        """The gains of the winners on photos with just these faults; the commonest first."""
        gains: dict[tuple[str, ...], dict[str, float]] = defaultdict(dict)
        for episode in self._kept:
            if set(episode.damage.severities) == faults:
                gains[plain(episode.steps)][episode.name] = episode.gain
        return _commonest_first(gains)

    def winners(self, task: str) -> dict[str, Sample]:
        """What each tool added where it won the task, or SKIP did; the commonest first."""
        gains: dict[str, dict[str, float]] = defaultdict(dict)
        for episode in (episode for episode in self._kept if task in episode.damage.faults):
            steps = zip(episode.steps, episode.rewards, strict=True)
            step, reward = next(((s, r) for s, r in steps if episode.task_of(s) == task), (SKIP, 0.0))
            if step or task in episode.damage.severities:
                gains[tool_of(step)][episode.name] = reward
        return _commonest_first(gains)

    def rejected(self) -> list[str]:
        return [episode.name for episode in self.episodes if episode.verdict == "rejected"]

    def failed_replays(self) -> list[str]:
        return [episode.name for episode in self.episodes if episode.replay and not episode.replay.held]

    def trials(self, tool: str) -> list[str]:
        return [episode.name for episode in self.episodes if tool in episode.tools]

    def lead(self, tool: str, rival: str) -> Sample:
        """Of one tool over another, or over SKIP, each at its best strength and with all else equal."""
        leads = {}
        for name, found in self._contrasts.items():
            by_strength = defaultdict(list)
            for contrast in (c for c in found if c.subject != ORDER):
                for option, other in (contrast.options, contrast.options[::-1]):
                    if (tool_of(option), tool_of(other)) == (tool, rival):
                        by_strength[option].append(contrast.lead(option))
            if by_strength:
                leads[name] = max(map(min, by_strength.values()))
        return Sample(leads)

    def earlier(self, task: str, other: str) -> Sample:
        """What treating `task` before `other` earned over the reverse."""
        pair = tuple(sorted((task, other)))
        return Sample(
            {
                name: contrast.lead(task)
                for name, found in self._contrasts.items()
                for contrast in found
                if (contrast.subject, contrast.options) == (ORDER, pair)
            }
        )

    def went_first(self, task: str, other: str) -> list[str]:
        orders = {e.name: [t for t in map(e.task_of, e.steps) if t in (task, other)] for e in self._kept}
        return [name for name, order in orders.items() if order == [task, other]]

    def losers(self, tasks: Sequence[str]) -> dict[str, Sample]:
        """How far each tool that mostly loses fell behind the best; the costliest first."""
        behind: dict[str, dict[str, float]] = defaultdict(dict)
        for name, found in self._contrasts.items():
            for (task, option), gap in shortfalls(found).items():
                if option and (task in tasks or not tasks):
                    behind[tool_of(option)][name] = min(gap, behind[tool_of(option)].get(name, gap))
        samples = {tool: Sample(gaps) for tool, gaps in behind.items()}
        losing = [tool for tool, sample in samples.items() if 2 * len(sample.above(LOSS)) > len(sample)]
        return {tool: samples[tool] for tool in sorted(losing, key=lambda tool: -samples[tool].mean)}

    def levels(self, tool: str, task: str) -> tuple[Sample, Sample]:
        """Of its fault, before and after the trajectories in which the tool won."""
        used = [(e, e.left) for e in self._kept if e.left and tool in map(tool_of, e.steps)]
        return (
            Sample({episode.name: episode.damage.value(task) for episode, _ in used}),
            Sample({episode.name: left.value(task) for episode, left in used}),
        )


def _commonest_first(values: dict[Key, dict[str, float]]) -> dict[Key, Sample]:
    ranked = sorted(values, key=lambda key: (-len(values[key]), -sum(values[key].values())))
    return {key: Sample(values[key]) for key in ranked}
