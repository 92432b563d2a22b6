"""Options that keep losing become rules, which prune the search until they are due for another test."""

from collections.abc import Iterator
from dataclasses import replace

from sear.memory.store.contrasts import Contrast, shortfalls
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import CITED, ORDER, Episode, Pitfall

LOSS = 0.25
_REPEATED = 3


def outcomes(episode: Episode, found: list[Contrast]) -> Iterator[tuple[Pitfall, float]]:
    """A blank record for each option that the episode tested, and how far that fell short."""
    severities = episode.damage.severities

    def blank(fault: str, option: str, early: bool) -> Pitfall:
        stamps, severity = episode.stamps([] if early else [option]), severities.get(fault, 0)
        return Pitfall(**stamps, fault=fault, severity=severity, option=option, early=early)

    for (task, option), behind in shortfalls(found).items():
        if option:  # Leaving a fault alone is never ruled out.
            yield blank(task, option, False), behind
    for contrast in found:
        if contrast.subject == ORDER:
            for first, second in (contrast.options, contrast.options[::-1]):
                yield blank(second, first, True), -contrast.lead(first)


def tested(pitfall: Pitfall, episode: Episode, behind: float) -> Pitfall:
    present = tuple(fault for fault in episode.damage.severities if fault != pitfall.fault)
    if behind >= LOSS:
        return replace(
            pitfall,
            company=tuple(f for f in pitfall.company if f in present) if pitfall.losses else present,
            losses=pitfall.losses + 1,
            streak=pitfall.streak + 1,
            cost=round(pitfall.cost + (behind - pitfall.cost) / (pitfall.losses + 1), 3),
            untested=0,
            episodes=(*pitfall.episodes, episode.name)[-CITED:],
        )
    if not applies(pitfall, episode.damage):
        return pitfall
    won = behind <= 0
    return replace(pitfall, wins=pitfall.wins + won, streak=0 if won else pitfall.streak, untested=0)


def is_rule(pitfall: Pitfall) -> bool:
    return pitfall.streak >= _REPEATED and pitfall.losses >= _REPEATED * pitfall.wins


def is_due(pitfall: Pitfall) -> bool:
    """Each loss in a row doubles the wait, from 8 searches to 64."""
    return pitfall.untested >= 2 ** min(pitfall.streak, 6)


def applies(pitfall: Pitfall, damage: Fingerprint) -> bool:
    severities = damage.severities
    return severities.get(pitfall.fault, 0) == pitfall.severity and set(pitfall.company) <= severities.keys()


def sentence(pitfall: Pitfall) -> str:
    what = f"treating {pitfall.option} before {pitfall.fault}" if pitfall.early else pitfall.option
    where = f"{pitfall.fault} {pitfall.severity}" if pitfall.severity else f"doubtful {pitfall.fault}"
    others = [fault for fault in pitfall.company if fault != pitfall.option]
    return (
        f"{what} loses at {where}{' with ' if others else ''}{' and '.join(others)}: "
        f"in {pitfall.losses} of {pitfall.losses + pitfall.wins}, by {pitfall.cost:.1f} dB"
    )
