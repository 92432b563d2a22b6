"""Blur, sharpening and changes of size."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor
from torch.fft import irfft2, rfft2

from training import faults
from training.batched.draws import uniform, upload


def gaussian(images: Tensor, sigma: Tensor | float) -> Tensor:
    places = torch.arange(images.shape[-1], device=images.device)
    # The floor keeps the far taps out of the range of denormal numbers, which are slow.
    taps = (-0.5 * ((places[:, None] - places) / sigma).square()).clamp(min=-25).exp()
    taps = taps / taps.sum(-1, keepdim=True)
    return taps @ images @ taps.mT


def sharpened(images: Tensor, rng: Generator) -> Tensor:
    """By an unsharp mask, as cameras and editors do. It draws a dark rim around what is bright and thin."""
    blurred = gaussian(images, uniform(images, rng, 0.6, 1.8))
    return images + (images - blurred) * uniform(images, rng, 0.3, 1.6)


def transfers(kernels: Sequence[np.ndarray], side: int, like: Tensor) -> Tensor:
    """N x 1 spectra of the kernels, for pictures of `side` pixels."""
    reach = max(len(kernel) for kernel in kernels) // 2
    stack = np.zeros((len(kernels), 1, 2 * reach + 1, 2 * reach + 1), np.float32)
    for canvas, kernel in zip(stack, kernels, strict=True):
        inner = slice(reach - len(kernel) // 2, reach + len(kernel) // 2 + 1)
        canvas[0, inner, inner] = kernel
    spare = side - 2 * reach - 1
    return rfft2(F.pad(upload(stack, like), (0, spare, 0, spare)).roll((-reach, -reach), (2, 3)))


def convolve(images: Tensor, kernels: Sequence[np.ndarray]) -> Tensor:
    side, reach = images.shape[-1], max(len(kernel) for kernel in kernels) // 2
    size = 2 * cv2.getOptimalDFTSize((side + 1) // 2 + reach)
    padded = F.pad(images, (reach, size - side - reach) * 2, mode="reflect")
    blurred = irfft2(rfft2(padded) * transfers(kernels, size, images), (size, size))
    return blurred[..., reach : reach + side, reach : reach + side]


def blur_of(fault: faults.Fault) -> faults.Blur:
    assert fault.blur is not None
    return fault.blur


def motion(images: Tensor, rng: Generator, trails: float = 0.0) -> Tensor:
    """`trails` is the share that are trails for sure."""
    shapes = ["trail" if sure else None for sure in rng.random(len(images)) < trails]
    return convolve(images, [blur_of(faults.motion(rng, shape)).kernel for shape in shapes])


def defocus(images: Tensor, rng: Generator) -> Tensor:
    return convolve(images, [blur_of(faults.defocus(rng)).kernel for _ in range(len(images))])


def lowres(images: Tensor, rng: Generator, factor: int = 4) -> Tensor:
    methods = upload(rng.choice(3, len(images), p=(0.6, 0.2, 0.2)), images)
    taps = _reducers(images.shape[-1], factor, images.device)[methods]
    return (taps @ images @ taps.mT).clamp_(0, 1)


@functools.cache
def _reducers(side: int, factor: int, device: torch.device) -> Tensor:
    """The matrices of anti-aliased bicubic, area and plain bicubic reduction."""
    identity, size = torch.eye(side)[None, None], (side // factor, side)
    methods = (("bicubic", True), ("area", False), ("bicubic", False))
    return torch.cat([F.interpolate(identity, size, mode=mode, antialias=aa) for mode, aa in methods]).to(
        device
    )


def enlarged(images: Tensor, rng: Generator, least: float = 1.5, most: float = 4) -> Tensor:
    """Reduced and brought back to their size, as by a digital zoom."""
    side, ways = images.shape[-1], []
    for factor, smooth, cubic in rng.uniform((least, 0, 0), (most, 1, 1), (len(images), 3)):
        small = F.interpolate(
            torch.eye(side)[None, None],
            (round(side / factor), side),
            mode="bicubic",
            antialias=bool(smooth < 0.75),
        )
        ways.append(F.interpolate(small, (side, side), mode="bicubic" if cubic < 0.8 else "bilinear"))
    taps = torch.cat(ways).to(images.device, non_blocking=True)
    return taps @ images @ taps.mT


def smooth_field(images: Tensor, rng: Generator, cells: int) -> Tensor:
    """For each picture, a random surface that spans 0..1 and varies over about `cells` places a side."""
    coarse = upload(rng.random((len(images), 1, cells, cells)), images)
    taps = _enlarger(cells, images.shape[-1], images.device)
    return stretched(taps @ coarse @ taps.mT)


@functools.cache
def _enlarger(cells: int, side: int, device: torch.device) -> Tensor:
    return F.interpolate(torch.eye(cells)[None, None], (side, cells), mode="bicubic")[0, 0].to(device)


def stretched(planes: Tensor) -> Tensor:
    planes = planes - planes.amin((2, 3), keepdim=True)
    return planes / (planes.amax((2, 3), keepdim=True) + 1e-6)
