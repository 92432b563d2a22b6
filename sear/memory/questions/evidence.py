"""What a set of episodes shows. Each figure is filed under the name of the episode that it came from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from sear.memory.store.contrasts import contrasts
from sear.memory.store.records import ORDER, SKIP, Episode
from sear.plugins.spelling import plain, tool_of

Key = TypeVar("Key", bound=Hashable)
Sample = dict[str, float]


class Evidence:
    """`damage` says in words what the episodes have in common."""

    def __init__(self, episodes: Sequence[Episode], damage: str) -> None:
        self.episodes, self.damage = episodes, damage
        self._kept = [episode for episode in episodes if episode.verdict != "rejected"]

    @cached_property
    def leads(self) -> dict[tuple[bool, str, str], Sample]:
        """What one tool earned over another or over SKIP, each at its best strength and with all else equal.

        Where the key begins with True, it is what treating one task before the other earned.
        """
        least: dict[tuple[tuple[bool, str, str], str, str], float] = {}
        for episode in self.episodes:
            for contrast in contrasts(episode):
                for option, other in (contrast.options, contrast.options[::-1]):
                    key = (contrast.subject == ORDER, tool_of(option), tool_of(other)), episode.name, option
                    least[key] = min(contrast.lead(option), least.get(key, contrast.lead(option)))
        best_last = sorted(least.items(), key=lambda entry: entry[1])
        return _grouped((pair, name, lead) for (pair, name, _), lead in best_last)

    def trajectories(self, faults: set[str]) -> dict[tuple[str, ...], Sample]:
        """The gains of the winners on photos with just these degradations."""
        alike = (episode for episode in self._kept if episode.damage.severities.keys() == faults)
        return _grouped((plain(episode.steps), episode.name, episode.gain) for episode in alike)

    def winners(self, task: str) -> dict[str, Sample]:
        """What each tool added where it won the task, or SKIP did."""
        won = []
        for episode in self._kept:
            steps = zip(episode.steps, episode.rewards, strict=True)
            step, reward = next(((s, r) for s, r in steps if episode.task_of(s) == task), (SKIP, 0.0))
            if step or task in episode.damage.severities:
                won.append((tool_of(step), episode.name, reward))
        return _grouped(won)

    def trials(self, tool: str) -> list[str]:
        return [episode.name for episode in self.episodes if tool in episode.tools]

    def shortfalls(self, tool: str) -> Sample:
        """How far it fell behind its best rival."""
        leads = (lead for (order, a, b), lead in self.leads.items() if not order and a == tool != b)
        return dict(sorted(((name, -x) for lead in leads for name, x in lead.items()), key=lambda p: p[1]))


def _grouped(figures: Iterable[tuple[Key, str, float]]) -> dict[Key, Sample]:
    """The commonest first. Of two figures from one episode, the later stays."""
    samples: dict[Key, Sample] = defaultdict(dict)
    for key, episode, figure in figures:
        samples[key][episode] = figure
    return dict(sorted(samples.items(), key=lambda pair: (-len(pair[1]), -sum(pair[1].values()))))
