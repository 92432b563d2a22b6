"""The mixed-degradation protocol of AgenticIR (arXiv 2410.17809), on H x W x 3 float32 arrays in 0..1."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging.kernels import disk_kernel, trail_kernel

GROUPS = {
    "A": (
        "rain+haze",
        "motion+lowres",
        "dark+noise",
        "defocus+jpeg",
        "noise+jpeg",
        "rain+lowres",
        "motion+dark",
        "defocus+haze",
    ),
    "B": ("motion+jpeg", "haze+noise", "defocus+lowres", "rain+dark"),
    "C": ("haze+motion+lowres", "rain+noise+lowres", "dark+defocus+jpeg", "motion+defocus+noise"),
}
MIXES = {mix: group for group, mixes in GROUPS.items() for mix in mixes}
_TASK_NAMES = {"motion": "motion_blur", "defocus": "defocus_blur", "lowres": "low_resolution"}


def to_bytes(image: np.ndarray) -> np.ndarray:
    return (np.clip(image, 0, 1) * 255 + 0.5).astype(np.uint8)


def from_bytes(image: np.ndarray) -> np.ndarray:
    return image.astype(np.float32) / 255


def convolve(image: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return cv2.filter2D(image, -1, kernel[::-1, ::-1].copy(), borderType=cv2.BORDER_REFLECT)


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    bgr = cv2.cvtColor(to_bytes(image), cv2.COLOR_RGB2BGR)
    decoded = cv2.imdecode(
        cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR
    )
    assert decoded is not None
    return from_bytes(cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB))


def shrink(image: np.ndarray, factor: int) -> np.ndarray:
    """Anti-aliased bicubic reduction by an even factor."""
    offset = np.abs(np.arange(4 * factor) - (2 * factor - 0.5)) / factor
    taps = np.where(
        offset < 1, 1.5 * offset**3 - 2.5 * offset**2 + 1, -0.5 * (offset - 1) * (offset - 2) ** 2
    )
    taps = (taps / taps.sum()).astype(np.float32)
    smooth = cv2.sepFilter2D(image, -1, taps, taps, borderType=cv2.BORDER_REFLECT)
    return np.ascontiguousarray(smooth[factor // 2 :: factor, factor // 2 :: factor])


def smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> np.ndarray:
    """A random H x W surface that spans 0..1 and varies over about `cells` places a side."""
    coarse = rng.random((cells, cells), np.float32)
    field = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return (field - field.min()) / max(float(np.ptp(field)), 1e-6)


def map_value(image: np.ndarray, curve: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Apply `curve` to the value of HSV, keeping hue and saturation."""
    value = np.maximum(np.maximum(image[..., :1], image[..., 1:2]), image[..., 2:])
    return image * (np.clip(curve(value), 0, 1) / np.maximum(value, 1e-6))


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


_DAMAGE = {kind.__name__: kind for kind in (noise, jpeg, dark, haze, motion, defocus, rain, lowres)}


def degrade(clean: np.ndarray, mix: str, rng: Generator) -> np.ndarray:
    """Apply a mix such as "dark+noise" to 8-bit pixels, rounding to 8 bits after each part."""
    for part in mix.split("+"):
        clean = to_bytes(_DAMAGE[part](from_bytes(clean), rng))
    return clean


def faults(mix: str) -> frozenset[str]:
    """The degradations in a mix, under the names that a diagnosis uses."""
    return frozenset(_TASK_NAMES.get(part, part) for part in mix.split("+"))
