"""Workflows: distilled from episodes, tested by replays, and ranked for a photo."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import CITED, Episode, Link, Replay, Workflow
from sear.plugins.spelling import plain, unblended

# Three failures in a row take any trust below the mark.
_RECENT = 0.25
_TRUSTED = 0.5


def distilled(episode: Episode, rivals: Iterable[str] = ()) -> Workflow:
    """The episode's winner, as yet without a record."""
    return Workflow(
        reward=episode.reward,
        tools=episode.stamps(episode.steps),
        faults=tuple(episode.damage.severities),
        links=tuple(map(Link, plain(episode.steps))),
        low=episode.damage.values,
        high=episode.damage.values,
        rivals=tuple(rivals),
    )


def credited(workflow: Workflow, episode: Episode) -> Workflow:
    """After its own steps won an episode."""
    cited = (*workflow.episodes, episode.name)
    links = (
        replace(link, reward=round(link.reward + (reward - link.reward) / (workflow.successes + 1), 3))
        for link, reward in zip(workflow.links, episode.rewards, strict=True)
    )
    return replace(
        _used(stretched(workflow, episode.damage), True),
        links=tuple(links),
        episodes=cited[:1] + cited[1:][1 - CITED :],
    )


def replayed(workflow: Workflow, replay: Replay, *, counted: bool) -> Workflow:
    """With the checks of a replay and, if `counted`, its outcome."""
    checks = {unblended(step): passed for step, passed in replay.checks.items()}
    links = tuple(
        replace(link, checked=link.checked + 1, passed=link.passed + checks[link.step])
        if link.step in checks
        else link
        for link in workflow.links
    )
    return replace(_used(workflow, replay.held) if counted else workflow, links=links)


def stretched(workflow: Workflow, damage: Fingerprint) -> Workflow:
    low, high = map(min, workflow.low, damage.values), map(max, workflow.high, damage.values)
    return replace(workflow, low=tuple(low), high=tuple(high))


def is_trusted(workflow: Workflow) -> bool:
    return workflow.trust >= _TRUSTED


def distance(workflow: Workflow, damage: Fingerprint) -> float:
    """In severities, from the fingerprints that it is known to suit."""
    corners = zip(workflow.low, workflow.high, damage.values, strict=True)
    return math.hypot(*(max(low - value, value - high, 0) for low, high, value in corners))


def merit(workflow: Workflow, damage: Fingerprint, rivals: Sequence[Workflow]) -> float:
    """Similarity, value earned and frequency, with a bonus for the little-tried."""
    most = max(1.0, *(rival.gain for rival in rivals))
    value = workflow.trust + 0.1 * max(0.0, workflow.gain) / most
    frequency = workflow.successes / (workflow.successes + 3)
    novelty = 1 / math.sqrt(1 + workflow.successes + workflow.failures)
    return -0.15 * distance(workflow, damage) + 0.5 * value + 0.1 * frequency + 0.1 * novelty


def sentence(workflow: Workflow) -> str:
    uses = workflow.successes + workflow.failures
    return (
        f"{', '.join(workflow.steps) or 'leaving it alone'} held on {workflow.pattern or 'doubtful faults'} "
        f"in {workflow.successes} of {uses}, for {workflow.gain:+.1f} dB"
    )


def _used(workflow: Workflow, held: bool) -> Workflow:
    return replace(
        workflow,
        successes=workflow.successes + held,
        failures=workflow.failures + (not held),
        trust=round(workflow.trust + _RECENT * (held - workflow.trust), 3),
    )
