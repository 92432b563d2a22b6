"""What time does to a print's dyes."""

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import smooth_field
from training.faults import log_uniform

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# The share of cyan, magenta and yellow that is lost, relative to the weakest dye.
_STOCKS = ((1, 0.25, 0.7), (1, 0.35, 0.3), (0.9, 0.7, 0.15), (0.5, 1, 0.5), (0.4, 0.6, 1), (1, 1, 1))


def faded(image: np.ndarray, rng: Generator, *, neutral: bool = False) -> np.ndarray:
    """Each dye is lost at its own rate, and the paper stains. `neutral` is silver, which fades as one."""
    stock = np.array(_STOCKS[rng.choice(len(_STOCKS), p=(0.3, 0.22, 0.2, 0.09, 0.07, 0.12))])
    rates = np.ones(3) if neutral else rng.random(3) if rng.random() < 0.2 else stock + rng.normal(0, 0.1, 3)
    worst = rng.uniform(0.15, 0.65) if rng.random() < 0.85 else rng.uniform(0.65, 0.85)
    even = rng.uniform(0, 0.5)
    kept = (1 - worst * (even + (1 - even) * (rates / rates.max()).clip(0, 1))).astype(np.float32)
    stain = rng.uniform(0, 0.28) * rng.random() ** 0.5 * (np.array([0.15, 0.4, 1]) + rng.normal(0, 0.15, 3))
    if (kind := rng.random()) < 0.38:
        floor = log_uniform(rng, 0.004, 0.15)  # No dye is perfectly dense.
        light = np.maximum(image, floor) if rng.random() < 0.3 else floor + (1 - floor) * image
        density = -np.log(light)
        if rng.random() < 0.4:  # Each dye absorbs a little of its neighbours' light too.
            spill = np.eye(3) + rng.uniform(0, 0.22, (3, 3)) * rng.random()
            spill /= spill.sum(1, keepdims=True)
            density = cv2.transform(density, spill @ np.diag(kept) @ np.linalg.inv(spill))
        else:
            density = density * kept
        image = np.exp(-density.clip(0))
    elif kind < 0.68:  # Light bleaches as much dye from the highlights as from the shadows.
        image = 1 - (1 - image) * (kept if kind < 0.56 else kept**0.6)
        image = _bent(image, rng, neutral) if rng.random() < 0.35 else image
    else:  # Copies and scans of copies: any smaller range, for each colour its own.
        spread = rng.uniform(0.2, 1) * (not neutral)
        low = (rng.uniform(0.04, 0.3) + spread * rng.uniform(-0.15, 0.15, 3)).clip(0.01)
        high = (rng.uniform(0.68, 1) + spread * rng.uniform(-0.13, 0.13, 3)).clip(0, 1)
        image = low + (high - low) * (_bent(image, rng, neutral) if rng.random() < 0.75 else image)
    if not neutral and kind < 0.68:
        image = image * (1 - stain.clip(0, 1))
    if rng.random() < 0.4:
        grey = (image @ _LUMA)[..., None]
        image = grey + (image - grey) * rng.uniform(0.55, 1)
    return (_scanned(image, rng) if kind < 0.68 else image).astype(np.float32)


def _bent(image: np.ndarray, rng: Generator, neutral: bool) -> np.ndarray:
    powers = np.exp(rng.normal(-0.03, 0.1) + rng.normal(0, 0.14, 3) * (not neutral))
    return image.clip(0) ** powers.astype(np.float32)


def _scanned(image: np.ndarray, rng: Generator) -> np.ndarray:
    """With flare, and perhaps an exposure, a black point or a curve that the scanner chose."""
    if rng.random() < 0.4:
        flare = rng.uniform(0, 0.16)
        image = flare + (1 - flare) * image
    if (kind := rng.random()) < 0.12:
        black = float(image.min()) * rng.uniform(0.3, 1)
        image = (image - black) / (1 - black + 1e-3)
    elif kind < 0.3:
        image = image.clip(0) ** rng.uniform(1, 1.7)
    return image * (rng.uniform(0.55, 1) if kind < 0.2 else rng.uniform(0.88, 1.02) if kind < 0.6 else 1)


def grey(image: np.ndarray, rng: Generator) -> np.ndarray:
    """As a black-and-white film of some sensitivity sees it."""
    return cv2.transform(image, np.tile(rng.dirichlet((3, 5, 2)), (3, 1)))


def toned(
    image: np.ndarray, rng: Generator, colours: np.ndarray | None = None, *, stained: bool = True
) -> np.ndarray:
    """A grey picture in sepia, or on tinted paper. With `colours` it is tinted by hand as well."""
    warmth, yellow = log_uniform(rng, 0.02, 0.42), rng.uniform(-0.25, 0.42)
    hue = warmth * np.array([0.8 - yellow, yellow, -1 + 0.7 * (0.42 - yellow)])
    hue = rng.normal(0, 0.015, 3) if rng.random() < 0.2 else hue
    peak, width = rng.uniform(0.3, 0.85), rng.uniform(0.35, 1.2)
    tinted = image + (hue - hue @ _LUMA).astype(np.float32) * 0.7 * np.exp(-(((image - peak) / width) ** 2))
    # Stains, silver that shines through, and the painter's few colours.
    for stain in ((0.1, -0.12, -0.6), (-0.08, 0, 0.08)) * stained:
        field = smooth_field(image.shape, int(log_uniform(rng, 2, 30)), rng)[..., None]
        tinted += (field - rng.uniform(0.3, 0.9)).clip(0) * image * np.array(stain) * 1.5 * rng.random() ** 2
    if colours is not None:
        painted = (smooth_field(image.shape, 6, rng) > rng.uniform(0.55, 0.75))[..., None]
        chroma = cv2.GaussianBlur((colours - colours.mean(2, keepdims=True)) * painted, (0, 0), 1)
        tinted = tinted + chroma * rng.uniform(0.15, 0.5)
    return tinted
