"""What an episode changes in the store, and the bounds that keep the store small."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sear.memory.store import prior, workflows
from sear.memory.store.contrasts import contrasts
from sear.memory.store.records import ORDER, Comparison, Episode, Overruling, Trial, Workflow
from sear.memory.store.tables import Tables
from sear.plugins.spelling import tool_of

_RIVALS_A_PATTERN = 8
_CASES_A_ROLE, _CASES = 4, 96
# The most of each kind, and what decides which stay.
_BOUNDS: dict[Any, tuple[int, Callable[[Any], Any]]] = {
    Workflow: (1024, lambda w: (workflows.is_trusted(w), w.origin != "use", w.trust, w.successes)),
    Comparison: (4096, lambda comparison: comparison.count),
    Trial: (1024, lambda trial: trial.wins),
    Overruling: (1024, lambda overruling: overruling.number),
}


def write_back(tables: Tables, episode: Episode, rivals: Sequence[str]) -> None:
    """Only an accepted episode earns anything; any can count against a workflow."""
    winner = workflows.distilled(episode, rivals) if episode.verdict == "accepted" else None
    used = tables.named(Workflow, episode.replay.workflow) if episode.replay else None
    if episode.replay and used and not (winner and winner.name == used.name):
        tables.put(workflows.used(used, episode.replay.held))
    if winner:
        tables.put(workflows.credited(tables.stored(winner) or winner, episode, episode.rewards))
        same = tables.all(Workflow, f"{winner.pattern}/")
        others = [w for w in same if w.reward == winner.reward and w.key != winner.key]
        for weakest in sorted(others, key=_BOUNDS[Workflow][1])[: 1 - _RIVALS_A_PATTERN]:
            tables.delete(weakest)
    for tool in episode.trials:
        blank, won = Trial(**episode.stamps([tool])), bool(winner) and tool in map(tool_of, episode.steps)
        trial = tables.stored(blank) or blank
        tables.put(replace(trial, photos=trial.photos + 1, wins=trial.wins + won))
    teach(tables, [episode])


def teach(tables: Tables, episodes: Iterable[Episode], weight: int = 1) -> None:
    """Add the episodes' contrasts to the prior, or take them back. Each record is rewritten only once."""
    found: dict[str, tuple[Comparison, list[prior.Observation]]] = {}
    for episode in episodes:
        for contrast in contrasts(episode):
            stamps = episode.stamps(() if contrast.subject == ORDER else contrast.options)
            if (key := repr((stamps, contrast.subject, contrast.options))) not in found:
                found[key] = Comparison(**stamps, subject=contrast.subject, options=contrast.options), []
            found[key][1].append((episode.damage, contrast.margin))
    for blank, observed in found.values():
        comparison = prior.taught(tables.stored(blank) or blank, observed, weight)
        if prior.is_sound(comparison):  # An imported one may never have held an episode that is taken back.
            (tables.put if comparison.count else tables.delete)(comparison)


def add_case(tables: Tables, episode: Episode) -> None:
    """Each pattern keeps its latest few of each role, so that failures do not crowd out successes."""
    failed = episode.replay and not episode.replay.held
    role = "uncovered" if not episode.covered else "failure" if failed else "success"
    group = [episode.damage.pattern, role]
    tables.write(f"case/{tables.tick()}", "/".join([*group, episode.name]).encode())
    tables.drop_cases([key for key, case in tables.cases().items() if case[:2] == group][:-_CASES_A_ROLE])
    tables.drop_cases(list(tables.cases())[:-_CASES])


def trim(tables: Tables, capacity: int) -> None:
    tables.keep_latest(capacity)
    for kind, (most, worth) in _BOUNDS.items():
        if sum(1 for _ in tables.keys(f"{kind.kind}/")) > most:
            # A tenth goes at once, which leaves newcomers the time to earn their place.
            for lesson in sorted(tables.all(kind), key=worth)[: -most * 9 // 10]:
                tables.delete(lesson)
