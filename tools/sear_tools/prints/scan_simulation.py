"""Negatives, textured paper and tramlines for the benchmarks, on H x W x 3 float32 arrays in 0..1."""

import math

import numpy as np
from numpy.random import Generator

from sear.imaging import smooth_field

_GAMMA = 2.2


def negative(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Above its toe, each dye's density grows with the logarithm of the exposure. The mask adds to it."""
    slopes = rng.uniform(0.45, 0.7) * rng.uniform((0.85, 0.95, 1), (1, 1.05, 1.2))
    light = image**_GAMMA
    light = light + rng.uniform(0, 0.25) * (
        light.mean(2, keepdims=True) - light
    )  # The layers' colours overlap.
    density = slopes * np.log10(1 + light / rng.uniform(0.008, 0.06))
    mask = rng.uniform(0.05, 0.3) + np.cumsum([0, rng.uniform(0.28, 0.55), rng.uniform(0.18, 0.45)])
    return (10 ** (-(density + mask) / _GAMMA)).astype(np.float32)


def paper_texture(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A honeycomb or a weave of 4 to 16 pixels, a little uneven, which shades the print and glints on it."""
    pitch, turn = math.exp(rng.uniform(math.log(4), math.log(16))), rng.uniform(0, math.pi)
    y, x = (axis + 2 * smooth_field(image.shape, 3, rng) for axis in np.indices(image.shape[:2]))
    count = 3 if rng.random() < 0.7 else 2
    angles = turn + np.arange(count) * (2 * math.pi / 3 if count == 3 else math.pi / 2)
    relief = np.tanh(
        0.6 * sum(np.cos((x * math.cos(a) + y * math.sin(a)) * math.tau / pitch) for a in angles)
    )
    relief = (relief - relief.mean()) / (relief.std() + 1e-6) * rng.uniform(0.012, 0.045)
    glint = rng.random()
    return (image + relief[..., None] * (glint + (1 - glint) * 2 * image)).clip(0, 1).astype(np.float32)


def tramlines(image: np.ndarray, rng: Generator) -> np.ndarray:
    """One to four nearly parallel lines from edge to edge, mostly light, whose depth varies along them."""
    image = image.transpose(1, 0, 2) if (upright := rng.random() < 0.4) else image
    (y, x), lean = np.indices(image.shape[:2]), rng.normal(0, 0.008)
    for _ in range(rng.integers(1, 5)):
        middle = rng.uniform(0.06, 0.94) * len(image) + (lean + rng.normal(0, 0.003)) * (x - x.mean())
        width = rng.uniform(0.4, 1.2) * max(1, max(image.shape) / 1200)
        depth = rng.uniform(0.2, 0.8) * (1 - 0.4 * smooth_field(image.shape, 8, rng))
        cover = depth * np.exp(-0.5 * ((y - middle) / width) ** 2)
        image = image + (float(rng.random() < 0.75) - image) * cover[..., None]
    return np.ascontiguousarray(image.transpose(1, 0, 2) if upright else image, np.float32)
