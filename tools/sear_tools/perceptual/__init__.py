"""Scorers with published weights: four of pyiqa's metrics, and HPSv2.

Their units make the preset `paper` twice 4KAgent's reward:
HPSv2 + mean(CLIP-IQA, MANIQA, MUSIQ / 100, 1 - NIQE / 10).
"""

from sear_tools.perceptual import hps, metrics
from sear_tools.perceptual.views import scorer

# Half a metric's whole range is worth one decibel. So beside the critic, which charges many decibels
# for real harm, each can settle a close call and none can overrule it.
_UNIT = 0.5

SCORERS = [
    scorer("hpsv2", hps.load, unit=_UNIT, sees_tone=True),
    scorer("clipiqa", metrics.clipiqa, unit=_UNIT, sees_tone=True),
    scorer("musiq", metrics.musiq, unit=100 * _UNIT, sees_tone=True),
    scorer("maniqa", metrics.maniqa, unit=_UNIT),
    scorer("pyiqa-niqe", metrics.niqe, unit=10 * _UNIT, higher_is_better=False),
]
