"""From a photo to its diagnosis, and from that to an agenda which the settings allow."""

import functools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sear.imaging.proxy import Proxy
from sear.planning.agenda import Agenda, is_poor
from sear.planning.budget import affordable
from sear.plugins.assessors import Diagnoser
from sear.plugins.detection import findings_of, quality_of
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.plugins.registry import Registry, degradations, enlarges
from sear.plugins.tool import Tool
from sear.settings import Settings


def expecting(proxy: Proxy, settings: Settings) -> Proxy:
    """With the degradations that the user has said are likely."""
    on_prints = (
        name for name, kind in degradations().items() if kind.on_prints and settings.expect == "prints"
    )
    expected = frozenset([*on_prints, *(settings.only or ()), *settings.assume]) & _allowed(settings)
    return replace(proxy, expected=expected)


def diagnosed(diagnoser: Diagnoser, proxy: Proxy, scale: int, settings: Settings) -> Diagnosis:
    proxy = expecting(proxy, settings)
    findings, expected = findings_of(diagnoser, proxy, scale), proxy.expected
    for name in (name for name in settings.assume if not enlarges(name)):
        findings[name] = Finding(1.0, max(1.0, findings.get(name, Finding()).level))
    mistaken = _mistaken({name: findings[name] for name in _allowed(settings) & findings.keys()}, expected)
    findings |= dict.fromkeys(mistaken - set(settings.assume), Finding())
    return Diagnosis(findings, quality_of(diagnoser, proxy))


def diagnosed_again(diagnoser: Diagnoser, treated: Proxy, scale: int) -> Diagnosis:
    """Of what some steps have left, seen as a photo of its own."""
    return Diagnosis(findings_of(diagnoser, treated.afresh(), scale))


def _mistaken(findings: Mapping[str, Finding], expected: Collection[str]) -> set[str]:
    """Of two look-alikes, once either is named: the less likely, unless it alone is expected."""

    def standing(name: str) -> tuple[bool, float, str]:
        return name in expected and findings[name].severity > 0, findings[name].probability, name

    pairs = (
        (name, other) for name in findings for other in degradations()[name].resembles if other in findings
    )
    return {min(pair, key=standing) for pair in pairs if any(findings[name].severity for name in pair)}


def _allowed(settings: Settings) -> set[str]:
    return set(settings.only or degradations()) - set(settings.skip)


def named(diagnosis: Diagnosis, settings: Settings) -> tuple[str, ...]:
    """The degradations that were found, and that the settings allow to be treated."""
    allowed = _allowed(settings)
    return tuple(name for name in degradations() if name in allowed and diagnosis[name].severity)


@functools.cache
def global_tasks() -> frozenset[str]:
    """The degradations that an installed tool treats by changing tone or colour."""
    return frozenset(tool.task for tool in Registry(Tool) if tool.is_global and tool.scale == 1)


def agenda_for(
    source: Proxy,
    diagnosis: Diagnosis,
    tools: Iterable[Tool],
    scale: int,
    settings: Settings,
    notes: list[str],
) -> Agenda:
    """A suspicion alone is no reason to work on a good photo. Tools that are left out get a note."""
    if not (named(diagnosis, settings) or is_poor(diagnosis)):
        return Agenda(())
    allowed = _allowed(settings)
    wanted = [tool for tool in tools if tool.task in allowed and tool.scale in (1, scale)]
    usable, left_out = affordable(wanted, diagnosis, settings.effort, source.megapixels, source.crops.device)
    notes += left_out
    return Agenda.of(diagnosis, usable, scale)
