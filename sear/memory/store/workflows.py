"""Workflows: distilled from episodes, tested by replays, and matched to a photo."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import CITED, Episode, Link, Workflow
from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.spelling import plain

# Three failures in a row take any trust below the mark.
_RECENT = 0.25
_TRUSTED = 0.5


def distilled(episode: Episode, rivals: Iterable[str] = ()) -> Workflow:
    """The episode's winner, as yet without a record."""
    axes = (*DEGRADATIONS, *episode.damage.beyond(DEGRADATIONS))
    return Workflow(
        **episode.stamps(episode.steps),
        faults=tuple(episode.damage.severities),
        links=tuple(map(Link, plain(episode.steps))),
        axes=axes,
        low=episode.damage.along(axes),
        high=episode.damage.along(axes),
        rivals=tuple(rivals),
    )


def credited(workflow: Workflow, episode: Episode, rewards: Sequence[float]) -> Workflow:
    """After its own steps won on an episode's photo, with these rewards."""
    cited = (*workflow.episodes, episode.name)
    links = (
        replace(link, reward=round(link.reward + (reward - link.reward) / (workflow.successes + 1), 3))
        for link, reward in zip(workflow.links, rewards, strict=True)
    )
    spans = _spans(workflow, episode.damage)
    return replace(
        used(workflow, True),
        links=tuple(links),
        axes=tuple(spans),
        low=tuple(map(min, spans.values())),
        high=tuple(map(max, spans.values())),
        episodes=cited[:1] + cited[1:][1 - CITED :],
    )


def is_trusted(workflow: Workflow) -> bool:
    return workflow.trust >= _TRUSTED


def distance(workflow: Workflow, damage: Fingerprint) -> float:
    """In severities, from the fingerprints that it is known to suit."""
    spans = _spans(workflow, damage).values()
    return math.hypot(*(max(low - value, value - high, 0) for low, high, value in spans))


def sentence(workflow: Workflow) -> str:
    uses = workflow.successes + workflow.failures
    return (
        f"{', '.join(workflow.steps) or 'leaving it alone'} held on {workflow.pattern or 'doubtful faults'} "
        f"in {workflow.successes} of {uses}, for {workflow.gain:+.1f} dB"
    )


def _spans(workflow: Workflow, damage: Fingerprint) -> dict[str, tuple[float, float, float]]:
    """For each degradation of either: the workflow's lowest and highest value, and the photo's."""
    known = dict(zip(workflow.axes, zip(workflow.low, workflow.high, strict=True), strict=True))
    axes = (*workflow.axes, *damage.beyond(workflow.axes))
    return {a: (*known.get(a, (0.0, 0.0)), value) for a, value in zip(axes, damage.along(axes), strict=True)}


def used(workflow: Workflow, held: bool) -> Workflow:
    return replace(
        workflow,
        successes=workflow.successes + held,
        failures=workflow.failures + (not held),
        trust=round(workflow.trust + _RECENT * (held - workflow.trust), 3),
    )
