"""The damage of AgenticIR's MiO100 protocol (arXiv 2410.17809), on H x W x 3 float32 arrays in 0..1."""

import numpy as np
from numpy.random import Generator

from sear.imaging import shrink


def lowres(image: np.ndarray, rng: Generator) -> np.ndarray:
    return shrink(image, 4)
