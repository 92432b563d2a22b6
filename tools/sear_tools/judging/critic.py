"""The change critic: the expected gain in decibels, for tone and colour and for detail separately.

Summing two gains, instead of two errors, lets removed noise count in a photo whose exposure is
further off than its noise. It sees pixels alone, and is not told which tools made them.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from sear import Proxy, Scorer
from sear_tools.blur.kernels import blur_facts
from sear_tools.judging import critics, detail_critic, tone_critic
from sear_tools.judging.patches import judged_patches
from sear_tools.networks.store import fast_precision, load, once_each

# The look's share under `--prefer look`. The rest is fidelity, which keeps shapes where they were.
_BY_LOOK = 0.75
_OF_LOST_TONE, _OF_LOST_DETAIL = 0.3, 0.5
# On training scenes, the squared error changes by this many times as much as the perceptual distance.
LOOK_IN_DECIBELS = 2.3


class Estimate(NamedTuple):
    """Two gains in decibels, and the share of the change that was right."""

    fidelity: float = 0.0
    look: float = 0.0
    share: float = 1.0


def of_tone(source: Proxy, candidate: Proxy) -> Estimate:
    if torch.equal(source.overview, candidate.overview):
        return Estimate()
    gain, share = tone_critic.judged(source, candidate.overview)
    return Estimate(gain, gain, share)


def of_detail(source: Proxy, candidate: Proxy) -> Estimate:
    if torch.equal(candidate.plain, candidate.crops):
        return Estimate()
    before, after = (judged_patches(candidate, c, critics.CELL) for c in (candidate.plain, candidate.crops))
    scale, facts = _scale(source, candidate), _facts_by_scale(source.original)
    if scale not in facts:
        facts[scale] = blur_facts(source.original, scale)
    return of_patches(before, after, facts[scale])


def of_patches(before: Tensor, after: Tensor, facts: Tensor) -> Estimate:
    with fast_precision(after.device):
        split, look = load(detail_critic.detail_critic, after.device)(before, after, facts)
    fidelity = float(split.gain(detail_critic.FLOOR))
    return Estimate(fidelity, LOOK_IN_DECIBELS * float(look.gain()), float(split.overall_share()))


@once_each
def _facts_by_scale(crops: Tensor) -> dict[int, Tensor]:
    return {}


def _scale(source: Proxy, candidate: Proxy) -> int:
    return candidate.crops.shape[-1] // source.original.shape[-1]


def _fidelity(source: Proxy, candidate: Proxy) -> float:
    return of_tone(source, candidate).fidelity + of_detail(source, candidate).fidelity


def _look(source: Proxy, candidate: Proxy) -> float:
    """A photo has no one right tone, and a result may be far from its truth and still look better.

    So the size of a gain in tone, or of any loss, says little of real photos, and is levelled off.
    """
    # Among enlargers, fidelity favours the ones that keep the input's grit.
    by_look = 1.0 if _scale(source, candidate) > 1 else _BY_LOOK
    detail = of_detail(source, candidate)
    toned = math.asinh(of_tone(source, candidate).look)
    detailed = (1 - by_look) * detail.fidelity + by_look * detail.look
    return max(toned, _OF_LOST_TONE * math.asinh(toned)) + max(
        detailed, _OF_LOST_DETAIL * math.asinh(detailed)
    )


def _share(source: Proxy, candidate: Proxy) -> float:
    estimates = (part(source, candidate) for part in (of_tone, of_detail))
    return min((each.share for each in estimates if each != Estimate()), default=1.0)


SCORERS = [
    Scorer(
        name="critic",
        score=_fidelity,
        look=_look,
        share=_share,
        version="11",
    )
]
