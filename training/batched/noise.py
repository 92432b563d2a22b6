"""White noise, and a camera's grain."""

import functools

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from training.batched.draws import each, log_uniform, uniform
from training.batched.optics import gaussian


def white_noise(images: Tensor, rng: Generator, high: float = 52) -> Tensor:
    grey, shot, strong = rng.random((3, len(images))) < [[0.08], [0.35], [0.75]]
    field = torch.randn_like(images)
    if grey.any():
        field = field[:, :1].where(each(grey, images), field)
    even = uniform(images, rng, np.where(strong, 15, 4), np.where(strong, high, 15)) / 255
    sigma = (images.sqrt() * uniform(images, rng, 0.6 / 16, 3.3 / 16)).where(each(shot, images), even)
    return images.addcmul(field, sigma)


def camera_noise(images: Tensor, rng: Generator, low: float = 2.0, high: float = 18.0) -> Tensor:
    """Sensor noise after demosaicing, colour smoothing, sharpening and the tone curve."""
    count, field = len(images), torch.randn_like(images)
    field = _demosaiced(field[:, :1]).where(each(rng.random(count) < 0.5, images), field)
    field = field * each(rng.uniform(1, (1.5, 1, 1.6), (count, 3)), images)
    luma = field.mean(1, keepdim=True)
    chroma = gaussian(field - luma, log_uniform(images, rng, 0.4, 3.5))
    luma = gaussian(luma, uniform(images, rng, 0.2, 1.0))
    luma = luma + (luma - gaussian(luma, 1.3)) * uniform(images, rng, -0.4, 1.2)
    field = luma / _size(luma) + chroma * (uniform(images, rng, 0.15, 1.2) / _size(chroma))
    # Shot noise grows with the signal; the tone curve then stretches shadows and flattens highlights.
    field *= ((images + 0.04).log_() * uniform(images, rng, -0.3, 0.5)).exp_()
    field *= 1.02 - uniform(images, rng, 0, 0.9) * images
    return images.addcmul(field, log_uniform(images, rng, low, high) / 255 / _size(field))


def _size(field: Tensor) -> Tensor:
    return field.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-6


def _demosaiced(mosaic: Tensor) -> Tensor:
    sites, weights = _bayer(mosaic.shape[-1], mosaic.device)
    return F.conv2d(mosaic * sites, weights, padding=1, groups=3)


@functools.cache
def _bayer(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Where each colour is sensed, and the bilinear weights that fill in the rest."""
    odd = torch.arange(side) % 2
    sites = torch.stack([odd[:, None] + odd == colour for colour in range(3)]).float()
    square, cross = [[1, 2, 1], [2, 4, 2], [1, 2, 1]], [[0, 1, 0], [1, 4, 1], [0, 1, 0]]
    return sites.to(device), torch.tensor([square, cross, square], device=device)[:, None] / 4
