"""The small U-Net behind the learned local tools."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear import Call
from sear.imaging import bicubic
from sear_tools.networks.store import fast_precision, load


def high_pass(pixels: Tensor) -> Tensor:
    """What a 3 x 3 box blur removes."""
    padded = F.pad(pixels, (1, 1, 1, 1), mode="replicate")
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return pixels - (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9


class Block(nn.Module):
    """A residual pair of convolutions; `mode` picks a learned bias, so that one network does several jobs."""

    def __init__(self, width: int, modes: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.bias = nn.Parameter(torch.zeros(modes, width))
        self.second.weight.data *= 0.3

    def forward(self, features: Tensor, mode: Tensor) -> Tensor:
        inner = self.first(features)
        inner += self.bias[mode, :, None, None].to(inner.dtype)
        return self.second(inner.relu_()).add_(features)


class UNet(nn.Module):
    """Predicts a correction. It reads `fold` x `fold` pixels as one position, and enlarges by `scale`."""

    def __init__(
        self,
        widths: tuple[int, int, int],
        depths: tuple[int, ...],
        modes: int,
        fold: int = 2,
        scale: int = 1,
        channels: int = 3,
        planes: int = 9,
    ) -> None:
        super().__init__()
        self.fold, self.scale, self.planes = fold, scale, planes
        self.stem = nn.Conv2d(planes * fold**2, widths[0], 3, padding=1)
        levels = (*widths, widths[1], widths[0])
        self.stages = nn.ModuleList(
            nn.ModuleList(Block(width, modes) for _ in range(depth))
            for width, depth in zip(levels, depths, strict=True)
        )
        self.down = nn.ModuleList(nn.Conv2d(widths[i], widths[i + 1], 2, stride=2) for i in (0, 1))
        self.up = nn.ModuleList(nn.Conv2d(widths[i + 1], 4 * widths[i], 1) for i in (1, 0))
        self.head = nn.Conv2d(widths[0], channels * (fold * scale) ** 2, 3, padding=1)
        self.head.weight.data *= 0.05
        assert self.head.bias is not None
        self.head.bias.data.zero_()

    def forward(self, pixels: Tensor, mode: Tensor, earlier: Tensor | None = None) -> Tensor:
        """`earlier` is what `pixels` were before a classical first pass, if there was one."""
        views = [2 * pixels - 1, 8 * high_pass(pixels)]
        if self.planes == 9:
            views.append(torch.zeros_like(pixels) if earlier is None else 4 * (earlier - pixels))
        correction = self.outputs(torch.cat(views, 1), mode)
        if self.scale > 1:
            pixels = bicubic(pixels, *(self.scale * side for side in pixels.shape[-2:]))
        return pixels + 0.1 * correction

    def outputs(self, stacked: Tensor, mode: Tensor) -> Tensor:
        features = self.stem(
            F.pixel_unshuffle(stacked, self.fold).contiguous(memory_format=torch.channels_last)
        )
        skips: list[Tensor] = []
        for level, stage in enumerate(self.stages):
            if level > 2:
                features = F.pixel_shuffle(self.up[level - 3](features), 2) + skips.pop()
            for block in stage.children():
                features = block(features, mode)
            if level < 2:
                skips.append(features)
                features = self.down[level](features)
        return F.pixel_shuffle(self.head(features), self.fold * self.scale).float()


CLEANER_MODES = ("grain", "jpeg")
ENLARGER_MODES = ("plain", "soft")


def cleaner() -> UNet:
    return UNet((48, 96, 128), (1, 1, 2, 1, 2), len(CLEANER_MODES))


def denoiser() -> UNet:
    return UNet((48, 96, 128), (1, 1, 2, 1, 2), 1, planes=6)


def derainer() -> UNet:
    return denoiser()


def light_cleaner() -> UNet:
    return UNet((48, 64, 96), (2, 1, 2, 1, 1), len(CLEANER_MODES), fold=4, planes=6)


def sharpener() -> UNet:
    return denoiser()


def deringer() -> UNet:
    return UNet((48, 96, 128), (1, 1, 2, 1, 2), 1)


def enlarger() -> UNet:
    return UNet((48, 64, 96), (2, 1, 1, 1, 2), len(ENLARGER_MODES), fold=1, scale=4)


def upscaler() -> UNet:
    return UNet((64, 80, 96), (2, 2, 3, 2, 3), 1, fold=1, scale=4)


def run(build: Callable[[], UNet], mode: int, pixels: Tensor, earlier: Tensor | None = None) -> Tensor:
    """Pass pixels through a shipped network."""
    network = load(build, pixels.device)
    with fast_precision(pixels.device):
        return network(pixels, torch.tensor([mode], device=pixels.device), earlier)


def as_tool(build: Callable[[], UNet], mode: int) -> Callable[[Tensor, Call], Tensor]:
    """A tool's `apply`, whose strength scales the network's correction."""
    return lambda pixels, call: pixels.lerp(run(build, mode, pixels), call.strength)
