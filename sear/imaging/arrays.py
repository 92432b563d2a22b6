"""Operations on H x W x 3 float32 arrays in 0..1, from which damage is simulated."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator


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
