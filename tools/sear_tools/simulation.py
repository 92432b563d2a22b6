"""The damage of AgenticIR's MiO100 protocol (arXiv 2410.17809), on H x W x 3 float32 arrays in 0..1."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import compress, convolve, disk_kernel, map_value, shrink, smooth_field, trail_kernel


def noise(image: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.5:
        return image + rng.standard_normal(image.shape, np.float32) * (rng.uniform(20, 50) / 255)
    return image + (rng.poisson(image * 256).astype(np.float32) / 256 - image) * rng.uniform(1, 3)


def jpeg(image: np.ndarray, rng: Generator) -> np.ndarray:
    return compress(image, int(rng.integers(10, 30)))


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


def motion(image: np.ndarray, rng: Generator) -> np.ndarray:
    radius, sigma = ((10, 3), (15, 5), (15, 8))[rng.integers(3)]
    return convolve(image, trail_kernel(sigma, rng.uniform(0, 2 * math.pi), 2 * radius, snap=True))


def defocus(image: np.ndarray, rng: Generator) -> np.ndarray:
    return convolve(image, disk_kernel((3, 4, 6)[rng.integers(3)], snap=True))


def rain(image: np.ndarray, rng: Generator) -> np.ndarray:
    length, tilt = int(rng.integers(20, 41)), math.radians(rng.uniform(-30, 30))
    streak = np.zeros((45, 45), np.float32)
    dx, dy = round(length / 2 * math.sin(tilt)), round(length / 2 * math.cos(tilt))
    cv2.line(streak, (22 - dx, 22 - dy), (22 + dx, 22 + dy), (1.0,))
    seeds = (rng.random(image.shape[:2]) < rng.uniform(0.002, 0.004)).astype(np.float32)
    layer = convolve(seeds, cv2.GaussianBlur(streak, (3, 3), 0.5))
    return image + (layer / max(float(layer.max()), 1.0))[..., None]


def lowres(image: np.ndarray, rng: Generator) -> np.ndarray:
    return shrink(image, 4)
