"""How a frame's tones are spread. Unlike its pixels, these numbers hardly tell one photo from another."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging import luma, resize

QUANTILES = (0.0005, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.997, 0.9995)
STATISTICS = 344
_SIDE = 128


def hsv_value(pixels: Tensor) -> Tensor:
    return pixels[:, :1].maximum(pixels[:, 1:2]).maximum(pixels[:, 2:])


def quantiles(planes: Tensor) -> Tensor:
    """Of N x C x H x W planes in 0..1, through histograms, which is far quicker than sorting."""
    bins = (planes.flatten(2).clamp(0, 1) * 511).long()
    counts = planes.new_zeros(*bins.shape[:2], 512).scatter_add_(
        2, bins, planes.new_ones(1).expand(bins.shape)
    )
    wanted = planes.new_tensor(QUANTILES).expand(*bins.shape[:2], -1) * bins.shape[2]
    return torch.searchsorted(counts.cumsum(2), wanted.contiguous()).flatten(1) / 511


def statistics(overview: Tensor) -> Tensor:
    frame = resize(overview, _SIDE, _SIDE).cpu()  # MPS cannot pool into bands that do not divide the side.
    value, floor, light = hsv_value(frame), frame.amin(1, keepdim=True), luma(frame)
    saturation = (value - floor) / (value + 0.02)
    high, low, mean = F.max_pool2d(light, 4), -F.max_pool2d(-light, 4), F.avg_pool2d(light, 4)
    contrast, veil = high - low, -F.max_pool2d(-floor, 4)
    spread = [
        quantiles(torch.cat([value, floor, saturation], 1)),
        quantiles(torch.cat([mean, contrast, veil, contrast / (high + 0.02)], 1)),
    ]
    # How much there is to see at each brightness, and where in the frame the light and the detail lie.
    cells = torch.cat([mean, contrast, veil, F.avg_pool2d(saturation, 4)], 1)
    bands = F.one_hot((mean.sqrt() * 7.99).long().flatten(1), 8).to(frame)
    by_band = cells.flatten(2)[:, 1::2] @ bands / (bands.sum(1, keepdim=True) + 2)
    rows, middle = F.adaptive_avg_pool2d(cells, (5, 1)), cells[..., 8:24, 8:24].mean((2, 3))
    darkest = -F.adaptive_max_pool2d(-veil, (5, 1))
    brightest = F.adaptive_max_pool2d(high, (5, 1))
    colours = F.adaptive_avg_pool2d(frame, (3, 1))
    parts = [*spread, bands.mean(1), by_band, rows, middle, darkest, brightest, colours]
    shares = torch.cat([part.flatten(1) for part in parts], 1)
    return torch.cat([4 * shares - 1.5, (shares + 0.004).log() / 1.5 + 1.3], 1).to(overview.device)
