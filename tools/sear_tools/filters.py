"""Small image filters that several tools use."""

import torch
import torch.nn.functional as F
from torch import Tensor


def pad(pixels: Tensor, width: int) -> Tensor:
    return F.pad(pixels, (width,) * 4, mode="replicate")


def box(pixels: Tensor, radius: int) -> Tensor:
    side = 2 * radius + 1
    return F.avg_pool2d(F.avg_pool2d(pad(pixels, radius), (side, 1), 1), (1, side), 1)


def guided_filter(guide: Tensor, signal: Tensor, radius: int, epsilon: float) -> Tensor:
    """`signal`, smoothed except across the edges of `guide` (He, Sun and Tang, 2010)."""
    g, s, gg, gs = box(torch.cat([guide, signal, guide * guide, guide * signal], 1), radius).split(1, 1)
    slope = (gs - g * s) / (gg - g * g + epsilon)
    return box(slope, radius) * guide + box(s - slope * g, radius)
