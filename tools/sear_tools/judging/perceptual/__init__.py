"""Scorers with published weights: four of pyiqa's metrics, and HPSv2.

Their units make the preset `paper` twice 4KAgent's reward:
HPSv2 + mean(CLIP-IQA, MANIQA, MUSIQ / 100, 1 - NIQE / 10).
"""

from sear_tools.judging.perceptual import hps, metrics
from sear_tools.judging.perceptual.views import scorer

# Half a metric's whole range is worth one decibel. So beside the critic, which charges many decibels
# for real harm, each can settle a close call and none can overrule it.
_UNIT = 0.5

# Costs are for a candidate's four crops, counted as a model's are. NIQE has no network, so its is a guess.
SCORERS = [
    scorer("hpsv2", hps.load, unit=_UNIT, cost=7.5, sees_tone=True),
    scorer("clipiqa", metrics.clipiqa, unit=_UNIT, cost=0.2, sees_tone=True),
    scorer("musiq", metrics.musiq, unit=100 * _UNIT, cost=1.0, sees_tone=True),
    scorer("maniqa", metrics.maniqa, unit=_UNIT, cost=8.7),
    scorer("pyiqa-niqe", metrics.niqe, unit=10 * _UNIT, cost=0.1, higher_is_better=False),
]
