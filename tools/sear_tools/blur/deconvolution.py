"""Wiener deconvolution when the kernel is known only as a few weighted guesses."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fft import irfft2, rfft2

# No guess is exact, and its error acts like this much more noise.
_MISMATCH = 0.002
# Less than the theory's 1, since edges are sparser than it assumes; measured on held-out training photos.
_CAUTION = 0.35


@dataclass(frozen=True)
class Blur:
    """kernels: the guesses, with `weights` that sum to one.
    noise: the power of the noise over that of the sharp picture's gradients.
    """

    kernels: tuple[np.ndarray, ...]
    weights: tuple[float, ...]
    noise: float


def deconvolve(pixels: Tensor, blur: Blur, strength: float = 1.0) -> Tensor:
    """The filter with the least expected error over the guesses; where they disagree, it holds back."""
    size = padded_size(pixels, max(len(kernel) for kernel in blur.kernels) // 2 + 16)
    transfers = rfft2(torch.stack([at_origin(kernel, size) for kernel in blur.kernels]).to(pixels.device))
    weights = pixels.new_tensor(blur.weights)[:, None, None]
    mean, power = (weights * transfers).sum(0), (weights * (transfers.real**2 + transfers.imag**2)).sum(0)
    return wiener(pixels, mean, power, blur.noise, size, strength)


def wiener(
    pixels: Tensor,
    mean: Tensor,
    power: Tensor,
    noise: Tensor | float,
    size: tuple[int, int],
    strength: float = 1.0,
) -> Tensor:
    """`mean` and `power` are those of the guesses' spectra at `size`: for all pictures, or for each."""
    height, width = pixels.shape[-2:]
    penalty = _CAUTION * (noise + _MISMATCH) / strength**2 * gradient_power(size, pixels.device) + 1e-9

    extended = periodic(pixels, size)
    return irfft2(rfft2(extended) * (mean.conj() / (power + penalty)), size)[..., :height, :width]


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
