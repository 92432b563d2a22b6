"""The network that reads a frame's colours: are they faded, and which mapping undoes that?"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma
from sear_tools.light.statistics import quantiles
from sear_tools.networks.store import load, once_each

SIDE = 64
STATES = ("fine", "fading", "colour_cast", "other")  # The other faults are haze and darkness.
_RIM = 0.04  # of the frame, where a print may have its border
_BANDS, _WIDTH = 6, 128
_STATISTICS = 2 * 3 * 15 + 2 * 15 + 4 * _BANDS + 6 + 3
_LEAST_RANGE = 0.15  # so that a nearly empty frame is not stretched to pure grain
_LOW, _HIGH = 1, 13  # the quantiles 0.003 and 0.997


class Dyes(NamedTuple):
    """The mapping that undoes fading. Each is N x 3 x 1 x 1, but `mixing`, which is N x 3 x 3."""

    low: Tensor  # what is left of each colour's range
    high: Tensor
    black: Tensor  # where that range goes
    white: Tensor
    bend: Tensor  # of the curve between them, in the shadows and the highlights
    shoulder: Tensor
    mixing: Tensor


class Reading(NamedTuple):
    states: Tensor  # N x STATES, as logits
    toned: Tensor  # N: the logit that the print never had natural colours
    dyes: Dyes


def _encoder() -> nn.Sequential:
    """Its view is narrow, so that it learns the colours of things and not whole photos."""
    return nn.Sequential(
        nn.Conv2d(8, 32, 2, stride=2),
        nn.GELU(),
        nn.Conv2d(32, 48, 3, stride=2, padding=1),
        nn.GELU(),
        nn.Conv2d(48, 64, 1),
        nn.GELU(),
    )


class _Reader(nn.Module):
    """Pools what each place says of the frame's colours, by how much that place can tell."""

    def __init__(self) -> None:
        super().__init__()
        self.places, self.context = _encoder(), nn.Linear(_STATISTICS, 64)
        self.votes = nn.Sequential(nn.GELU(), nn.Conv2d(64, 64 + 4, 1))
        self.body = nn.Sequential(
            nn.Linear(64 + _STATISTICS, _WIDTH),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(_WIDTH, _WIDTH),
            nn.GELU(),
        )

    def forward(self, frame: Tensor, statistics: Tensor) -> Tensor:
        logs, light = (frame.clamp(min=0) + 0.04).log(), luma(frame)
        height = torch.linspace(-1, 1, SIDE, device=frame.device)[:, None].expand_as(light)
        planes = [4 * light - 2, 8 * (frame - light), 4 * (logs - logs.mean(1, keepdim=True)), height]
        places = self.places(torch.cat(planes, 1).contiguous(memory_format=torch.channels_last))
        votes, weights = (
            self.votes(places + self.context(statistics)[..., None, None]).flatten(2).split([64, 4], 1)
        )
        pooled = (votes.unflatten(1, (4, -1)) * weights.softmax(2)[:, :, None]).sum(3).flatten(1)
        return self.body(torch.cat([pooled, statistics], 1))


class ColourNet(nn.Module):
    """One reader sees the frame as it is, and the other with each colour stretched to its full range."""

    def __init__(self) -> None:
        super().__init__()
        self.plain, self.stretched = _Reader(), _Reader()
        self.head = nn.Linear(2 * _WIDTH, len(STATES) + 1 + 4 * 5 + 6)
        self.head.weight.data *= 0.1

    def forward(self, frame: Tensor) -> Reading:
        spread = quantiles(frame).unflatten(1, (3, -1))
        low, high = (spread[:, :, i, None, None] for i in (_LOW, _HIGH))
        spare = (_LEAST_RANGE - (high - low)).clamp(min=0)
        low, high = low - spare * (low + high) / 2, high + spare * (1 - (low + high) / 2)
        stretched = (frame - low) / (high - low)
        statistics = _statistics(frame, stretched, spread)
        if self.training:  # Or it knows each photo again by them.
            statistics = statistics + 0.06 * torch.randn_like(statistics)
        summary = torch.cat([self.plain(frame, statistics), self.stretched(stretched, statistics)], 1)
        states, toned, curves, mixing = self.head(summary).split([len(STATES), 1, 20, 6], 1)
        # Each number has a part that the three colours share, and one of their own.
        shared, own, ties = curves.unflatten(1, (4, 5, 1, 1)).split([1, 3, 1], 2)
        black, white, bend, shoulder = (shared + 0.3 * own).unbind(1)
        black, white = (
            low.clamp(min=0) * (black - 2).sigmoid(),
            1 - (1 - high).clamp(min=0) * (white - 1).sigmoid(),
        )
        # The darkest and the brightest things in most photos are nearly grey.
        black = black.lerp(black.mean(1, keepdim=True), ties[:, 0].sigmoid())
        white = white.lerp(white.mean(1, keepdim=True), ties[:, 1].sigmoid())
        spill = 0.25 * mixing.unflatten(1, (3, 2)).tanh()
        matrix = torch.diag_embed(1 + spill.sum(2)) - sum(
            torch.diag_embed(spill[..., k]).roll(k + 1, 2) for k in (0, 1)
        )
        dyes = Dyes(low, high, black, white, 1.6 * bend.tanh(), 1.2 * shoulder.tanh(), matrix)
        return Reading(states, toned[:, 0], dyes)


def _statistics(frame: Tensor, stretched: Tensor, spread: Tensor) -> Tensor:
    light = luma(stretched).clamp(0, 1).flatten(1)
    bands = (
        1 - (light[:, None] * (_BANDS - 1) - torch.arange(_BANDS, device=frame.device)[:, None]).abs()
    ).relu()
    hues = torch.cat([(pixels - luma(pixels))[:, ::2].flatten(2) for pixels in (frame, stretched)], 1)
    by_band = hues @ bands.mT / (bands.sum(2)[:, None] + 4)
    # The colour that brightness does not explain, of which a toned print has none.
    own = (hues - by_band @ bands).unflatten(1, (2, 2))
    moments = (own @ own.mT / own.shape[-1]).flatten(2)[..., (0, 1, 3)].flatten(1)
    parts = [
        4 * spread.flatten(1) - 2,
        4 * quantiles(stretched) - 2,
        (quantiles(3 * own.square().sum(2, keepdim=True).sqrt()) + 0.02).log() + 2,
        8 * by_band.flatten(1),
        (moments * 1e4).asinh() / 2,
        3 * stretched.flatten(2).mean(2) - 1.5,
    ]
    return torch.cat(parts, 1)


def unfade(pixels: Tensor, dyes: Dyes) -> Tensor:
    """A smooth, rising curve for each colour, straight past its ends. Then the dyes are unmixed."""
    share = (pixels - dyes.low) / (dyes.high - dyes.low)
    inside = share.clamp(0, 1)
    # The ratio of two quadratics, which rises for any slopes at its ends (Gregory and Delbourgo, 1982).
    first, last, both = dyes.bend.exp(), dyes.shoulder.exp(), inside * (1 - inside)
    curved = (inside.square() + first * both) / (1 + (first + last - 2) * both)
    curved = curved + (share - inside) * first.where(share < 0, last)
    return torch.einsum(
        "noc,nchw->nohw", dyes.mixing.expand(len(pixels), 3, 3), dyes.black.lerp(dyes.white, curved)
    )


def frame_of(overview: Tensor) -> Tensor:
    """Single pixels, since averages would hide the darkest and the brightest things."""
    top, left = (round(_RIM * side) for side in overview.shape[-2:])
    inner = overview[..., top : overview.shape[-2] - top, left : overview.shape[-1] - left]
    return F.interpolate(inner, (SIDE, SIDE), mode="nearest-exact")


def colour() -> ColourNet:
    return ColourNet()


@once_each
def read(overview: Tensor) -> Reading:
    """The shipped network's reading. The detectors, the tools and the judges ask about the same overviews."""
    return load(colour, overview.device)(frame_of(overview))


def is_toned(reading: Reading) -> bool:
    """In doubt it is: to strip a print of its sepia is worse than to leave a tint."""
    return bool(reading.toned > -1)


def log_odds(states: Tensor) -> Tensor:
    """N x 2: of fading and of a cast, each against a frame that has neither."""
    return states[:, 1:3] - states[:, (0, 3)].logsumexp(1, keepdim=True)
