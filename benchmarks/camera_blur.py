"""A camera's blur on a full-size photo. It shares no code with the training's."""

import cv2
import numpy as np
from numpy.random import Generator

_MOMENTS = 400
_GRAIN = 2 / 255  # at middle grey
_QUALITY = 92


def shake(rng: Generator, span: float) -> np.ndarray:
    """A drift with the tremor of a hand on top. `span` is the distance between its farthest points."""
    time = np.linspace(0, 1, _MOMENTS)[:, None]
    path = time * rng.normal(size=2)
    for cycles in (0.5, 1.1, 2.3):
        path = path + np.sin(2 * np.pi * (cycles * time + rng.random(2))) * rng.normal(size=2) * 0.2 / cycles
    path *= span / np.linalg.norm(path[:, None] - path, axis=2).max()
    path -= path.mean(0)
    edges = np.arange(-int(span) - 0.5, int(span) + 1)
    kernel = cv2.GaussianBlur(np.histogram2d(path[:, 0], path[:, 1], [edges, edges])[0], (0, 0), 0.8)
    return kernel / kernel.sum()


def missed_focus(radius: float) -> np.ndarray:
    reach = int(radius) + 1
    fine = (np.arange(4 * (2 * reach + 1)) + 0.5) / 4 - reach - 0.5
    disk = (np.hypot(fine, fine[:, None]) < radius).reshape(2 * reach + 1, 4, -1, 4).mean((1, 3))
    return disk / disk.sum()


def photographed(image: np.ndarray, kernel: np.ndarray, rng: Generator) -> np.ndarray:
    """8-bit RGB, blurred as light, with shot noise, and saved as a JPEG."""
    levels = np.arange(256, dtype=np.float32) / 255
    light = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)[image]
    light = cv2.filter2D(light, -1, kernel, borderType=cv2.BORDER_REFLECT).clip(0)
    pixels = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    pixels += rng.standard_normal(pixels.shape, np.float32) * _GRAIN * (1.4 - 0.8 * pixels)
    bgr = (pixels[..., ::-1].clip(0, 1) * 255).round().astype(np.uint8)
    decoded = cv2.imdecode(
        cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1], cv2.IMREAD_COLOR_RGB
    )
    assert decoded is not None
    return decoded
