"""The change critic: the expected gain in decibels, for tone and for detail separately.

Summing two gains, instead of two errors, lets removed noise count in a photo whose exposure is
further off than its noise.
"""

import torch

from sear import Proxy, Scorer
from sear_tools.networks import critics, tone
from sear_tools.networks.store import fast_precision, load
from sear_tools.patches import judged_patches


def _splits(source: Proxy, candidate: Proxy) -> list[tuple[critics.Split, float]]:
    device, splits = source.crops.device, []
    if not torch.equal(source.overview, candidate.overview):
        features = critics.tone_features(load(tone.tone, device), source.overview, candidate.overview)
        splits.append((load(critics.tone_critic, device)(features), critics.TONE_FLOOR))
    if not torch.equal(candidate.plain, candidate.crops):
        before, after = (
            judged_patches(candidate, crops, critics.CELL) for crops in (candidate.plain, candidate.crops)
        )
        with fast_precision(device):
            splits.append(
                (load(critics.detail_critic, device)(before, after, len(after)), critics.DETAIL_FLOOR)
            )
    return splits


def _gain(source: Proxy, candidate: Proxy) -> float:
    return sum(float(split.gain(floor)) for split, floor in _splits(source, candidate))


def _share(source: Proxy, candidate: Proxy) -> float:
    return min((float(split.overall_share()) for split, _ in _splits(source, candidate)), default=1.0)


SCORER = Scorer(name="critic", score=_gain, share=_share)
