"""Tracing an irregular camera shake: the kernel under which a few strong edges best explain the picture.

Coarse to fine, it alternates between a cartoon with few non-zero gradients and the kernel that
blurs that cartoon into the photo (Cho and Lee, 2009; Xu, Zheng and Jia, 2013).
"""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fft import irfft2, rfft2

from sear.imaging import luma, resize
from sear_tools.blur.deconvolution import at_origin, gradient_power, padded_size, periodic

_SIDES = (7, 11, 15, 21, 29, 41)
_ROUNDS = 4


def trace(crops: Tensor) -> np.ndarray:
    if min(crops.shape[-2:]) < _SIDES[-1]:  # no room for a trace
        return np.ones((1, 1), np.float32)
    plane = luma(crops).cpu()
    plane = plane * (0.2 / (plane.std((2, 3), correction=0).mean() + 0.01))
    kernel, price = np.pad(np.full((1, 1), 1, np.float32), _SIDES[0] // 2), 0.008
    for side in _SIDES:
        blurry = resize(plane, *(length * side // _SIDES[-1] for length in plane.shape[-2:]))
        kernel = _tidied(cv2.resize(kernel, (side, side)))
        size = padded_size(blurry, side // 3)
        # Near a crop's edge the blur brought in light from outside, which would mislead the fit.
        inside = F.pad(
            _taper(blurry, side // 3), (0, size[1] - blurry.shape[-1], 0, size[0] - blurry.shape[-2])
        )
        blurry = periodic(blurry, size)
        spectrum, slopes = rfft2(blurry), rfft2(_gradients(blurry) * inside)
        for _ in range(_ROUNDS):
            edges = rfft2(_cartoon_edges(spectrum, kernel, price, size) * inside)
            power = (edges.real**2 + edges.imag**2).sum((0, 1))
            whole = irfft2((edges.conj() * slopes).sum((0, 1)) / (power + 0.3 * power.mean() + 1e-9), size)
            kernel = _tidied(whole.roll((side // 2, side // 2), (0, 1))[:side, :side].numpy())
            price /= 1.12
    return kernel


def _gradients(plane: Tensor) -> Tensor:
    return torch.cat([plane.roll(-1, 2) - plane, plane.roll(-1, 3) - plane], 1)


def _taper(plane: Tensor, width: int) -> Tensor:
    down, across = (torch.arange(side).minimum(torch.arange(side).flip(0)) for side in plane.shape[-2:])
    return (down[:, None] / width).clamp(max=1) * (across / width).clamp(max=1)


def _cartoon_edges(spectrum: Tensor, kernel: np.ndarray, price: float, size: tuple[int, int]) -> Tensor:
    """By half-quadratic splitting; `price` is that of each non-zero gradient."""
    transfer = rfft2(at_origin(kernel, size))
    evidence, power = transfer.conj() * spectrum, transfer.abs() ** 2
    smoothness = gradient_power(size, spectrum.device)
    edges = _gradients(irfft2(evidence / (power + 0.02 * smoothness + 1e-9), size))
    for weight in price * 3 * 3.0 ** np.arange(5):
        edges = edges * (edges.square().sum(1, keepdim=True) > price / weight)
        pull = edges[:, :1].roll(1, 2) - edges[:, :1] + edges[:, 1:].roll(1, 3) - edges[:, 1:]
        edges = _gradients(
            irfft2((evidence + weight * rfft2(pull)) / (power + weight * smoothness + 1e-9), size)
        )
    return edges * (edges.square().sum(1, keepdim=True) > price / weight)


def _tidied(kernel: np.ndarray) -> np.ndarray:
    """Without specks, summing to one, and centred so that the picture does not move."""
    kernel = (kernel * (kernel > 0.06 * abs(kernel).max())).astype(np.float32)
    if kernel.sum() <= 0:
        return np.pad(np.ones((1, 1), np.float32), len(kernel) // 2)
    labels = cv2.connectedComponents((kernel > 0).astype(np.uint8))[1]
    masses = np.bincount(labels.ravel(), kernel.ravel())
    kernel *= (masses >= 0.05 * masses.max())[labels]
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    shift = [-round(float(kernel.sum(axis) @ offsets / kernel.sum())) for axis in (1, 0)]
    return np.roll(kernel, shift, (0, 1)) / kernel.sum()
