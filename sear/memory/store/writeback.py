"""What an episode changes in the store, and the bounds that keep the store small."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sear.memory.store import pitfalls, prior, workflows
from sear.memory.store.contrasts import contrasts
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import ORDER, Duel, Episode, Overruling, Pitfall, Trial, Workflow
from sear.memory.store.tables import Tables
from sear.plugins.spelling import tool_of

_RIVALS_A_PATTERN = 8
_CASES_A_ROLE, _CASES = 4, 96
# The most of each kind, and what decides which stay.
_BOUNDS: dict[Any, tuple[int, Callable[[Any], Any]]] = {
    Workflow: (1024, lambda w: (workflows.is_trusted(w), w.origin != "use", w.trust, w.successes)),
    Duel: (4096, lambda duel: duel.count),
    Pitfall: (4096, lambda pitfall: pitfall.losses),
    Trial: (1024, lambda trial: trial.wins),
    Overruling: (1024, lambda overruling: overruling.number),
}


def write_back(tables: Tables, episode: Episode, rivals: Sequence[str]) -> None:
    """Only an episode that the panel accepted earns anything; any can count against a workflow."""
    winner = workflows.distilled(episode, rivals) if episode.verdict == "accepted" else None
    if episode.replay and (used := tables.named(Workflow, episode.replay.workflow)):
        won = winner is not None and winner.name == used.name
        tables.put(workflows.replayed(used, episode.replay, counted=not won))
    if winner:
        tables.put(workflows.credited(tables.stored(winner) or winner, episode))
        same = tables.all(Workflow, lambda pattern, name: pattern == winner.pattern and name != winner.name)
        rivals_now = sorted((w for w in same if w.reward == winner.reward), key=_BOUNDS[Workflow][1])
        for weakest in rivals_now[: 1 - _RIVALS_A_PATTERN]:
            tables.delete(weakest)
    for pitfall in tables.all(Pitfall, lambda _, name: name in episode.pruned) if episode.pruned else ():
        tables.put(replace(pitfall, untested=pitfall.untested + 1))
    for tool in episode.trials:
        blank, won = Trial(**episode.stamps([tool])), bool(winner) and tool in map(tool_of, episode.steps)
        trial = tables.stored(blank) or blank
        tables.put(replace(trial, photos=trial.photos + 1, wins=trial.wins + won))
    for blank_pitfall, behind in pitfalls.outcomes(episode, contrasts(episode)):
        tables.put(pitfalls.tested(tables.stored(blank_pitfall) or blank_pitfall, episode, behind))
    teach(tables, [episode])


def teach(tables: Tables, episodes: Iterable[Episode], weight: int = 1) -> None:
    """Add the episodes' contrasts to the prior, or take them back. Each record is rewritten only once."""
    found: dict[str, tuple[Duel, list[tuple[Fingerprint, float]]]] = {}
    for episode in episodes:
        for contrast in contrasts(episode):
            stamps = episode.stamps(() if contrast.subject == ORDER else contrast.options)
            if (key := repr((stamps, contrast.subject, contrast.options))) not in found:
                found[key] = Duel(**stamps, subject=contrast.subject, options=contrast.options), []
            found[key][1].append((episode.damage, contrast.margin))
    for blank, observed in found.values():
        duel = prior.taught(tables.stored(blank) or blank, observed, weight)
        if prior.is_sound(duel):  # An imported one may never have held an episode that is taken back.
            (tables.put if duel.count else tables.delete)(duel)


def add_case(tables: Tables, episode: Episode) -> None:
    """Each pattern keeps its latest few of each role, so that failures do not crowd out successes."""
    group = [episode.damage.pattern, role_of(episode)]
    tables.write(f"case/{tables.tick()}", "/".join([*group, episode.name]).encode())
    tables.drop_cases([key for key, case in tables.cases().items() if case[:2] == group][:-_CASES_A_ROLE])
    tables.drop_cases(list(tables.cases())[:-_CASES])


def lacks_successes(tables: Tables, pattern: str) -> bool:
    return sum(case[:2] == [pattern, "success"] for case in tables.cases().values()) < _CASES_A_ROLE


def role_of(episode: Episode) -> str:
    if not episode.covered:
        return "uncovered"
    return "failure" if episode.replay and not episode.replay.held else "success"


def trim(tables: Tables, capacity: int) -> None:
    tables.keep_latest(capacity)
    for kind, (most, worth) in _BOUNDS.items():
        if sum(1 for _ in tables.keys(f"{kind.kind}/")) > most:
            # A tenth goes at once, which leaves newcomers the time to earn their place.
            for lesson in sorted(tables.all(kind), key=worth)[: -most * 9 // 10]:
                tables.delete(lesson)
