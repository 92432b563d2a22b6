"""The damage of AgenticIR's MiO100 protocol (arXiv 2410.17809), on H x W x 3 float32 arrays in 0..1."""

import math

import numpy as np
from numpy.random import Generator

from sear.imaging import convolve, disk_kernel, trail_kernel


def motion(image: np.ndarray, rng: Generator) -> np.ndarray:
    radius, sigma = ((10, 3), (15, 5), (15, 8))[rng.integers(3)]
    return convolve(image, trail_kernel(sigma, rng.uniform(0, 2 * math.pi), 2 * radius, snap=True))


def defocus(image: np.ndarray, rng: Generator) -> np.ndarray:
    return convolve(image, disk_kernel((3, 4, 6)[rng.integers(3)], snap=True))
