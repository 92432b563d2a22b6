"""Point-spread functions: square, odd-sized convolution kernels that sum to one."""

import math

import numpy as np


def path_kernel(x: np.ndarray, y: np.ndarray, weight: np.ndarray, *, snap: bool = False) -> np.ndarray:
    """The trace of a point of light that dwells for `weight` at each offset (x, y).

    With `snap` the offsets are rounded to whole pixels; otherwise they are spread bilinearly.
    """
    if snap:
        x, y = np.round(x), np.round(y)
    radius = math.ceil(max(np.abs(x).max(), np.abs(y).max())) + 1
    grid = np.arange(-radius, radius + 1)
    across = np.maximum(0, 1 - np.abs(grid - x[:, None]))
    down = np.maximum(0, 1 - np.abs(grid - y[:, None]))
    kernel = (down * weight[:, None]).T @ across
    return (kernel / kernel.sum()).astype(np.float32)


def trail_kernel(sigma: float, angle: float, reach: float | None = None, *, snap: bool = False) -> np.ndarray:
    """A one-sided line that fades like a Gaussian. `angle` is in radians, clockwise from the right."""
    reach = 3 * sigma if reach is None else reach
    along = np.arange(0, reach + 1e-6, min(1.0, sigma / 3))
    fade = np.exp(-0.5 * (along / sigma) ** 2)
    return path_kernel(along * math.cos(angle), along * math.sin(angle), fade, snap=snap)


def line_kernel(length: float, angle: float) -> np.ndarray:
    """An even, centred line: movement at a steady speed."""
    along = np.linspace(-length / 2, length / 2, math.ceil(3 * length) + 1)
    return path_kernel(along * math.cos(angle), along * math.sin(angle), np.ones_like(along))


def disk_kernel(radius: float, *, snap: bool = False) -> np.ndarray:
    """A lens out of focus. With `snap` a pixel is wholly in or out; otherwise the rim is anti-aliased."""
    grid = np.arange(-math.ceil(radius) - 1, math.ceil(radius) + 2)
    distance = np.hypot(grid, grid[:, None])
    kernel = 1.0 * (distance <= radius) if snap else np.clip(radius + 0.5 - distance, 0, 1)
    return (kernel / kernel.sum()).astype(np.float32)


def gaussian_kernel(sigma: float) -> np.ndarray:
    grid = np.arange(-math.ceil(3 * sigma), math.ceil(3 * sigma) + 1)
    kernel = np.exp(-0.5 * (grid**2 + grid[:, None] ** 2) / sigma**2)
    return (kernel / kernel.sum()).astype(np.float32)
