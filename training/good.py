"""Pictures that need no work, though they look as if they did."""

import cv2
import numpy as np
from numpy.random import Generator

from sear import imaging
from training import faults, graphics
from training.faults import log_uniform
from training.photos import Photos

_ENLARGERS = (cv2.INTER_CUBIC, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4, cv2.INTER_LINEAR)


def sharpened(image: np.ndarray, rng: Generator) -> np.ndarray:
    """As a camera or an editor does it."""
    halo = cv2.cvtColor(image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 1.6)), cv2.COLOR_RGB2GRAY)
    return (image + halo[..., None] * rng.uniform(0.3, 1.8)).clip(0, 1)


def crisp(photos: Photos, side: int, rng: Generator) -> np.ndarray:
    """The busier of a few patches, perhaps aliased, and sharpened: grass and gravel then look like noise."""
    large = round(side * rng.uniform(1, 1.5))
    patch = max((photos.patch(large, rng) for _ in range(3)), key=_busyness)
    method = (cv2.INTER_AREA, cv2.INTER_CUBIC, cv2.INTER_LINEAR)[rng.integers(3)]
    patch = cv2.resize(patch, (side, side), interpolation=method).clip(0, 1)
    return sharpened(patch, rng) if rng.random() < 0.8 else patch


def _busyness(image: np.ndarray) -> float:
    return float(np.quantile(np.abs(np.diff(image[::8, :, 1])), 0.4))


def low_key(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A lit subject on black."""
    field = imaging.smooth_field(image.shape, int(rng.integers(2, 6)), rng)
    edge = float(np.quantile(field[::4, ::4], rng.uniform(0.4, 0.95)))
    lit = np.clip((field - edge) * log_uniform(rng, 3, 40) + 0.5, 0, 1)[..., None]
    black = rng.uniform(0, 0.15) ** 2
    return black + (1 - black) * image ** rng.uniform(1, 1.6) * lit**2


def misty(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Soft shapes in a mist."""
    soft = faults.in_part(faults.defocus(rng), rng.uniform(0.1, 0.6), rng).render(image)
    return faults.render(soft, [faults.distant_haze(rng)])


def foggy(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A few pale shapes in an empty, nearly grey frame."""
    down = np.linspace(0, 1, len(image), dtype=np.float32)[:, None]
    field = imaging.smooth_field(image.shape, int(rng.integers(2, 7)), rng) + down * rng.uniform(0, 3)
    edge = float(np.quantile(field[::4, ::4], rng.uniform(0.5, 0.92)))
    near = np.clip((field - edge) * log_uniform(rng, 1.5, 20), 0, 1)[..., None] * rng.uniform(0.1, 0.9)
    tint = 1 + rng.normal(0, 0.03) * np.array([1, 0, -1], np.float32)
    air = rng.uniform(0.45, 1) * tint * (1 - rng.uniform(0, 0.2) * down[..., None])
    shapes = (image + (image.mean(2, keepdims=True) - image) * rng.uniform(0.4, 1)) * rng.uniform(0.2, 0.8)
    return (air + (shapes - air) * (near + rng.uniform(0, 0.05))).clip(0, 1).astype(np.float32)


def on_a_backdrop(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A subject on a wall, a cloth or a sky of one colour, which is no cast."""
    field = imaging.smooth_field(image.shape, int(rng.integers(3, 8)), rng)
    edge = float(np.quantile(field[::4, ::4], rng.uniform(0.65, 0.99)))
    subject = np.clip((field - edge) * log_uniform(rng, 30, 300), 0, 1)[..., None]
    hsv = np.array([[[rng.uniform(0, 360), min(1, rng.uniform(0.15, 1.3)), rng.uniform(0.5, 1)]]], np.float32)
    shade = 1 - rng.uniform(0, 0.3) * imaging.smooth_field(image.shape, 2, rng)[..., None]
    backdrop = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * shade
    return (backdrop + (image - backdrop) * subject).astype(np.float32)


def of_one_colour(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A close-up of a leaf, a petal or paint, or a glowing sky: purer in colour than a wrong white is."""
    hsv = cv2.cvtColor(
        cv2.GaussianBlur(image, (0, 0), len(image) * log_uniform(rng, 0.002, 0.05)), cv2.COLOR_RGB2HSV
    )
    hsv[..., 0] = (rng.uniform(0, 360) + rng.normal(0, 25) * (hsv[..., 2] + hsv[..., 1])) % 360
    hsv[..., 1] = 1 - (1 - hsv[..., 1]) * hsv[..., 2] ** 2 * rng.uniform(0, 0.35)
    hsv[..., 2] = 1 - (1 - hsv[..., 2]) * rng.uniform(0.5, 1)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


def on_white(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A well-exposed subject on paper, on snow or under a white sky."""
    down = np.linspace(0, 1, len(image), dtype=np.float32)[:, None]
    field = imaging.smooth_field(image.shape, int(rng.integers(3, 10)), rng) + down * rng.uniform(-0.5, 2)
    edge = float(np.quantile(field[::4, ::4], rng.uniform(0.3, 0.9)))
    subject = np.clip((field - edge) * log_uniform(rng, 10, 300), 0, 1)[..., None]
    drifts = (1 - image.mean(2, keepdims=True)) * np.array([1, 0.85, rng.uniform(0.4, 1)], np.float32)
    white = 1.0 if rng.random() < 0.45 else rng.uniform(0.85, 1) - drifts * rng.uniform(0, 0.25)
    return white + (image - white) * subject


def sunset(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A glowing sky over a dim, warm land, or over its reflection."""
    down = np.linspace(0, 1, len(image), dtype=np.float32)[:, None]
    horizon, across = rng.uniform(0.35, 0.8), down.T - rng.uniform(0.1, 0.9)
    far = np.hypot((down - horizon) * rng.uniform(1, 2.5), across * rng.uniform(0.1, 1.2))[..., None]
    sun = np.array([1.15, rng.uniform(0.6, 1), rng.uniform(0.15, 0.6)])
    zenith = np.array([rng.uniform(0.15, 0.8), rng.uniform(0.15, 0.4), rng.uniform(0.05, 0.5)])
    clouds = 1 + rng.uniform(0, 0.8) * (image.mean(2, keepdims=True) - 0.6)
    sky = (zenith + (sun - zenith) * np.exp(-far * rng.uniform(1.5, 5))) * clouds
    skyline = imaging.smooth_field((1, len(image)), int(rng.integers(3, 24)), rng) * rng.uniform(0, 0.25)
    ground = np.clip((down - horizon + skyline) * 60, 0, 1)[..., None]
    land = image * (sky if rng.random() < 0.5 else sun**0.5) * log_uniform(rng, 0.08, 0.7)
    return sky + (land - sky) * ground


def candlelit(image: np.ndarray, rng: Generator) -> np.ndarray:
    return low_key(image, rng) ** (np.array([0.9, 1.25, 2]) ** rng.uniform(0.5, 1.5))


def unedited(image: np.ndarray, rng: Generator) -> np.ndarray:
    """As a camera gives it: with no true black or white, and a white that is a bit off."""
    black, white = rng.uniform(0, 0.07), rng.uniform(0.75, 1) * rng.normal(1, 0.025, 3)
    return (black + (white - black) * image).clip(0, 1).astype(np.float32)


def close_up(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A small part of a square picture, which seldom holds a black, a white or a grey."""
    side = round(len(image) * rng.uniform(0.3, 0.65))
    top, left = rng.integers(len(image) - side + 1, size=2)
    size = [round(side * rng.uniform(1, 2.2)) // 4 * 4] * 2
    part = image[top : top + side, left : left + side]
    return cv2.resize(part, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)


def drawn(image: np.ndarray, rng: Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.25:
        return graphics.screenshot(image, rng)
    if kind < 0.45:  # on pure white
        return (graphics.screenshot(image, rng) * 1.35).clip(0, 1) ** rng.uniform(1, 3)
    return graphics.lettered(image, rng, (10, 60)) if kind < 0.55 else graphics.starry(image, rng)


def enlarged(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A small, perhaps compressed copy that somebody enlarged. No kernel brings its detail back."""
    factor = log_uniform(rng, 1.6, 5) if rng.random() < 0.85 else rng.uniform(5, 10)
    small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.3:
        small = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 0.9))
    if rng.random() < 0.3:
        small = faults.render(small, [faults.camera_noise(rng, 1, 6)])
    if rng.random() < 0.8:
        small = imaging.compress(small, int(rng.integers(30, 96)))
    return cv2.resize(small, image.shape[1::-1], interpolation=_ENLARGERS[rng.integers(4)]).clip(0, 1)
