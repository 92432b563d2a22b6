"""Deconvolution that keeps edges, when the kernel is known only as a few weighted guesses.

It starts as a Wiener filter. Each further round stops penalising the edges that the last one found, which
removes their ringing, and fills in what the photo does not show: light beyond white, and beyond its border.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fft import irfft2, rfft2

# No guess is exact, and its error acts like this much more noise.
MISMATCH = 0.002
# For each round, the penalty on gradients in units of the noise. These and the next were measured on
# training photos.
_CAUTION = (4.0, 2.0, 1.0, 0.6)
_EDGE = 0.035  # A step between pixels from this size counts as an edge.
CLIPPED = 0.97
CAMERA = 2.4  # the gamma from a camera's pixels to the light that it caught
_TOE = 0.1  # keeps that curve from being flat at black


@dataclass(frozen=True)
class Blur:
    """kernels: the guesses, with `weights` that sum to one.
    noise: the power of the noise over that of the sharp picture's gradients.
    gamma: `CAMERA` if light was blurred, as in a camera, and 1 if the pixels were, as in an editor.
    """

    kernels: tuple[np.ndarray, ...]
    weights: tuple[float, ...]
    noise: float
    gamma: float = 1.0


def deconvolve(pixels: Tensor, blur: Blur, strength: float = 1.0, rounds: int = len(_CAUTION)) -> Tensor:
    """With the least expected error over the guesses; where they disagree, it holds back."""
    size = padded_size(pixels, max(len(kernel) for kernel in blur.kernels) // 2 + 12)
    transfers = rfft2(torch.stack([at_origin(kernel, size) for kernel in blur.kernels]).to(pixels.device))
    weights = pixels.new_tensor(blur.weights)[:, None, None]
    mean, power = (weights * transfers).sum(0), (weights * (transfers.real**2 + transfers.imag**2)).sum(0)
    return inverted(pixels, mean, power, (blur.noise + MISMATCH) / strength**2, blur.gamma, size, rounds)


def inverted(
    pixels: Tensor,
    mean: Tensor,
    power: Tensor,
    noise: Tensor | float,
    gamma: float,
    size: tuple[int, int],
    rounds: int = len(_CAUTION),
) -> Tensor:
    """`mean` and `power` are those of the guesses' spectra at `size`: for all pictures, or for each."""
    (height, width), smoothness = pixels.shape[-2:], gradient_power(size, pixels.device)
    light = to_light(pixels.contiguous(), gamma)
    slope = gamma * (light.mean(1, keepdim=True) + 0.02) ** (1 - 1 / gamma)
    edge = periodic(_EDGE * slope, size).square()
    ceiling = light + 1e3 * (pixels > CLIPPED)
    blurry, pull = periodic(light, size), None
    for left, caution in reversed(list(enumerate(reversed(_CAUTION[-rounds:])))):
        evidence = rfft2(blurry) * mean.conj()
        if pull is not None:
            evidence += rfft2(pull * (caution * noise))
        spectrum = evidence * (power + caution * noise * smoothness + 1e-9).reciprocal()
        sharp = irfft2(spectrum, size)
        if left:
            pull, blurry = _pull_of_edges(sharp, edge), irfft2(spectrum * mean, size)
            blurry[..., :height, :width].clamp_(light, ceiling)
    return from_light(sharp[..., :height, :width], gamma)


def _pull_of_edges(sharp: Tensor, edge: Tensor) -> Tensor:
    """The negative divergence of those gradients whose square is well above `edge`."""
    down, across = (sharp.roll(-1, dim).sub_(sharp) for dim in (2, 3))
    energy = down.square().addcmul_(across, across).mean(1, keepdim=True)
    kept = energy / (energy + edge)
    down, across = down.mul_(kept), across.mul_(kept)
    return down.roll(1, 2).sub_(down).add_(across.roll(1, 3)).sub_(across)


def to_light(pixels: Tensor, gamma: float) -> Tensor:
    return ((pixels + _TOE) / (1 + _TOE)) ** gamma


def from_light(light: Tensor, gamma: float) -> Tensor:
    return light.clamp(1e-5, 1.5) ** (1 / gamma) * (1 + _TOE) - _TOE


def padded_size(pixels: Tensor, rim: int) -> tuple[int, int]:
    """With room for `rim` on every side, and quick to transform."""
    height, width = (2 * cv2.getOptimalDFTSize(side // 2 + rim) for side in pixels.shape[-2:])
    return height, width


def periodic(pixels: Tensor, size: tuple[int, int]) -> Tensor:
    """The Fourier transform wraps around, and a jump between opposite edges would ring."""
    return _wrapped(_wrapped(pixels.contiguous(), size[0], 2), size[1], 3)


def gradient_power(size: tuple[int, int], device: torch.device) -> Tensor:
    """The gradient's squared gain at each frequency."""
    down, across = torch.fft.fftfreq(size[0], device=device), torch.fft.rfftfreq(size[1], device=device)
    return 4 * (math.pi * down[:, None]).sin() ** 2 + 4 * (math.pi * across).sin() ** 2


def at_origin(kernel: np.ndarray, size: tuple[int, int]) -> Tensor:
    canvas = F.pad(torch.from_numpy(kernel), (0, size[1] - len(kernel), 0, size[0] - len(kernel)))
    return canvas.roll((-(len(kernel) // 2),) * 2, (0, 1))


def _wrapped(pixels: Tensor, length: int, dim: int) -> Tensor:
    """Extended to `length` by a smooth fade from the last row, or column, to the first."""
    gap = length - pixels.shape[dim]
    fade = (1 - torch.linspace(0, math.pi, gap + 2, device=pixels.device)[1:-1].cos()) / 2
    last, first = pixels.narrow(dim, -1, 1), pixels.narrow(dim, 0, 1)
    return torch.cat([pixels, last + (first - last) * (fade[:, None] if dim == 2 else fade)], dim)
