"""The network that reads a whole frame's light: what is wrong with it, and which correction undoes that."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma, resize, sample
from sear_tools.light.grading import CORRECTIONS, NUMBERS
from sear_tools.light.statistics import QUANTILES, hsv_value, quantiles
from sear_tools.networks.store import load, once_each

SIDE = 64
SUMMARY = 160
TASKS = tuple(CORRECTIONS)
_BANDS = 5
_STATISTICS = (2 * 6 + 3) * len(QUANTILES) + 4 * _BANDS + 9 + 4 + 3 * 4


class Reading(NamedTuple):
    """But for the summary, each is N x TASKS x ..., and holds for a frame that has that degradation."""

    summary: Tensor
    logits: Tensor
    levels: Tensor
    log_errors: Tensor  # of the mean square by which the correction is expected to miss
    numbers: Tensor
    planes: Tensor


class LightNet(nn.Module):
    """Its view of each place is narrow, so that it learns the colours of things and not whole photos."""

    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Sequential(
            nn.Conv2d(11, 32, 2, stride=2), nn.GELU(), nn.Conv2d(32, 48, 2, stride=2), nn.GELU()
        )
        self.cells = nn.Conv2d(3, 48, 3, padding=1, padding_mode="replicate")
        self.context, self.votes = nn.Linear(_STATISTICS, 48), nn.Conv2d(48, 48, 1)
        self.tally = nn.Conv2d(48, 64 + 4, 1)
        self.body = nn.Sequential(
            nn.Linear(64 + _STATISTICS, 320), nn.GELU(), nn.Dropout(0.1), nn.Linear(320, SUMMARY), nn.GELU()
        )
        self.head = nn.Linear(SUMMARY, len(TASKS) * (3 + NUMBERS))
        self.told = nn.Linear(SUMMARY, 48)
        self.wide = nn.Sequential(
            nn.Conv2d(48, 32, 3, padding=1), nn.GELU(), nn.Conv2d(32, 48, 3, padding=2, dilation=2)
        )
        self.map_head = nn.Conv2d(48, 3 * len(TASKS), 1)
        for head in (self.head, self.map_head):
            head.weight.data *= 0.1

    def forward(self, frame: Tensor) -> Reading:
        (planes, of_pixels), (cells, of_cells) = _described(frame), _in_cells(frame)
        statistics = torch.cat([of_pixels, of_cells], 1)
        if self.training:  # Or it knows each photo again by them.
            statistics = statistics + 0.04 * torch.randn_like(statistics)
        places = self.places(planes.contiguous(memory_format=torch.channels_last))
        places = F.gelu(self.votes(places) + self.cells(cells) + self.context(statistics)[..., None, None])
        votes, weights = self.tally(places).flatten(2).split([64, 4], 1)
        pooled = (votes.unflatten(1, (4, -1)) * weights.softmax(2)[:, :, None]).sum(3).flatten(1)
        summary = self.body(torch.cat([pooled, statistics], 1))
        rows = self.head(summary).unflatten(1, (len(TASKS), -1))
        wide = self.wide(F.gelu(F.avg_pool2d(places, 2) + self.told(summary)[..., None, None]))
        maps = self.map_head(F.gelu(F.interpolate(wide, scale_factor=2) + places))
        maps = F.avg_pool2d(maps, 3, 1, 1, count_include_pad=False).unflatten(1, (len(TASKS), 3))
        return Reading(summary, 2 * rows[..., 0], rows[..., 1] + 2, rows[..., 2] - 5.5, rows[..., 3:], maps)


def _described(frame: Tensor) -> tuple[Tensor, Tensor]:
    """Planes that look alike at any exposure, and the statistics of the whole."""
    value, floor, light = hsv_value(frame), -hsv_value(-frame), luma(frame)
    spread = quantiles(torch.cat([frame, value, floor, (value - floor) / (value + 0.02)], 1))
    ends = spread.unflatten(1, (6, -1))[..., None, None]
    low, high = ends[:, :3, 1], ends[:, :3, -2]
    stretched = ((frame - low) / (high - low + 0.03)).clamp(0, 1)
    shade, logs = luma(stretched), (frame + 0.002 + 0.03 * ends[:, 3:4, -2]).log()
    hues = torch.cat([2.5 * (logs[:, ::2] - logs[:, 1:2]), 8 * (stretched - shade)[:, ::2]], 1)
    clipped = (torch.cat([value, floor, 1 - value, 1 - floor], 1) * 50 - 49).relu()
    height = torch.linspace(-1, 1, SIDE, device=frame.device)[:, None].expand_as(light)
    planes = torch.cat([4 * light - 2, 4 * shade - 2, hues, 2 * clipped, height], 1)
    bands = torch.arange(_BANDS, device=frame.device)[:, None]
    bands = (1 - (shade.flatten(2) * (_BANDS - 1) - bands).abs()).relu()
    statistics = [
        4 * spread - 2,
        (spread + 0.01).log() + 1.2,
        (hues.flatten(2) @ bands.mT / (bands.sum(2)[:, None] + 4)).flatten(1),
        (F.adaptive_avg_pool2d(light.cpu(), 3).flatten(1).to(light) + 0.03).log() + 1,
        4 * clipped.mean((2, 3)).sqrt(),
    ]
    return planes, torch.cat(statistics, 1)


def _in_cells(frame: Tensor) -> tuple[Tensor, Tensor]:
    """The darkest colour of each small cell, its brightest, and their difference, which a veil narrows."""
    low, high = -F.max_pool2d(hsv_value(-frame), 4), F.max_pool2d(hsv_value(frame), 4)
    cells = torch.cat([low, high, high - low], 1)
    by_height = cells.unflatten(2, (4, -1)).mean((3, 4)).flatten(1)
    return 4 * cells - 2, 4 * torch.cat([quantiles(cells), by_height], 1) - 2


def light() -> LightNet:
    return LightNet()


@once_each
def read(overview: Tensor) -> Reading:
    """The shipped network's reading, of small spots: pixels are noisy, and wide means hide the extremes."""
    spots = resize(overview, 2 * SIDE, 2 * SIDE)[..., ::2, ::2]
    return load(light, overview.device)(spots.contiguous())


def corrected(task: str, pixels: Tensor, reading: Reading, windows: Tensor) -> Tensor:
    """`pixels` lie in those `windows` of the frame that was read."""
    index = TASKS.index(task)
    planes = F.interpolate(reading.planes[:, index], scale_factor=4, mode="bicubic")
    return CORRECTIONS[task](pixels, reading.numbers[:, index], sample(planes, windows, pixels))
