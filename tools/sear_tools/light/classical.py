"""Tools for darkness and haze that need no network."""

import math
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from sear import Call, Proxy
from sear.imaging import luma, resize, sample
from sear_tools.declare import classical
from sear_tools.filters import guided_filter
from sear_tools.light.grading import cleared
from sear_tools.light.statistics import hsv_value

_MIDDLE = 0.5  # the mean value, as in HSV, of a well-exposed photo
_FULL_COLOUR = 1.6  # up to this gain in contrast


def _in_colours_of(gentler: Tensor, result: Tensor) -> Tensor:
    """A large gain turns a faint error of colour into a cast or blotches, so colour gets less of it."""
    return gentler + luma(result - gentler)


def _exponent(proxy: Proxy) -> float:
    mean = min(max(float(hsv_value(proxy.overview).mean()), 0.01), 0.9)
    return min(max(math.log(_MIDDLE) / math.log(mean), 0.4), 0.8)


def _gamma(pixels: Tensor, call: Call) -> Tensor:
    # The offset keeps the gain finite at black, where there is only noise.
    return pixels * ((hsv_value(pixels) + 0.01) / 1.01) ** (call.fitted**call.strength - 1)


def _illumination(proxy: Proxy) -> Tensor:
    value = hsv_value(resize(proxy.overview, 64, 64))
    return guided_filter(value, value, 10, 0.02).clamp(0.02, 1)


def _relight(pixels: Tensor, call: Call) -> Tensor:
    gain = sample(call.fitted, call.windows, pixels) ** (-0.55 * call.strength)
    gain = gain / (1 + (gain - 1) * hsv_value(pixels) ** 2)  # Rolls off towards white instead of clipping.
    return _in_colours_of(pixels * gain * (_FULL_COLOUR / gain).clamp(max=1) ** 0.6, pixels * gain)


def _air_and_density(proxy: Proxy) -> tuple[Tensor, Tensor]:
    """He, Sun and Tang (2009): in a clear photo, most patches hold something nearly black."""
    frame = resize(proxy.overview, 96, 96)
    darkest = -F.max_pool2d(-frame.amin(1, keepdim=True), 7, 1, 3)
    air = frame.flatten(2)[..., darkest.flatten().topk(48).indices].mean(2)[..., None, None]
    air = air.lerp(air.mean(), 0.5).clamp(min=0.3)
    transmission = guided_filter(luma(frame), 1 - 0.8 * darkest / air.mean(), 12, 0.02)
    return air, -transmission.clamp(0.25, 1).log()


def _dehaze(pixels: Tensor, call: Call) -> Tensor:
    air, density = call.fitted[0], call.strength * sample(call.fitted[1], call.windows, pixels)
    gentler = cleared(pixels, air, density - 0.7 * (density - math.log(_FULL_COLOUR)).clamp(min=0))
    return _in_colours_of(gentler, cleared(pixels, air, density))


_global = partial(classical, cost=0.1, reach=0, is_global=True)
TOOLS = [
    _global(
        name="gamma",
        task="dark",
        summary="a power curve that brings the mean towards middle grey",
        apply=_gamma,
        fit=_exponent,
    ),
    _global(
        name="relight",
        task="dark",
        summary="divides by a smooth illumination map, which lifts shadows and spares lamps",
        apply=_relight,
        fit=_illumination,
        version="2",
    ),
    _global(
        name="dark-channel",
        task="haze",
        summary="the dark channel prior with a guided filter",
        apply=_dehaze,
        fit=_air_and_density,
        strengths=(0.8,),
        version="3",
    ),
]
