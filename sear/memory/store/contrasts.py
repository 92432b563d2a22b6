"""An episode as evidence: pairs of its trajectories that differ in a single choice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sear.memory.store.records import ORDER, SKIP, Episode
from sear.plugins.spelling import plain, unblended

_VETO = 0.5


@dataclass(frozen=True)
class Contrast:
    """`margin` is what the first option earned over the second. The options are in alphabetical order."""

    subject: str
    options: tuple[str, str]
    margin: float

    def lead(self, option: str) -> float:
        return self.margin if option == self.options[0] else -self.margin


def contrasts(episode: Episode) -> list[Contrast]:
    """One for each pair of options, from the best trajectories in which the two met."""
    if episode.verdict != "accepted":
        return []
    settings: dict[tuple[str, object], dict[str, float]] = defaultdict(dict)
    for steps, gain in episode.tried:
        # What scored higher and still lost was turned down by the judge, whose word counts.
        vetoed = gain > episode.gain + 0.05 and plain(steps) != plain(episode.steps)
        worth = episode.gain - _VETO if vetoed else gain
        for subject, rest, option in _choices(episode, steps):
            known = settings[subject, rest]
            known[option] = max(worth, known.get(option, worth))
    best: dict[tuple[str, tuple[str, str]], tuple[float, float]] = {}
    for (subject, _), gains in settings.items():
        for first, second in combinations(sorted(gains), 2):
            meeting = max(gains[first], gains[second]), gains[first] - gains[second]
            best[subject, (first, second)] = max(meeting, best.get((subject, (first, second)), meeting))
    return [Contrast(*pair, round(margin, 3)) for pair, (_, margin) in best.items()]


def _choices(episode: Episode, steps: tuple[str, ...]) -> Iterator[tuple[str, object, str]]:
    """Each choice that a trajectory made: its subject, all else, and the option taken."""
    tasks = [episode.task_of(step) for step in steps]
    for task in episode.damage.faults:
        if task in tasks:  # A later step for the same task is part of all else.
            first = tasks.index(task)
            yield task, (*steps[:first], *steps[first + 1 :]), unblended(steps[first])
        else:
            yield task, steps, SKIP
    for i in range(len(steps) - 1):
        yield ORDER, (steps[:i], frozenset(steps[i : i + 2]), steps[i + 2 :]), tasks[i]
