"""Tools for haze. Each fits the colour of the air and a smooth map of its density on the overview."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from sear import Call, Proxy
from sear.imaging import luma, resize, sample
from sear_tools.declare import classical, learned
from sear_tools.filters import guided_filter
from sear_tools.light import casts, tone

_FULL_COLOUR = 0.7  # up to this density, where contrast doubles


class Haze(NamedTuple):
    air: Tensor
    density: Tensor
    veil: Tensor  # the blue that the first two do not account for


def _learned_fit(proxy: Proxy) -> Haze:
    reading = tone.read(proxy.overview)
    return _haze(proxy, reading.air, F.interpolate(reading.density, scale_factor=4, mode="bicubic"))


def _dark_channel_fit(proxy: Proxy) -> Haze:
    """He, Sun and Tang (2009): in a clear photo, most patches hold something nearly black."""
    frame = resize(proxy.overview, 96, 96)
    darkest = -F.max_pool2d(-frame.amin(1, keepdim=True), 7, 1, 3)
    air = frame.flatten(2)[..., darkest.flatten().topk(48).indices].mean(2)[..., None, None]
    air = air.lerp(air.mean(), 0.5).clamp(min=0.3)
    transmission = guided_filter(luma(frame), 1 - 0.8 * darkest / air.mean(), 12, 0.02)
    return _haze(proxy, air, -transmission.clamp(0.25, 1).log())


def _haze(proxy: Proxy, air: Tensor, density: Tensor) -> Haze:
    frame = resize(proxy.overview, *density.shape[-2:])
    return Haze(air, density, casts.blue_veil(_cleared(frame, air, density).clamp(0, 1)))


def _dehaze(pixels: Tensor, call: Call) -> Tensor:
    air, density, veil = call.fitted
    return casts.unveiled(_cleared(pixels, air, call.strength * sample(density, call.windows, pixels)), veil)


def _cleared(pixels: Tensor, air: Tensor, density: Tensor) -> Tensor:
    clear = tone.dehaze(pixels, air, density)
    # Thick haze magnifies any error in the air's colour into a cast, so there colour gets less of the gain.
    gentler = tone.dehaze(pixels, air, density - 0.7 * (density - _FULL_COLOUR).clamp(min=0))
    return gentler + luma(clear - gentler)


TOOLS = [
    learned(
        name="dehaze",
        task="haze",
        summary="a network estimates the air's colour and density",
        apply=_dehaze,
        fit=_learned_fit,
        strengths=(1, 0.75),
        cost=0.1,
        reach=0,
        is_global=True,
    ),
    classical(
        name="dark-channel",
        task="haze",
        summary="the dark channel prior with a guided filter",
        apply=_dehaze,
        fit=_dark_channel_fit,
        strengths=(0.8,),
        cost=0.1,
        reach=0,
        is_global=True,
    ),
]
