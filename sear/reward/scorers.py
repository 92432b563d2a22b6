"""Which scorers the settings call for."""

from dataclasses import replace

from sear.plugins.assessors import Scorer
from sear.plugins.registry import Registry, ready_scorers
from sear.reward.hybrid import Weighted
from sear.reward.thresholds import JURY_COST
from sear.settings import Settings
from sear.settings.values import PRESETS

_JURY_WEIGHT = 0.25  # times their weights in the paper, so that together they have half the critic's


def scorers_for(settings: Settings, known: Registry[Scorer] | None = None) -> Weighted:
    """Those of the search's reward, each loaded."""
    return [(_aimed(scorer, settings), weight) for scorer, weight in ready_scorers(settings.scorers, known)]


def jury_for(settings: Settings, known: Registry[Scorer], notes: list[str]) -> Weighted:
    """The installed scorers that join in on the finalists. Those that the effort leaves out get a note.

    They measure the look, so they have no say where fidelity is wanted, or the user has chosen the scorers.
    """
    if settings.prefer != "look" or settings.scorers != Settings().scorers or settings.planner == "fixed":
        return []
    offered = [s for s in known if s.name not in settings.scorers and s.installed and s.installed()]
    weights, work = {}, 0.0
    for scorer in sorted(offered, key=lambda scorer: scorer.cost):
        if (work := work + scorer.cost) <= JURY_COST[settings.effort]:
            weights[scorer.name] = _JURY_WEIGHT * PRESETS["paper"].get(scorer.name, 0.25)
        else:
            notes.append(
                f"the scorer {scorer.name} was left out: it costs too much for the effort {settings.effort}"
            )
    return ready_scorers(weights, known)


def _aimed(scorer: Scorer, settings: Settings) -> Scorer:
    if scorer.look and settings.prefer == "look":
        return replace(scorer, score=scorer.look, version=f"{scorer.version}-look")
    return scorer
