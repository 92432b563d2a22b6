"""Denoising by the noise that is there: no more comes out of texture than out of the calm places."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Call, Proxy
from sear.imaging import luma
from sear_tools.filters import box
from sear_tools.noise.cleaning import Removal

_CELL = 16
_BANDS = 12  # of the root of the brightness, on which noise depends
_SLACK = 1.25  # Noise itself is this uneven from place to place.
_STEEPEST = 2.2  # change in the log of the noise, from black to white


class Noise(NamedTuple):
    """ceilings: for each band of brightness, the most that may be removed, as a root mean square of luma.
    crops, removed: what it was measured on, which saves the search a second pass.
    """

    ceilings: Tensor
    crops: Tensor
    removed: Tensor


def measure(proxy: Proxy, remove: Removal, multiple: int, *, raw: bool = False) -> Noise:
    """`raw` noise has met no tone curve, so it may grow with the root of the brightness, as photons' does."""
    height, width = proxy.crops.shape[-2:]
    crops = F.pad(proxy.crops, (0, -width % multiple, 0, -height % multiple), mode="replicate")
    removed = remove(crops)
    plane = luma(crops)
    brightness, busyness, power = (
        F.avg_pool2d(part, _CELL, ceil_mode=True).flatten()
        for part in (plane, (plane - box(plane, 2)).square(), luma(removed).square())
    )
    # Clipping hides the noise, and what was drawn has none.
    telling = (brightness > 0.015) & (brightness < 0.85) & (busyness > 1e-8)
    bands, found = _band(brightness).round(), crops.new_full((_BANDS,), torch.inf)
    for band in range(_BANDS):
        cells = (telling & ((bands - band).abs() <= 1)).nonzero()[:, 0]
        if len(cells) >= 12:
            calmest = cells[busyness[cells].argsort()[: max(6, len(cells) // 4)]]
            found[band] = power[calmest].mean().sqrt()
    # A band may hold nothing but texture, so each is bounded by the others.
    places = torch.linspace(0, 1, _BANDS, device=crops.device)
    growth = (_STEEPEST * (places - places[:, None]).abs()).exp()
    if raw:  # A band's calmest cells then come from the darker band beside it.
        growth = growth.maximum(places[:, None] / (places - places[1]).clamp(min=0.1))
    bounds = found * growth
    return Noise((_SLACK * bounds.amin(1)).clamp(max=1), crops, removed)


def denoise(pixels: Tensor, call: Call, remove: Removal) -> Tensor:
    ceilings, crops, removed = call.fitted
    if not (pixels.shape == crops.shape and torch.equal(pixels, crops)):
        removed = remove(pixels)
    light = luma(removed)
    power, brightness = (box(F.avg_pool2d(part, 4), 1) for part in (light.square(), luma(pixels)))
    band = _band(brightness).clamp(max=_BANDS - 1.001)
    ceiling = ceilings[band.long()].lerp(ceilings[band.long() + 1], band.frac())
    excess = (1 - ceiling / (power + 1e-12).sqrt()).clamp(min=0)
    kept = light * F.interpolate(excess, scale_factor=4, mode="bilinear")
    return pixels - call.strength * (removed - kept)


def _band(brightness: Tensor) -> Tensor:
    return brightness.clamp(0, 1).sqrt() * (_BANDS - 1)
