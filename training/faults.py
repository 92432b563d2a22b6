"""Training damage, one fault at a time: much wider than the benchmark's, and repeatable.

Each function draws its parameters at once and returns a `Fault`, so that the same damage can be
rendered with and without any of the others.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from sear import imaging
from sear.imaging import kernels


@dataclass(frozen=True)
class Blur:
    shape: str  # trail, line, shake, disk or gaussian
    size: float
    angle: float
    kernel: np.ndarray


@dataclass(frozen=True)
class Fault:
    task: str
    render: Callable[[np.ndarray], np.ndarray]
    amount: float = 0.0  # blur: its spread in pixels; JPEG: the quality. Others are measured once rendered.
    blur: Blur | None = None


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _seeded(task: str, rng: Generator, render: Callable[[np.ndarray, Generator], np.ndarray]) -> Fault:
    seed = int(rng.integers(2**62))
    return Fault(task, lambda image: render(image, default_rng(seed)))


def white_noise(rng: Generator) -> Fault:
    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        channels = 1 if rng.random() < 0.08 else 3
        field = rng.standard_normal((*image.shape[:2], channels), np.float32)
        if rng.random() < 0.35:
            return image + field * np.sqrt(image / 256) * rng.uniform(0.6, 3.3)
        return image + field * ((rng.uniform(15, 52) if rng.random() < 0.75 else rng.uniform(4, 15)) / 255)

    return _seeded("noise", rng, render)


def camera_noise(rng: Generator, low: float = 2.0, high: float = 18.0) -> Fault:
    """Sensor noise after demosaicing, colour smoothing, sharpening and the tone curve."""

    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        shape = image.shape[:2]
        field: np.ndarray = rng.standard_normal((*shape, 3), np.float32)
        if rng.random() < 0.5 and min(shape) > 3:
            mosaic = (field[..., 0] * 4000 + 32768).clip(0, 65535).astype(np.uint16)
            method = (cv2.COLOR_BayerRG2RGB, cv2.COLOR_BayerGR2RGB_EA)[rng.integers(2)]
            field = (cv2.cvtColor(mosaic, method).astype(np.float32) - 32768) / 4000
        field *= np.array([rng.uniform(1, 1.5), 1, rng.uniform(1, 1.6)], np.float32)
        luma = cv2.transform(field, np.full((1, 3), 1 / 3))
        chroma = cv2.GaussianBlur(field - luma[..., None], (0, 0), log_uniform(rng, 0.4, 3.5))
        luma = cv2.GaussianBlur(luma, (0, 0), rng.uniform(0.2, 1.0))
        luma += (luma - cv2.GaussianBlur(luma, (0, 0), 1.3)) * rng.uniform(-0.4, 1.2)
        field = (luma / (luma.std() + 1e-6))[..., None] + chroma * (
            rng.uniform(0.15, 1.2) / (chroma.std() + 1e-6)
        )
        # Shot noise grows with the signal; the tone curve then stretches shadows and flattens highlights.
        envelope = (image + 0.04) ** rng.uniform(-0.3, 0.5) * (1.02 - rng.uniform(0, 0.9) * image)
        field *= envelope
        return image + field * (log_uniform(rng, low, high) / 255 / (field.std() + 1e-6))

    return _seeded("noise", rng, render)


def jpeg(rng: Generator, low: int = 7, high: int = 70) -> Fault:
    quality = round(log_uniform(rng, low, high))
    again = int(rng.integers(60, 96)) if rng.random() < 0.15 else 0
    shift = tuple(rng.integers(8, size=2)) if rng.random() < 0.25 else (0, 0)

    def render(image: np.ndarray) -> np.ndarray:
        moved = np.pad(image, ((shift[0], 0), (shift[1], 0), (0, 0)), "edge")
        image = imaging.compress(moved, quality)[shift[0] :, shift[1] :]
        return imaging.compress(image, max(again, quality)) if again else image

    return Fault("jpeg", render, quality)


def dark(rng: Generator, *, deep: bool = False) -> Fault:
    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        if deep:
            return image ** rng.uniform(0.9, 1.35) * log_uniform(rng, 0.05, 0.4)
        kind = rng.random()
        if kind < 0.27:
            drop = rng.uniform(25, 58) / 255
            return imaging.map_value(image, lambda v: v - drop)
        if kind < 0.54:
            power = 1 / rng.uniform(0.46, 0.73)
            return imaging.map_value(image, lambda v: v.clip(0) ** power)
        if kind < 0.81:
            return image * (min(rng.uniform(85, 165) / 255 / max(float(image.max()), 1e-3), 0.7))
        # Dusk and back-light: the shadows sink while lamps and sky stay bright.
        floor, power = log_uniform(rng, 0.1, 0.4), rng.uniform(2, 7)
        return imaging.map_value(image, lambda v: v * (floor + (1 - floor) * v**power))

    return _seeded("dark", rng, render)


def haze(rng: Generator) -> Fault:
    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        height, width = image.shape[:2]
        weight = rng.dirichlet((1.2, 1.0, 0.3, 0.3, 0.2)).astype(np.float32)
        down, across = (
            np.linspace(1, 0, height, dtype=np.float32)[:, None],
            np.linspace(0, 1, width, dtype=np.float32),
        )
        # Depth follows objects too: here, regions of one colour.
        objects = cv2.resize(cv2.resize(image, (24, 24), interpolation=cv2.INTER_AREA), (width, height))
        objects = cv2.transform(objects, rng.standard_normal((1, 3)))
        depth = (
            weight[0] * down ** rng.uniform(0.6, 1.6)
            + weight[1] * imaging.smooth_field(image.shape, int(rng.integers(2, 7)), rng)
            + weight[2] * (objects - objects.min()) / (np.ptp(objects) + 1e-6)
            + weight[3] * (across if rng.random() < 0.5 else 1 - across)
            + weight[4] * (1 - 1.41 * np.hypot(down - rng.uniform(0.4, 0.7), across - 0.5))
        )
        nearest = rng.uniform(0, 0.6)
        depth = nearest + (1 - nearest) * (depth - depth.min()) / (np.ptp(depth) + 1e-6)
        transmission = np.exp(
            -depth * (rng.uniform(0.55, 1.9) if rng.random() < 0.85 else rng.uniform(1.9, 2.8))
        )
        air = np.full(3, rng.uniform(0.68, 1.0), np.float32)
        if rng.random() < 0.35:
            warmth = rng.normal(0, 0.08) * np.array([1, 0.1, -1]) + rng.normal(0, 0.012, 3)
            air = (rng.uniform(0.5, 0.95) * (1 + warmth)).clip(0, 1).astype(np.float32)
            image = image * rng.uniform(0.7, 1.0)  # an overcast day
        return air + (image - air) * transmission[..., None]

    return _seeded("haze", rng, render)


def distant_haze(rng: Generator) -> Fault:
    """A landscape's: clear at one's feet and on things nearby, and thick towards the horizon."""

    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        down = np.linspace(1, 0, len(image), dtype=np.float32)[:, None]
        depth = np.minimum(down * rng.uniform(1, 2), 1) ** rng.uniform(0.5, 1.3)
        depth = rng.uniform(0.03, 0.25) + depth * (0.7 + 0.3 * imaging.smooth_field(image.shape, 5, rng))
        field = imaging.smooth_field(image.shape, int(rng.integers(4, 12)), rng) + down / 2
        near = field < np.quantile(field[::4, ::4], rng.uniform(0, 0.2))
        transmission = np.exp(-depth * np.where(near, rng.uniform(0, 0.4), 1) * rng.uniform(0.9, 2.6))
        air = rng.uniform(0.6, 0.95) * (1 + rng.normal(0, 0.07) * np.array([1, 0.1, -1]))
        return air.clip(0, 1) + (image - air.clip(0, 1)) * transmission[..., None]

    return _seeded("haze", rng, render)


def rain(rng: Generator) -> Fault:
    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        height, width = image.shape[:2]
        tilt, even = rng.uniform(-0.62, 0.62), rng.random() < 0.5
        layer = np.zeros((height, width), np.float32)
        for _ in range(1 if even else int(rng.integers(1, 4))):
            length = rng.uniform(16, 44) if even else log_uniform(rng, 8, 70)
            thickness = (
                (0.3 if rng.random() < 0.3 else rng.uniform(0.4, 1.0)) if even else rng.uniform(0.4, 1.5)
            )
            density = (
                rng.uniform(0.0015, 0.0045)
                if even
                else log_uniform(rng, 0.015, 0.15) / length / (0.5 + thickness)
            )
            layer += _streaks(
                (height, width), length, tilt + rng.normal(0, 0.03), thickness, density, even, rng
            )
        layer = (layer * (rng.uniform(0.2, 0.95) if even else rng.uniform(0.15, 0.8)))[..., None]
        return image + (layer if rng.random() < 0.65 else np.minimum(layer, 1) * (1 - image))

    return _seeded("rain", rng, render)


def _streaks(
    shape: tuple[int, int],
    length: float,
    tilt: float,
    thickness: float,
    density: float,
    even: bool,
    rng: Generator,
) -> np.ndarray:
    along = np.linspace(-length / 2, length / 2, int(length) + 1)
    fade = (
        np.ones_like(along) if even and rng.random() < 0.8 else np.cos(along / length * rng.uniform(2, 3.1))
    )
    streak = kernels.path_kernel(
        along * math.sin(tilt), along * math.cos(tilt), fade, snap=even and rng.random() < 0.5
    )
    streak = cv2.GaussianBlur(np.pad(streak, 3), (0, 0), thickness)
    streak = streak / streak.max()
    size = len(streak)
    canvas = np.zeros((shape[0] + 2 * size, shape[1] + 2 * size), np.float32)
    count = rng.poisson(density * (shape[0] + size) * (shape[1] + size))
    brightness = rng.uniform(1.0 if even and rng.random() < 0.7 else 0.25, 1.0, count).tolist()
    corners = rng.integers((shape[0] + size, shape[1] + size), size=(count, 2)).tolist()
    for (top, left), gain in zip(corners, brightness, strict=True):
        canvas[top : top + size, left : left + size] += gain * streak
    return canvas[size:-size, size:-size]


def motion(rng: Generator, shape: str | None = None) -> Fault:
    shape = shape or ("trail", "trail", "line", "shake")[rng.integers(4)]
    angle = rng.uniform(0, 2 * math.pi)
    if shape == "trail":
        size = log_uniform(rng, 2.3, 9.5)
        kernel = kernels.trail_kernel(size, angle, size * rng.uniform(1.8, 3.8), snap=rng.random() < 0.5)
    elif shape == "line":
        size = log_uniform(rng, 4, 26)
        kernel = kernels.line_kernel(size, angle)
    else:
        size = log_uniform(rng, 5, 40)
        heading = angle + np.cumsum(rng.normal(rng.normal(0, 0.04), rng.uniform(0.05, 0.3), 64))
        speed = np.exp(np.cumsum(rng.normal(0, 0.12, 64)))
        path = np.cumsum(speed * np.exp(1j * heading)) * size / speed.sum()
        path -= path.mean()
        kernel = kernels.path_kernel(path.real, path.imag, np.ones(64))
        kernel = cv2.GaussianBlur(np.pad(kernel, 3), (0, 0), rng.uniform(0.3, 1.1))
    return blurred("motion_blur", Blur(shape, size, angle, kernel))


def uneven_motion(rng: Generator) -> Fault:
    """A camera that turns, or things at several depths or speeds: each part of the frame has its own line."""
    size, angle, spread = log_uniform(rng, 5, 26), rng.uniform(0, math.pi), log_uniform(rng, 0.1, 1.2)
    lines = [
        kernels.line_kernel(max(1.5, size * log_uniform(rng, 0.25, 1.6)), angle + rng.normal(0, spread))
        for _ in range(3)
    ]

    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        field = imaging.smooth_field(image.shape, int(rng.integers(2, 5)), rng)[..., None]
        result, steepness = imaging.convolve(image, lines[0]), log_uniform(rng, 4, 40)
        for line, edge in zip(lines[1:], np.quantile(field[::8, ::8], (0.33, 0.67)).tolist(), strict=True):
            result += (imaging.convolve(image, line) - result) * np.clip(
                (field - edge) * steepness + 0.5, 0, 1
            )
        return result

    return Fault("motion_blur", _seeded("motion_blur", rng, render).render, size / 4)


def defocus(rng: Generator) -> Fault:
    if rng.random() < 0.25:
        size = log_uniform(rng, 1.2, 3.5)
        return blurred("defocus_blur", Blur("gaussian", size, 0, kernels.gaussian_kernel(size)))
    size = float(rng.integers(2, 8)) if rng.random() < 0.5 else log_uniform(rng, 2, 8)
    kernel = kernels.disk_kernel(size, snap=rng.random() < 0.6)
    radius = math.sqrt(1 / float(kernel.max()) / math.pi)
    if rng.random() < 0.4:
        kernel = cv2.GaussianBlur(kernel, (3, 3), rng.uniform(0.1, 0.6), borderType=cv2.BORDER_CONSTANT)
    return blurred("defocus_blur", Blur("disk", radius, 0, kernel))


def reduced(blur: Blur, factor: float) -> Blur:
    """The same blur as it appears in a smaller picture."""
    down, across = np.nonzero(blur.kernel > 1e-5)
    centre = len(blur.kernel) // 2
    kernel = kernels.path_kernel(
        (across - centre) / factor, (down - centre) / factor, blur.kernel[down, across]
    )
    return Blur(blur.shape, blur.size / factor, blur.angle, kernel)


def blurred(task: str, blur: Blur) -> Fault:
    grid = np.arange(len(blur.kernel))
    spread = sum(mass @ grid**2 - (mass @ grid) ** 2 for mass in (blur.kernel.sum(0), blur.kernel.sum(1)))
    return Fault(task, lambda image: imaging.convolve(image, blur.kernel), math.sqrt(max(spread, 0)), blur)


def in_part(fault: Fault, share: float, rng: Generator) -> Fault:
    """The same fault over about `share` of the frame."""

    def render(image: np.ndarray, rng: Generator) -> np.ndarray:
        field = imaging.smooth_field(image.shape, 3, rng)
        mask = np.clip((float(np.quantile(field[::8, ::8], share)) - field) * 10 + 0.5, 0, 1)[..., None]
        return image + (fault.render(image) - image) * mask

    return Fault(fault.task, _seeded(fault.task, rng, render).render, fault.amount * share)


def lowres(rng: Generator, factor: int = 4) -> Fault:
    method = (None, None, None, cv2.INTER_AREA, cv2.INTER_CUBIC)[rng.integers(5)]

    def render(image: np.ndarray) -> np.ndarray:
        if method is None:
            return imaging.shrink(image, factor)
        return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=method)

    return Fault("low_resolution", render, factor)


def web(rng: Generator, factor: int = 4) -> list[Fault]:
    """What a small picture on the web has been through: it is soft, noisy and compressed."""
    soft = Blur("gaussian", 0, 0, kernels.gaussian_kernel(rng.uniform(0.3, 2.6) * factor / 4))
    sigma = rng.uniform(0.5, 10) / 255
    white = _seeded(
        "noise", rng, lambda image, rng: image + rng.standard_normal(image.shape, np.float32) * sigma
    )
    quality = int(rng.integers(35, 96))
    return [
        *[blurred("defocus_blur", soft)] * (rng.random() < 0.85),
        lowres(rng, factor),
        *[white if rng.random() < 0.7 else camera_noise(rng, 1, 8)] * (rng.random() < 0.78),
        *[Fault("jpeg", lambda image: imaging.compress(image, quality), quality)] * (rng.random() < 0.85),
    ]


def render(image: np.ndarray, faults: list[Fault]) -> np.ndarray:
    for fault in faults:
        image = np.clip(fault.render(image), 0, 1, dtype=np.float32)
    return image


def quantise(image: np.ndarray) -> np.ndarray:
    return imaging.from_bytes(imaging.to_bytes(image))
