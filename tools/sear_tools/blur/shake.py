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
from sear_tools.blur.deconvolution import CLIPPED, at_origin, gradient_power, padded_size, periodic, to_light

SIDE = 41
# The kernel's side, how many rounds it gets, and the price of a non-zero gradient.
_LEVELS = (
    (7, 8, 0.008),
    (11, 8, 0.005),
    (15, 8, 0.003),
    (21, 6, 0.0017),
    (29, 4, 0.001),
    (SIDE, 5, 0.0005),
)
_REGIONAL_LEVELS, _REGIONAL_ROUNDS = _LEVELS[-2:], 3
_RIDGE, _STEPS = 0.01, 40
_FAINT = 0.14  # of a kernel's usual height. Its peak would be a worse measure: a long tail is far below it.
# The sigma of a sharp photo's edges. A cartoon's have none, and the kernel would take it up and oversharpen.
_LENS = 0.6


def trace(pieces: Tensor, gamma: float) -> np.ndarray:
    """One kernel for all the pieces of a photo."""
    kernel = np.pad(np.ones((1, 1), np.float32), _LEVELS[0][0] // 2)
    for side, rounds, price in _LEVELS:
        edges, kernel = _Edges(pieces, side, gamma), _centred(cv2.resize(kernel, (side, side)))
        for _ in range(rounds):
            power, cross = edges.evidence([kernel], price)
            kernel = _centred(_fitted(power.sum(0), cross.sum(0), kernel))
    return _exactly_centred(kernel)


def trace_each(pieces: Tensor, gamma: float, start: np.ndarray, nearness: Tensor) -> list[np.ndarray]:
    """A kernel for each piece, from one for them all. `nearness` is the say of each piece in each kernel."""
    kernels = [start] * len(pieces)
    for side, _, price in _REGIONAL_LEVELS:
        method = cv2.INTER_AREA if side < len(kernels[0]) else cv2.INTER_LINEAR
        kernels = [_centred(cv2.resize(kernel, (side, side), interpolation=method)) for kernel in kernels]
        edges = _Edges(pieces, side, gamma)
        for _ in range(_REGIONAL_ROUNDS):
            pooled = (torch.tensordot(nearness, each, 1) for each in edges.evidence(kernels, price))
            kernels = [_centred(_fitted(*each)) for each in zip(*pooled, kernels, strict=True)]
    return [_exactly_centred(kernel) for kernel in kernels]


def compactness(kernel: np.ndarray) -> float:
    """One over the area that it covers."""
    return float(np.square(cv2.GaussianBlur(kernel, (0, 0), 0.7)).sum())


class _Edges:
    """Pieces of a photo, reduced so that a kernel of one side explains them."""

    def __init__(self, pieces: Tensor, side: int, gamma: float) -> None:
        pieces = resize(pieces, *(length * side // SIDE for length in pieces.shape[-2:]))
        plane = luma(to_light(pieces, gamma))
        plane = plane * (0.2 / (plane.std((2, 3), correction=0).mean() + 0.01))
        self._side, self._size = side, (size := padded_size(plane, side // 3))
        # Near a piece's edge the blur brought in light from outside, and a clipped lamp has lost some.
        clipped = _widened((luma(pieces) > CLIPPED).float(), side // 4)
        trusted = _taper(plane, side // 3) * (1 - 0.9 * clipped)
        self._trusted = F.pad(trusted, (0, size[1] - plane.shape[-1], 0, size[0] - plane.shape[-2]))
        plane = periodic(plane, size)
        self._spectrum, self._slopes = rfft2(plane), rfft2(_gradients(plane) * self._trusted)
        self._lens = (gradient_power(size, plane.device) * (-0.5 * _LENS**2 * (side == SIDE))).exp()

    def evidence(self, kernels: list[np.ndarray], price: float) -> tuple[Tensor, Tensor]:
        """How each cartoon's edges correlate with themselves and with the photo's. One kernel may do."""
        transfers = rfft2(torch.stack([at_origin(kernel, self._size) for kernel in kernels]))[:, None]
        cartoon = _cartoon_edges(self._spectrum, transfers * self._lens, price, self._size)
        edges = rfft2(cartoon * self._trusted) * self._lens
        power, cross = (irfft2((edges.conj() * other).sum(1), self._size) for other in (edges, self._slopes))
        return _around_origin(power, self._side - 1), _around_origin(cross, self._side // 2)


def _fitted(power: Tensor, cross: Tensor, start: np.ndarray) -> np.ndarray:
    """Non-negative least squares, by accelerated projected gradients."""
    side, level = len(start), float(power[len(power) // 2, len(power) // 2])
    if level < 1e-6:  # There is no edge.
        return start
    size = (cv2.getOptimalDFTSize(len(power)),) * 2
    gains = rfft2(at_origin(power.numpy() / level, size)).real.clamp(min=0) + _RIDGE
    step = 1 / float(gains.max())
    kept, pull = 1 - step * gains, step * cross / level
    kernel = ahead = torch.from_numpy(start)
    for i in range(_STEPS):
        last, kernel = kernel, (irfft2(rfft2(ahead, size) * kept, size)[:side, :side] + pull).relu_()
        ahead = last.lerp(kernel, 1 + i / (i + 3))
    return _tidied(kernel.numpy())


def _around_origin(planes: Tensor, reach: int) -> Tensor:
    rows, columns = (torch.arange(-reach, reach + 1) % length for length in planes.shape[1:])
    return planes[:, rows][..., columns]


def _widened(mask: Tensor, reach: int) -> Tensor:
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    return torch.from_numpy(np.stack([cv2.dilate(one, square) for one in mask[:, 0].numpy()]))[:, None]


def _gradients(plane: Tensor) -> Tensor:
    return torch.cat([plane.roll(-1, 2) - plane, plane.roll(-1, 3) - plane], 1)


def _taper(plane: Tensor, width: int) -> Tensor:
    down, across = (torch.arange(side).minimum(torch.arange(side).flip(0)) for side in plane.shape[-2:])
    return (down[:, None] / width).clamp(max=1) * (across / width).clamp(max=1)


def _cartoon_edges(spectrum: Tensor, transfer: Tensor, price: float, size: tuple[int, int]) -> Tensor:
    """By half-quadratic splitting; `price` is that of each non-zero gradient."""
    evidence, power = transfer.conj() * spectrum, transfer.abs() ** 2 + 1e-9
    smoothness = gradient_power(size, spectrum.device)
    edges = _gradients(irfft2(evidence * (power + 0.02 * smoothness).reciprocal(), size))
    for weight in (price * 3 * 3.0 ** np.arange(5)).tolist():
        edges = _above(edges, price / weight)
        pull = edges[:, :1].roll(1, 2) - edges[:, :1] + edges[:, 1:].roll(1, 3) - edges[:, 1:]
        spectrum = rfft2(pull).mul_(weight).add_(evidence).mul_((power + weight * smoothness).reciprocal())
        edges = _gradients(irfft2(spectrum, size))
    return _above(edges, price / weight)


def _above(edges: Tensor, least: float) -> Tensor:
    return edges.mul_(edges[:, :1].square().addcmul_(edges[:, 1:], edges[:, 1:]).gt_(least))


def _tidied(kernel: np.ndarray) -> np.ndarray:
    """Without specks, and summing to one."""
    if kernel.sum() <= 0:
        return np.pad(np.ones((1, 1), np.float32), len(kernel) // 2)
    kernel = (kernel * (kernel > _FAINT * np.square(kernel).sum() / kernel.sum())).astype(np.float32)
    labels = cv2.connectedComponents((kernel > 0).astype(np.uint8))[1]
    masses = np.bincount(labels.ravel(), kernel.ravel())
    kernel *= (masses >= 0.05 * masses.max())[labels]
    return kernel / kernel.sum()


def _centre(kernel: np.ndarray) -> list[float]:
    """How far down and across its weight lies from its middle."""
    return [float(kernel.sum(axis) @ (np.arange(len(kernel)) - len(kernel) // 2)) for axis in (1, 0)]


def _centred(kernel: np.ndarray) -> np.ndarray:
    """By whole pixels, which does not soften it."""
    kernel = _tidied(kernel)
    return np.roll(kernel, [-round(offset) for offset in _centre(kernel)], (0, 1))


def _exactly_centred(kernel: np.ndarray) -> np.ndarray:
    """So that the picture does not move."""
    down, across = _centre(kernel)
    shift = np.array([[1, 0, -across], [0, 1, -down]])
    kernel = cv2.warpAffine(kernel, shift, (len(kernel),) * 2, flags=cv2.INTER_CUBIC).clip(0)
    return kernel / kernel.sum()
