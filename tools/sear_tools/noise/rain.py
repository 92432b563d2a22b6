"""Tools for rain."""

import math

import torch
from torch import Tensor

from sear import Call, Proxy
from sear.imaging import luma
from sear_tools.declare import classical, learned
from sear_tools.filters import pad
from sear_tools.networks import unet

_HALF_LENGTH = 6


def _ridges(pixels: Tensor) -> Tensor:
    """How much brighter each pixel is than both sides, three pixels away."""
    plane = luma(pixels)
    wide = pad(plane, 3)[..., 3:-3, :]
    return (plane - wide[..., :-6].maximum(wide[..., 6:])).clamp(min=0)


def _along(plane: Tensor, tilt: float) -> Tensor:
    """The mean over a short line at `tilt` from the vertical."""
    wide, (height, width) = pad(plane, _HALF_LENGTH), plane.shape[-2:]
    tops = range(2 * _HALF_LENGTH + 1)
    lefts = (_HALF_LENGTH + round((top - _HALF_LENGTH) * math.tan(tilt)) for top in tops)
    return torch.stack(
        [wide[..., y : y + height, x : x + width] for y, x in zip(tops, lefts, strict=True)]
    ).mean(0)


def _tilt(proxy: Proxy) -> float:
    ridges = _ridges(proxy.crops[..., :96, :96])
    return max(
        (math.radians(degrees) for degrees in range(-36, 37, 6)),
        key=lambda t: float(_along(ridges, t).square().mean()),
    )


def _remove_streaks(pixels: Tensor, call: Call) -> Tensor:
    ridges = _ridges(pixels)
    return pixels - call.strength * ridges.minimum(1.5 * (_along(ridges, call.fitted) - 0.01).clamp(min=0))


TOOLS = [
    learned(
        name="derain",
        task="rain",
        summary="a network for streaks of many widths",
        apply=unet.as_tool(unet.derainer, 0),
        multiple=8,
        reach=48,
        version="4",
    ),
    classical(
        name="streaks",
        task="rain",
        summary="subtracts thin bright ridges that share one direction",
        apply=_remove_streaks,
        fit=_tilt,
        strengths=(1, 0.6),
        reach=16,
    ),
]
