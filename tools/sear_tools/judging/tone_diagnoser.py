"""The network that says whether a frame is dark or hazy, and whether that may be on purpose.

It reads statistics of the overview, not its pixels, so it cannot learn a few hundred photos by heart.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma, resize
from sear_tools.light.tone import SIDE, TASKS, hsv_value, quantiles
from sear_tools.networks.store import load, once_each

MEMBERS = 4
STATISTICS = 344


class Verdict(NamedTuple):
    """Each is ... x TASKS."""

    present: Tensor  # the logit that the frame looks so
    unintended: Tensor  # the logit that no finished picture would
    level: Tensor


def statistics(overview: Tensor) -> Tensor:
    frame = resize(overview, SIDE, SIDE).cpu()  # MPS cannot pool into bands that do not divide the side.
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


class ToneDiagnoser(nn.Module):
    """Each member has been kept from another part of the photos."""

    def __init__(self) -> None:
        super().__init__()
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(STATISTICS, 96),
                nn.GELU(),
                nn.Dropout(0.15),
                nn.Linear(96, 64),
                nn.GELU(),
                nn.Linear(64, 3 * len(TASKS)),
            )
            for _ in range(MEMBERS)
        )

    def forward(self, features: Tensor) -> Verdict:
        """Of each member: MEMBERS x N x TASKS."""
        return Verdict(*torch.stack([member(features) for member in self.members]).chunk(3, 2))


def tone_diagnoser() -> ToneDiagnoser:
    return ToneDiagnoser()


@once_each
def verdict_on(overview: Tensor) -> Verdict:
    """The mean of the shipped network's members."""
    return Verdict(*(part.mean(0) for part in load(tone_diagnoser, overview.device)(statistics(overview))))
