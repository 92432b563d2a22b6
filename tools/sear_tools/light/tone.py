"""The network that reads a whole frame: is it dark or hazy, and which correction undoes that?"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import resize
from sear_tools.networks.store import load, once_each

SIDE = 128
SUMMARY = 128
TASKS = ("haze", "dark")
_QUANTILES = (0.0005, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.997, 0.9995)
_KNOTS = (0, 0.012, 0.03, 0.055, 0.09, 0.135, 0.19, 0.26, 0.34, 0.43, 0.53, 0.64, 0.76, 0.88, 1.0)
_STATISTICS = 2 * 6 * len(_QUANTILES) + 6 + 4


class Reading(NamedTuple):
    summary: Tensor  # N x SUMMARY
    logits: Tensor  # N x TASKS
    levels: Tensor  # N x TASKS
    curve: Tensor  # for `brighten`
    air: Tensor  # N x 3 x 1 x 1
    density: Tensor  # N x 1 x 16 x 16: minus the log of the transmission


def quantiles(planes: Tensor) -> Tensor:
    """Of N x C x H x W planes in 0..1, through histograms, which is far quicker than sorting."""
    bins = (planes.flatten(2).clamp(0, 1) * 511).long()
    counts = planes.new_zeros(*bins.shape[:2], 512).scatter_add_(
        2, bins, planes.new_ones(1).expand(bins.shape)
    )
    wanted = planes.new_tensor(_QUANTILES).expand(*bins.shape[:2], -1) * bins.shape[2]
    return torch.searchsorted(counts.cumsum(2), wanted.contiguous()).flatten(1) / 511


class ToneNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(10, 24, 3, padding=1, padding_mode="replicate"),
            nn.GELU(),
            nn.Conv2d(24, 32, 2, stride=2),
            nn.GELU(),
        )
        self.coarse = nn.Sequential(
            nn.Conv2d(32, 48, 4, stride=2, padding=1), nn.GELU(), nn.Conv2d(48, 48, 3, padding=1), nn.GELU()
        )
        self.summarise = nn.Sequential(
            nn.Linear(_STATISTICS + 48, 192), nn.GELU(), nn.Dropout(0.1), nn.Linear(192, SUMMARY), nn.GELU()
        )
        self.context = nn.Linear(SUMMARY, 48)
        self.spread = nn.Sequential(
            nn.Conv2d(48, 48, 3, padding=2, dilation=2), nn.GELU(), nn.Conv2d(48, 32, 3, padding=1)
        )
        self.density_head = nn.Conv2d(32, 1, 3, padding=1, padding_mode="replicate")
        self.head = nn.Linear(SUMMARY, 2 * len(TASKS) + len(_KNOTS) + 2 + 3)
        self.head.weight.data *= 0.1
        self.calibration: Tensor  # a gain and an offset for each logit
        self.register_buffer("calibration", torch.tensor([[1.0] * len(TASKS), [0.0] * len(TASKS)]))

    def forward(self, overview: Tensor) -> Reading:
        frame = resize(overview, SIDE, SIDE)
        blocks = frame.unfold(2, 4, 4).unfold(3, 4, 4).permute(4, 5, 0, 1, 2, 3).flatten(0, 1).contiguous()
        mean, high, low = blocks.mean(0), blocks.amax(0), blocks.amin(0)
        height = torch.linspace(0, 1, SIDE // 4, device=frame.device)[:, None].expand_as(mean[:, :1])
        fine = self.fine(torch.cat([4 * mean - 2, 4 * low - 1.5, 6 * (high - low) - 1, 2 * height - 1], 1))
        coarse = self.coarse(fine)

        red, green, blue = frame[..., ::2, ::2].contiguous().unbind(1)
        value, floor = red.maximum(green).maximum(blue), red.minimum(green).minimum(blue)
        planes = torch.stack([value, floor, (value - floor) / (value + 0.02)], 1)
        cells = torch.stack([(high - low).mean(1), low.amin(1), high.amax(1)], 1)
        spread = torch.cat([quantiles(planes), quantiles(cells)], 1)
        bands = mean.mean((1, 3)).unflatten(1, (4, -1)).mean(2)
        colour = torch.cat([mean.mean((2, 3)), mean.amax((2, 3)), bands], 1)
        statistics = torch.cat([4 * spread - 2, (spread + 0.01).log() + 1.5, 4 * colour - 2], 1)
        summary = self.summarise(
            torch.cat([statistics, F.dropout(coarse.mean((2, 3)), 0.3, self.training)], 1)
        )

        logits, levels, curve, air = self.head(summary).split([2, 2, len(_KNOTS) + 2, 3], 1)
        wide = self.spread(coarse + self.context(summary)[..., None, None])
        density = self.density_head(F.gelu(F.interpolate(wide, scale_factor=2, mode="bilinear") + fine))
        # A smooth map cannot draw halos around objects.
        density = F.avg_pool2d(F.pad(2.4 * (density - 0.7).sigmoid(), (1, 1, 1, 1), mode="replicate"), 3, 1)
        air = 0.8 + air @ air.new_tensor([[0.25, 0.25, 0.25], [0.08, 0, 0], [0, 0, 0.08]])
        logits = logits * self.calibration[0] + self.calibration[1]
        return Reading(summary, logits, levels + 2, curve, air[..., None, None], density)


def hsv_value(pixels: Tensor) -> Tensor:
    return pixels[:, :1].maximum(pixels[:, 1:2]).maximum(pixels[:, 2:])


def brighten(pixels: Tensor, curve: Tensor) -> Tensor:
    """Map the value of HSV through a rising, piecewise-linear curve, and lift the blacks."""
    gain, lift, greyness, slopes = curve.split([1, 1, 1, len(_KNOTS) - 1], 1)
    knots = pixels.new_tensor(_KNOTS)
    heights = F.pad(((gain + slopes).clamp(-3, 3.5).exp() * knots.diff()).cumsum(1), (1, 0))
    value = hsv_value(pixels)
    flat = value.flatten(1).contiguous()
    segment = torch.bucketize(flat, knots[1:-1])
    heights = heights.expand(len(flat), -1)
    mapped = heights.gather(1, segment).lerp(
        heights.gather(1, segment + 1), (flat - knots[segment]) / knots.diff()[segment]
    )
    lift, greyness = (
        0.25 * (lift - 2).sigmoid()[..., None, None],
        0.02 * greyness.clamp(-3, 4).exp()[..., None, None],
    )
    mapped = mapped.view_as(value).minimum(1 - lift)
    return pixels * (mapped / value.clamp(min=1e-5)) + lift * (pixels + greyness) / (value + greyness)


def dehaze(pixels: Tensor, air: Tensor, density: Tensor) -> Tensor:
    """Invert I = J t + A (1 - t), with `density` at the size of `pixels`."""
    return air + (pixels - air) * density.exp()


def tone() -> ToneNet:
    return ToneNet()


@once_each
def read(overview: Tensor) -> Reading:
    """The shipped network's reading. The diagnoser, the tools and the critic ask about the same overviews."""
    return load(tone, overview.device)(overview)
