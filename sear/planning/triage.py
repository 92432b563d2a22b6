"""From a photo to its diagnosis, and from that to an agenda which the settings allow."""

from collections.abc import Collection, Iterable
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


def diagnosed(diagnoser: Diagnoser, proxy: Proxy, scale: int, assumed: Collection[str] = ()) -> Diagnosis:
    findings = findings_of(diagnoser, proxy, scale)
    for name in set(assumed) - {"low_resolution"}:
        findings[name] = Finding(1.0, max(1.0, findings.get(name, Finding()).level))
    return Diagnosis(findings)


def diagnosed_again(diagnoser: Diagnoser, treated: Proxy, scale: int) -> Diagnosis:
    """Of what some steps have left, seen as a photo of its own."""
    return diagnosed(diagnoser, replace(treated, plain=treated.crops), scale)


def agenda_for(
    evaluator: Evaluator, diagnosis: Diagnosis, tools: Iterable[Tool], scale: int, settings: Settings
) -> Agenda:
    """Empty unless a degradation is named: a doubtful one alone is no reason to rewrite a photo."""
    allowed = set(settings.only or degradations()) - set(settings.skip)
    if not any(diagnosis[name].severity for name in allowed):
        return Agenda(())
    wanted = [tool for tool in tools if tool.task in allowed and tool.scale in (1, scale)]
    device = evaluator.source.crops.device
    usable, notes = affordable(wanted, diagnosis, settings.effort, evaluator.megapixels, device)
    for note in notes:
        evaluator.note(note)
    return Agenda.of(diagnosis, usable, scale)
