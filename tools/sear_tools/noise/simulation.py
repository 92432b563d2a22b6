"""The damage of AgenticIR's MiO100 protocol (arXiv 2410.17809), on H x W x 3 float32 arrays in 0..1."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import compress, convolve


def noise(image: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.5:
        return image + rng.standard_normal(image.shape, np.float32) * (rng.uniform(20, 50) / 255)
    return image + (rng.poisson(image * 256).astype(np.float32) / 256 - image) * rng.uniform(1, 3)


def jpeg(image: np.ndarray, rng: Generator) -> np.ndarray:
    return compress(image, int(rng.integers(10, 30)))


def rain(image: np.ndarray, rng: Generator) -> np.ndarray:
    length, tilt = int(rng.integers(20, 41)), math.radians(rng.uniform(-30, 30))
    streak = np.zeros((45, 45), np.float32)
    dx, dy = round(length / 2 * math.sin(tilt)), round(length / 2 * math.cos(tilt))
    cv2.line(streak, (22 - dx, 22 - dy), (22 + dx, 22 + dy), (1.0,))
    seeds = (rng.random(image.shape[:2]) < rng.uniform(0.002, 0.004)).astype(np.float32)
    layer = convolve(seeds, cv2.GaussianBlur(streak, (3, 3), 0.5))
    return image + (layer / max(float(layer.max()), 1.0))[..., None]
