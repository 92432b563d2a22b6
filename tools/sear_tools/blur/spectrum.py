"""Reading blur from the power spectrum, where a disk draws rings and a line draws a ridge."""

import functools
import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma

ANGLES = 48  # over half a turn
RADII = 40
WIDTH = 96
TRAILS = (0.6, 0.85, 1.2, 1.6, 2.2, 3.0, 3.9, 5.0, 6.4, 8.0, 10.0)
LINES = (1.5, 2.5, 4.0, 5.0, 6.5, 8.0, 10.0, 12.0, 14.5, 17.5, 21.0, 25.0)
DISKS = (0.6, 0.8, 1.05, 1.3, 1.6, 2.0, 2.3, 2.65, 3.0, 3.45, 3.95, 4.5, 5.05, 5.5, 6.0, 6.5, 7.0, 7.8)
GAUSSIANS = (0.4, 0.6, 0.85, 1.2, 1.55, 2.0, 2.6, 3.4)
_WINDOW = 64


def polar_spectrum(crops: Tensor) -> Tensor:
    """The log power of one photo's crops, averaged over windows: 2 RADII x ANGLES.

    The first half weighs windows by their energy, the second alike, which shows the noise floor.
    """
    plane = luma(crops)[:, 0]
    short = [max(0, _WINDOW + 1 - side) for side in plane.shape[-2:]]
    plane = F.pad(plane, (0, short[1], 0, short[0]), mode="replicate")
    stride = 31 if plane.numel() > 20000 else 21
    # Gradients have a nearly flat spectrum, so little leaks from the low frequencies.
    slopes = torch.stack([plane.diff(dim=1)[..., :-1], plane.diff(dim=2)[:, :-1]])
    windows = slopes.unfold(2, _WINDOW, stride).unfold(3, _WINDOW, stride).flatten(1, 3)
    taper = torch.hann_window(_WINDOW + 2, periodic=False, device=crops.device)[1:-1]
    transform = torch.fft.rfft2(windows * (taper * taper[:, None]))
    power = (transform.real.square() + transform.imag.square()).sum(0) / _WINDOW**2 + 1e-8
    both = torch.stack([power.mean(0).log(), power.log().mean(0)])
    polar = F.grid_sample(
        both.roll(_WINDOW // 2, 1)[None],
        _polar_grid().to(crops.device),
        align_corners=True,
        padding_mode="border",
    )
    return polar[0].flatten(0, 1)


@functools.cache
def _polar_grid() -> Tensor:
    half = _WINDOW // 2
    radius = (1 + (half - 1.5) * torch.linspace(0, 1, RADII) ** 1.25)[:, None]
    angle = torch.arange(ANGLES) * math.pi / ANGLES
    side = torch.where(angle > math.pi / 2, -1, 1)  # the transform holds only the right half
    across, down = side * radius * angle.cos(), side * radius * angle.sin()
    return torch.stack([2 * across / half - 1, 2 * (down + half) / (_WINDOW - 1) - 1], -1)[None]


class SpectrumTrunk(nn.Module):
    """Convolves around the circle of directions, so what it learns at one angle holds at all."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(4 * RADII + 1, WIDTH)
        self.around = nn.ModuleList(nn.Linear(5 * WIDTH, WIDTH) for _ in range(3))

    def forward(self, spectra: Tensor, small: Tensor) -> Tensor:
        """N x ANGLES x WIDTH. `small` is 1 for a photo that is going to be enlarged."""
        spectra = spectra.transpose(1, 2)
        mean = spectra.mean(1, keepdim=True).expand_as(spectra)
        flag = small[:, None, None].expand(-1, ANGLES, 1)
        features = F.gelu(self.stem(torch.cat([spectra - mean, (mean + 9) / 3, flag], 2)))
        for layer, step in zip(self.around, (1, 3, 8), strict=True):
            mean, across = features.mean(1, keepdim=True).expand_as(features), features.roll(ANGLES // 2, 1)
            neighbours = [features, features.roll(step, 1), features.roll(-step, 1), across, mean]
            features = features + F.gelu(layer(torch.cat(neighbours, 2)))
        return features


def pooled(features: Tensor) -> Tensor:
    return torch.cat([features.mean(1), features.amax(1)], 1)


class Guess(NamedTuple):
    motion: Tensor  # logits: none, an irregular shake, then (TRAILS + LINES) x ANGLES
    defocus: Tensor  # logits: none, then DISKS + GAUSSIANS
    log_noise: Tensor  # the log of noise power over the power of the sharp picture's gradients


class BlurNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = SpectrumTrunk()
        self.line_head = nn.Linear(WIDTH, len(TRAILS) + len(LINES))
        self.mix = nn.Linear(2 * WIDTH, 192)
        self.head = nn.Linear(192, 2 + 1 + len(DISKS) + len(GAUSSIANS) + 1)

    def forward(self, spectra: Tensor, small: Tensor) -> Guess:
        features = self.trunk(spectra, small)
        overall = self.head(F.gelu(self.mix(pooled(features)))).float()
        lines = self.line_head(features).float().transpose(1, 2).flatten(1)
        return Guess(torch.cat([overall[:, :2] + 4, lines], 1), overall[:, 2:-1], 2 * overall[:, -1] - 4)


def blur() -> BlurNet:
    return BlurNet()
