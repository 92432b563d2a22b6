"""Wrong light for `sear bench`, on H x W x 3 float32 arrays in 0..1.

Darkness and haze are those of AgenticIR's MiO100 protocol (arXiv 2410.17809).
"""

import numpy as np
from numpy.random import Generator

from sear.imaging import map_value, smooth_field

_GAMMA = 2.2
_WAVELENGTHS = np.array([610e-9, 550e-9, 465e-9])  # at which red, green and blue are taken
_SECOND_RADIATION_CONSTANT = 1.4388e-2


def dark(image: np.ndarray, rng: Generator) -> np.ndarray:
    drop, gamma, top = rng.uniform(30, 50) / 255, rng.uniform(0.5, 0.7), rng.uniform(100, 150) / 255
    curves = (lambda v: v - drop, lambda v: v ** (1 / gamma), lambda v: v * (top / max(float(v.max()), 1e-6)))
    return map_value(image, curves[rng.integers(3)])


def haze(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Photos come without depth, so it is made up: the top is far, with smooth variation."""
    ramp = np.linspace(1, 0, image.shape[0], dtype=np.float32)[:, None]
    depth = 0.2 + 0.5 * ramp + 0.5 * smooth_field(image.shape, 4, rng)
    transmission = np.exp(-rng.uniform(0.6, 1.8) * depth / depth.max())[..., None]
    return image * transmission + rng.uniform(0.7, 1.0) * (1 - transmission)


def bright(image: np.ndarray, rng: Generator) -> np.ndarray:
    """One to two stops too much, clipped."""
    return (image * 2 ** (rng.uniform(1, 2) / _GAMMA)).clip(0, 1)


def cast(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Light that is 50 to 130 mireds warmer or cooler than the camera was set for, by Wien's law."""
    mireds = rng.choice((-1, 1)) * rng.uniform(50, 130)
    gains = np.exp(-_SECOND_RADIATION_CONSTANT * mireds * 1e-6 * (1 / _WAVELENGTHS - 1 / _WAVELENGTHS[1]))
    return (image * gains ** (1 / _GAMMA)).astype(np.float32)
