"""Tools for noise."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from sear import Call, Proxy
from sear_tools.declare import classical
from sear_tools.filters import pad
from sear_tools.noise import cleaning, grain

_OPPONENT = torch.tensor([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / torch.tensor([[3], [2], [6]]).sqrt()
_LEVELS = 4
# What white noise of unit deviation leaves in each band of the transform below.
_BAND_NOISE = (0.80, 0.273, 0.12, 0.058)


def _bands(pixels: Tensor) -> tuple[list[Tensor], Tensor]:
    """An undecimated wavelet transform in opponent colours: detail bands, and the smooth rest."""
    smooth, bands = torch.einsum("oc,nchw->nohw", _OPPONENT.to(pixels), pixels).contiguous(), []
    for level in range(_LEVELS):
        gap, wide = 2**level, pad(smooth, 2**level)
        rows = wide[..., : -2 * gap, :] + 2 * wide[..., gap:-gap, :] + wide[..., 2 * gap :, :]
        coarser = (rows[..., : -2 * gap] + 2 * rows[..., gap:-gap] + rows[..., 2 * gap :]) / 16
        bands.append(smooth - coarser)
        smooth = coarser
    return bands, smooth


def noise_level(proxy: Proxy) -> Tensor:
    finest = _bands(proxy.crops[..., :96, :96])[0][0].transpose(0, 1).flatten(1)
    return (finest.abs().median(1).values / 0.6745 / _BAND_NOISE[0])[:, None, None]


def _shrink(pixels: Tensor, call: Call) -> Tensor:
    bands, total = _bands(pixels)
    for band, gain in zip(bands, _BAND_NOISE, strict=True):
        threshold = 2.2 * call.strength * gain * call.fitted
        total += band * (1 - threshold**2 / (band.square() + 1e-12)).clamp_(min=0)
    return torch.einsum("oc,nohw->nchw", _OPPONENT.to(pixels), total)


def _through(remove: cleaning.Removal, multiple: int, *, raw: bool = False) -> dict[str, Any]:
    fit = partial(grain.measure, remove=remove, multiple=multiple, raw=raw)
    return {"task": "noise", "apply": partial(grain.denoise, remove=remove), "fit": fit, "multiple": multiple}


TOOLS = [
    cleaning.heavy_tool(
        name="denoise",
        summary="a network for fine, strong noise, compressed or not",
        version="4",
        **_through(cleaning.fine, 8, raw=True),
    ),
    cleaning.heavy_tool(
        name="degrain",
        summary="a network for the blotchy grain that a camera leaves, and its compression",
        covers=("jpeg",),
        version="4",
        **_through(cleaning.heavy("grain"), 8),
    ),
    cleaning.light_tool(
        name="degrain-light",
        summary="the same in a quarter of the time, and a little less well",
        covers=("jpeg",),
        version="2",
        **_through(cleaning.light("grain"), 16),
    ),
    classical(
        name="wavelet",
        task="noise",
        summary="wavelet shrinkage",
        apply=_shrink,
        fit=noise_level,
        strengths=(0.6,),  # At 1 it smears rain and leaves a glow around edges, and the critic likes that.
    ),
]
