"""From a photo to its diagnosis, and from that to an agenda which the settings allow."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sear.execution.evaluator import Evaluator
from sear.imaging.proxy import Proxy
from sear.planning.agenda import Agenda
from sear.planning.budget import affordable
from sear.plugins.assessors import Diagnoser
from sear.plugins.detection import findings_of
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.plugins.registry import degradations
from sear.plugins.tool import Tool
from sear.settings import Settings


def diagnosed(diagnoser: Diagnoser, proxy: Proxy, scale: int, settings: Settings) -> Diagnosis:
    on_prints = (
        name for name, kind in degradations().items() if kind.on_prints and settings.expect == "prints"
    )
    expected = frozenset([*on_prints, *(settings.only or ()), *settings.assume]) & _allowed(settings)
    findings = findings_of(diagnoser, replace(proxy, expected=expected), scale)
    for name in set(settings.assume) - {"low_resolution"}:
        findings[name] = Finding(1.0, max(1.0, findings.get(name, Finding()).level))
    mistaken = _mistaken({name: findings[name] for name in _allowed(settings) & findings.keys()}, expected)
    return Diagnosis(findings | dict.fromkeys(mistaken - set(settings.assume), Finding()))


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


def agenda_for(
    evaluator: Evaluator, diagnosis: Diagnosis, tools: Iterable[Tool], scale: int, settings: Settings
) -> Agenda:
    """Empty unless a degradation is named: a doubtful one alone is no reason to rewrite a photo."""
    allowed = _allowed(settings)
    if not any(diagnosis[name].severity for name in allowed):
        return Agenda(())
    wanted = [tool for tool in tools if tool.task in allowed and tool.scale in (1, scale)]
    device = evaluator.source.crops.device
    usable, notes = affordable(wanted, diagnosis, settings.effort, evaluator.megapixels, device)
    for note in notes:
        evaluator.note(note)
    return Agenda.of(diagnosis, usable, scale)
