"""The reward for curing a degradation that the scorers were never trained on."""

import math

from sear.errors import PhotoError
from sear.imaging.proxy import Proxy
from sear.plugins.degradation import Degradation
from sear.plugins.detection import blamed_on, detected
from sear.reward.thresholds import RELIEF


def relief(kind: Degradation, before: Proxy, after: Proxy) -> float:
    """In decibels: by the degradation's own judge, or by how much less of it its detector finds."""
    if kind.judge:
        with blamed_on(f"the judge of {kind.name}"):
            gain = float(kind.judge(before, after))
        if not math.isfinite(gain):
            raise PhotoError(f"the judge of {kind.name} returned {gain}")
        return gain
    had, has = (
        finding.probability * max(1, finding.level)
        for finding in (detected(kind, p) for p in (before, after))
    )
    # A detector is as pleased with a wiped picture, so of two equal cures the smaller change wins.
    return RELIEF * (had - has) * (1 - float((after.crops - before.crops).square().mean().sqrt()))
