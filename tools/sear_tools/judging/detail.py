"""The network that names the local faults from native-resolution crops and their spectrum."""

import torch
from torch import Tensor, nn

from sear_tools.blur import spectrum
from sear_tools.networks.unet import high_pass

TASKS = ("noise", "jpeg", "motion_blur", "defocus_blur", "rain")
SUMMARY = 192


def compand(signal: Tensor) -> Tensor:
    """A signed logarithm, so that one 8-bit step of noise and a hard edge both register."""
    return asinh(signal * 200) / 2


def asinh(values: Tensor) -> Tensor:
    """Several times as fast as torch's own, which is not vectorised on a CPU."""
    return (values.abs() + (values.square() + 1).sqrt()).log().copysign(values)


class DetailNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.crops = nn.Sequential(
            nn.Conv2d(6, 32, 4, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 32, 3),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 64, 3, stride=2),
            nn.ReLU(inplace=True),
            nn.Conv2d(64, 64, 3),
            nn.ReLU(inplace=True),
            nn.Conv2d(64, 96, 3, stride=2),
            nn.ReLU(inplace=True),
        )
        self.trunk = spectrum.SpectrumTrunk()
        self.mix = nn.Sequential(nn.Linear(2 * 96 + 3 * spectrum.WIDTH, SUMMARY), nn.GELU(), nn.Dropout(0.1))
        self.head = nn.Linear(SUMMARY, 2 * len(TASKS))
        self.temperature: Tensor
        self.register_buffer("temperature", torch.ones(len(TASKS)))

    def forward(self, crops: Tensor, spectra: Tensor, small: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and levels of N photos, each with the same number of consecutive crops."""
        return self.verdict(self.summary(crops, spectra, small))

    def verdict(self, summary: Tensor) -> tuple[Tensor, Tensor]:
        logits, levels = self.head(summary).float().chunk(2, 1)
        return logits / self.temperature, levels + 2

    def summary(self, crops: Tensor, spectra: Tensor, small: Tensor) -> Tensor:
        stacked = torch.cat([3 * crops - 1.5, compand(high_pass(crops))], 1)
        local = self.crops(stacked.contiguous(memory_format=torch.channels_last)).float()
        local = local.mean((2, 3)).unflatten(0, (len(spectra), -1))
        directions = self.trunk(spectra, small).float()
        # Rain falls near the vertical, so its ridge lies near angle zero.
        upright = directions[:, :9].amax(1).maximum(directions[:, -8:].amax(1))
        features = torch.cat(
            [
                local.mean(1),
                (local.var(1, correction=0) + 1e-4).sqrt(),
                0.3 * spectrum.pooled(directions),
                0.3 * upright,
            ],
            1,
        )
        return self.mix(features)


def detail() -> DetailNet:
    return DetailNet()
