"""A wrong exposure or white balance, made in the light that reached the sensor, before the camera's curve."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import smooth_field
from sear_tools.light.grading import CROSSTALK
from training.faults import log_uniform

_LUMA = np.array([0.299, 0.587, 0.114])


def _reshot(image: np.ndarray, change: Callable[[np.ndarray], np.ndarray], rng: Generator) -> np.ndarray:
    """Cameras' curves differ in how they roll off towards white, and in how steeply they leave black."""
    shoulder, toe = rng.uniform(0, 0.8) * (rng.random() < 0.6), rng.uniform(0, 0.12)
    power = rng.uniform(1.9, 2.2) + 4 * toe
    black = (toe / (1 + toe)) ** power
    light = (cv2.pow((image + toe) / (1 + toe), power) - black) / (1 - black)
    light = change(light / (1 - shoulder * light)).clip(0).astype(np.float32)
    light = (light / (1 + shoulder * light)).clip(0, 1)
    return (cv2.pow(light * (1 - black) + black, 1 / power) * (1 + toe) - toe).clip(0, 1)


def exposed(image: np.ndarray, stops: float | np.ndarray, rng: Generator) -> np.ndarray:
    # Lamps and glints that were clipped are brighter than they seem.
    beyond = log_uniform(rng, 1, 12) if np.max(stops) < 0 and rng.random() < 0.4 else 1
    excess = 1 + (beyond - 1) * (image[..., 1:2] * 20 - 19).clip(0)
    return _reshot(image, lambda light: light * excess * 2**stops, rng)


def miscast(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Mostly a bulb's orange; also the blue of shade, a tube's green, or its setting used in daylight."""
    if (kind := rng.random()) < 0.7:
        warmth = log_uniform(rng, 0.2, 0.95) if kind < 0.48 else -log_uniform(rng, 0.18, 0.65)
        green = rng.normal(0.06 * max(warmth, 0), 0.06)
    elif kind < 0.84:
        warmth, green = -rng.uniform(0.12, 0.4), -rng.uniform(0.04, 0.2)
    else:
        warmth, green = rng.normal(0.1, 0.2), rng.choice((1, 1, -1)) * rng.uniform(0.18, 0.45)
    gains = np.exp([warmth * rng.uniform(0.4, 1), green, -warmth * rng.uniform(0.9, 1.5)])
    sensor = np.eye(3) + np.array(CROSSTALK) * rng.uniform(0.2, 1.1) * (rng.random() < 0.6)
    matrix = np.linalg.inv(sensor) @ np.diag(gains) @ sensor
    matrix /= (matrix.sum(1) @ _LUMA) ** rng.uniform(0.5, 1.1)
    cast = _reshot(image, lambda light: cv2.transform(light, matrix), rng)
    burnt = (image.min(2, keepdims=True) * 8 - 7).clip(0, 1) * (rng.random() < 0.55)
    return cast + (image - cast) * burnt


def under_water(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Water takes the red out of light, and scatters blue or green into it."""
    path = 1 + rng.uniform(0, 0.7) * (smooth_field(image.shape, 3, rng)[..., None] - 0.5)
    loss = np.array([rng.uniform(0.9, 3), rng.uniform(0.05, 0.6), rng.uniform(0.05, 0.6)], np.float32)
    water = np.array([rng.uniform(0, 0.05), rng.uniform(0.12, 0.4), rng.uniform(0.12, 0.5)], np.float32)
    veil, gain = water * (1 - np.exp(-path * log_uniform(rng, 0.03, 0.7))), rng.uniform(0.9, 1.3)
    return _reshot(image, lambda light: gain * (light * np.exp(-path * loss) + veil), rng)
