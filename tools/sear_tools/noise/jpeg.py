"""Tools for JPEG artefacts."""

import io
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from sear import Call, Proxy
from sear_tools.declare import classical
from sear_tools.noise import cleaning

_QUALITIES = (10, 13, 16, 20, 25, 30, 40, 50, 60, 75)
_SHIFTS = ((0, 0), (1, 5), (2, 2), (3, 7), (4, 4), (5, 1), (6, 6), (7, 3))


def _recompress(pixels: Tensor, quality: int) -> Tensor:
    """All the pictures of a batch as one tall JPEG; their heights are whole numbers of blocks."""
    tall = (pixels * 255).round().byte().permute(0, 2, 3, 1).flatten(0, 1).cpu().numpy()
    buffer = io.BytesIO()
    Image.fromarray(tall).save(buffer, "JPEG", quality=quality)
    decoded = torch.from_numpy(np.array(Image.open(buffer))).unflatten(0, (len(pixels), -1))
    return decoded.permute(0, 3, 1, 2).to(pixels) / 255


def _quality(proxy: Proxy) -> int:
    """Compressing again changes unusually little at the quality that was used before."""
    crop = proxy.crops[:1]
    crop = F.pad(crop, (0, 0, 0, -crop.shape[-2] % 16), mode="replicate")
    errors = np.log(
        [float((_recompress(crop, q) - crop).square().mean()) + 1e-7 for q in (7, *_QUALITIES, 85)]
    )
    return _QUALITIES[int(np.argmax(errors[:-2] + errors[2:] - 2 * errors[1:-1]))]


def _average_shifts(pixels: Tensor, call: Call) -> Tensor:
    """Nosratinia's method (2001): compress again on shifted grids, and average."""
    height, width = pixels.shape[-2:]
    quality, total = min(95, max(2, round(call.fitted / call.strength))), torch.zeros_like(pixels)
    for down, across in _SHIFTS:
        shifted = F.pad(pixels, (across, 16 - across, down, 16 - down), mode="replicate")
        total += _recompress(shifted, quality)[..., down : down + height, across : across + width]
    return total / len(_SHIFTS)


def _network(pixels: Tensor, call: Call, remove: cleaning.Removal) -> Tensor:
    return pixels - call.strength * remove(pixels)


TOOLS = [
    cleaning.heavy_tool(
        name="dejpeg",
        task="jpeg",
        summary="a network for blocks and ringing",
        apply=partial(_network, remove=cleaning.heavy("jpeg")),
        version="3",
    ),
    cleaning.light_tool(
        name="dejpeg-light",
        task="jpeg",
        summary="the same for mild compression, in a quarter of the time",
        apply=partial(_network, remove=cleaning.light("jpeg")),
        version="2",
    ),
    classical(
        name="rejpeg",
        task="jpeg",
        summary="averages JPEG compressions on shifted grids",
        apply=_average_shifts,
        fit=_quality,
        strengths=(1, 0.6),
        multiple=16,
    ),
]
