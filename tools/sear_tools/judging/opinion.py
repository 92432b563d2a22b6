"""How people would rate a picture, from 0 to 100, and the chance that they would rate a change as a harm.

Each is a linear function of what the backbone and the critic see.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear import Proxy, Scorer
from sear.imaging import luma, resize
from sear_tools.filters import box
from sear_tools.judging import backbone, critic
from sear_tools.judging.remembering import remembered
from sear_tools.judging.symptoms import VIEWED, close_up
from sear_tools.networks.store import load

_SIGNS = 11
_SIDE, _EMPTY = 96, 0.003  # of the frame as `_stretch` sees it, and the contrast of an empty place in it
# Squared error and people often disagree, so the opinion counts for less where fidelity is wanted.
_POINTS_A_DECIBEL, _BY_LOOK = 24.0, 8.0


class Opinion(nn.Module):
    """quality: of a photo as it is seen on a screen. liking: of a proxy, close up and from afar.

    Only `liking` has met tools' results, so only it dislikes ringing, grit and plastic.
    """

    def __init__(self) -> None:
        super().__init__()
        self.quality = nn.Linear(backbone.FEATURES, 1)
        self.liking = nn.Linear(2 * backbone.LOCAL_FEATURES, 1)
        self.harm = nn.Linear(_SIGNS, 1)


def opinion() -> Opinion:
    return Opinion()


def as_viewed(proxy: Proxy) -> Tensor:
    return backbone.described(proxy.view(VIEWED**2))


def near_and_far(proxy: Proxy) -> Tensor:
    return torch.cat([close_up(proxy), backbone.described(proxy.overview)[:, : backbone.LOCAL_FEATURES]], 1)


@remembered
def quality(proxy: Proxy) -> float:
    return float(load(opinion, proxy.crops.device).quality(as_viewed(proxy)).clamp(0, 100))


def _liking(source: Proxy, candidate: Proxy) -> float:
    return float(load(opinion, candidate.crops.device).liking(near_and_far(candidate)))


def signs_of_harm(gains: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """N rows, from those of `gains_of`, and the liking before and after."""
    tone, fidelity, look, stretch = gains.unbind(1)
    toned, detailed, poor = (tone != 0).float(), (fidelity != 0).float(), (60 - before).clamp(-20, 30) / 20
    lead = ((after - before) / 4).asinh()
    own = [tone.asinh(), fidelity.asinh(), look.asinh(), (tone + look).asinh(), lead]
    return torch.stack([*own, lead * toned, toned, detailed, poor * toned, poor * detailed, stretch], 1)


def _stretch(before: Tensor, after: Tensor) -> float:
    """How much contrast has grown in the empty places of a frame. It shows only bands and blotches there."""
    planes = (luma(resize(frame, _SIDE, _SIDE)) for frame in (before, after))
    had, has = (F.avg_pool2d((plane - box(plane, 1)).abs(), 4) for plane in planes)
    growth = ((has + _EMPTY / 10) / (had + _EMPTY / 10)).log().relu()
    return float((10 * ((-had / _EMPTY).exp() * growth).mean()).asinh())


def gains_of(source: Proxy, candidate: Proxy) -> Tensor:
    """One row: the critic's gains for tone, fidelity and look, and that in the contrast of empty places."""
    tone, detail = critic.of_tone(source, candidate), critic.of_detail(source, candidate)
    stretch = _stretch(source.overview, candidate.overview)
    return candidate.crops.new_tensor([[tone.fidelity, detail.fidelity, detail.look, stretch]])


def _harm(source: Proxy, candidate: Proxy) -> float:
    network = load(opinion, candidate.crops.device)
    before, after = (network.liking(near_and_far(proxy))[:, 0] for proxy in (source, candidate))
    return float(network.harm(signs_of_harm(gains_of(source, candidate), before, after)).sigmoid())


SCORERS = [
    Scorer(
        name="opinion",
        score=_liking,
        look=lambda source, candidate: _BY_LOOK * _liking(source, candidate),
        harm=_harm,
        unit=_POINTS_A_DECIBEL,
        version="4",
    )
]
