"""JPEG's loss, without the entropy coding: colour at half size, and quantised blocks."""

import functools
import io
import math

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from PIL import Image
from torch import Tensor

from training.batched.draws import quantise, upload, where

_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


def jpeg(images: Tensor, rng: Generator, low: int = 7, high: int = 70) -> Tensor:
    """On or off the grid, and once or twice."""
    count = len(images)
    quality = np.exp(rng.uniform(math.log(low), math.log(high), count)).round()
    shifted, twice = rng.random((2, count)) < [[0.25], [0.15]]
    again = np.maximum(quality, rng.integers(60, 96, count))
    top, left = rng.integers(8, size=2).tolist()
    images = where(~shifted, lambda part, _: compress(part, quality[~shifted]), images, rng)
    images = where(shifted, lambda part, _: compress(part, quality[shifted], top, left), images, rng)
    return where(twice, lambda part, _: compress(part, again[twice]), images, rng)


def compress(images: Tensor, quality: np.ndarray, top: int = 0, left: int = 0) -> Tensor:
    """As libjpeg does it, with the picture's corner at `top` and `left` in the grid."""
    height, width = images.shape[-2:]
    rim = (left, -(left + width) % 16, top, -(top + height) % 16)
    padded = F.pad(quantise(images), rim, mode="replicate")
    planes = (upload(255 * _YCBCR, images) @ padded.flatten(2)).view_as(padded).round_()
    percent = np.where(quality < 50, 5000 // quality, 200 - 2 * quality)[:, None, None, None]
    steps = upload(((_tables() * percent + 50) // 100).clip(1, 255), images)
    luma = _quantised(planes[:, :1] - 128, steps[:, :1]) + 128
    chroma = _quantised(F.avg_pool2d(planes[:, 1:], 2), steps[:, 1:])
    planes = torch.cat([luma, F.interpolate(chroma, scale_factor=2, mode="bilinear").round_()], 1)
    colours = (upload(np.linalg.inv(_YCBCR) / 255, images) @ planes.flatten(2)).view_as(planes)
    return quantise(colours[..., top : top + height, left : left + width])


def _quantised(planes: Tensor, steps: Tensor) -> Tensor:
    count, channels, height, width = planes.shape
    blocks = planes.reshape(count, channels, height // 8, 8, width // 8, 8).transpose(3, 4)
    cosines, steps = _cosines(planes.device), steps.flatten(2)[:, :, None]
    levels = (blocks.reshape(count, channels, -1, 64) @ cosines.T / steps).round_()
    decoded = ((levels * steps) @ cosines).round_().clamp_(-128, 127)
    return decoded.view(blocks.shape).transpose(3, 4).reshape(planes.shape)


@functools.cache
def _cosines(device: torch.device) -> Tensor:
    """The discrete cosine transform of a flattened block."""
    line = (torch.arange(8)[:, None] * (torch.arange(8) + 0.5) * math.pi / 8).cos()
    line = F.normalize(line, dim=1)
    return torch.kron(line, line).to(device)


@functools.cache
def _tables() -> np.ndarray:
    """The standard's steps for luma and chroma, which libjpeg writes unscaled at quality 50."""
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "JPEG", quality=50)
    return np.reshape(list(vars(Image.open(file))["quantization"].values()), (2, 8, 8))
