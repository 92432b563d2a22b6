"""Haze and wrong exposure over a whole frame, as an overview shows them."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import map_value, smooth_field
from training import camera, faults


def hazy(clean: np.ndarray, rng: Generator, *, distant: bool) -> np.ndarray:
    if distant:
        veiled = faults.render(clean, [faults.distant_haze(rng)])
        black = float(veiled.min()) * rng.uniform(0, 0.9)  # a camera stretches the contrast a little
        return (veiled - black) / (1 - black + 1e-6)
    veiled = faults.render(clean, [faults.haze(rng)])
    if rng.random() < 0.25:  # Under a dull, blue sky, with the camera set for the sun.
        blue = np.array([1, 0.4, -0.15]) * rng.uniform(0, 0.22) + rng.normal(0, 0.012, 3)
        veiled = (veiled * ((1 - blue) * rng.uniform(0.75, 1)).astype(np.float32)).clip(0, 1)
    return veiled


def lively(clean: np.ndarray) -> np.ndarray:
    """Nothing says that a nearly black scene was low-key, and its owner wants to see it."""
    return clean ** min(1.0, math.log(0.45) / math.log(float(np.clip(clean.mean(), 0.15, 0.9))))


def backlit(clean: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Exposed for the sky or a window, so that whatever stands before it sinks; and the frame to aim for."""
    floor = faults.log_uniform(rng, 0.12, 0.5)
    down = np.linspace(0, 1, len(clean), dtype=np.float32)[:, None]
    skyline = smooth_field((1, clean.shape[1]), int(rng.integers(3, 12)), rng) * rng.uniform(0.2, 0.7)
    sky = np.clip((skyline + rng.uniform(-0.05, 0.3) - down) * 40, 0, 1)
    if rng.random() < 0.4:  # somebody stands before it
        centre, axes = rng.uniform((0.3, 0.6), (0.7, 1)), rng.uniform((0.08, 0.3), (0.35, 0.7))
        sky = sky * (np.hypot((down.T - centre[0]) / axes[0], (down - centre[1]) / axes[1]) > 1)
    sky = sky[..., None]
    blue = 1 - rng.uniform(-0.1, 0.6) * (1 - down[..., None]) * np.array([1, 0.55, 0])
    glow = (
        rng.uniform(0.55, 1.1) * blue * (0.85 + 0.15 * smooth_field(clean.shape, 6, rng)[..., None])
    ).clip(0, 1)
    clean = clean + (glow.astype(np.float32) - clean) * sky * rng.uniform(0.75, 1)
    shaded = map_value(clean, lambda v: v * (floor + (1 - floor) * np.maximum(sky, v**8)))
    return shaded, shaded**0.2 * clean**0.8


def at_nightfall(clean: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Blue or lamp-lit, with the lamps far brighter than the rest; and the aim, which is still night."""
    floor, warmth = faults.log_uniform(rng, 0.12, 0.45), np.exp(rng.normal(0, 0.5) * np.array([1, 0, -1]))
    clean = clean ** (1 / warmth * warmth.max()).astype(np.float32)
    lit = smooth_field(clean.shape, 3, rng)[..., None] ** rng.uniform(0, 2)
    lamps = rng.uniform(2, 12)
    night = map_value(clean, lambda v: v * (floor + (1 - floor) * lit * v**lamps))
    return night, np.sqrt(night * clean)


def darkened(clean: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The dark frame, and the one to aim for."""
    if (kind := rng.random()) < 0.55:
        return faults.render(clean, [faults.dark(rng)]), clean
    if kind < 0.69:
        return camera.exposed(clean, -rng.uniform(1.2, 3), rng), clean
    if kind < 0.83:
        return _nearly_black(clean := lively(clean), rng), clean
    return (backlit if kind < 0.93 else at_nightfall)(lively(clean), rng)


def _nearly_black(clean: np.ndarray, rng: Generator) -> np.ndarray:
    """So far down, a sensor's red and blue give out before its green, and its black is not quite zero."""
    if rng.random() < 0.3:
        dark = faults.render(clean, [faults.dark(rng, deep=True)])
    else:
        dark = camera.exposed(clean, -rng.uniform(3, 6.5), rng)
    tint = np.exp(rng.normal(0, 0.04, 3) + np.array([0, rng.exponential(0.07), 0]))
    black = float(dark.mean()) * rng.uniform(-0.1, 0.15) * (rng.random() < 0.5)
    return (dark * (tint / tint.mean()).astype(np.float32) + black).clip(0, 1)


def overexposed(clean: np.ndarray, rng: Generator) -> np.ndarray:
    if (
        kind := rng.random()
    ) < 0.4:  # A raw developer hardly clips: it squeezes the highlights, and pales them.
        light = 1 - (1 - (clean * rng.uniform(1, 1.2)).clip(0, 1)) ** rng.uniform(1.4, 2.8)
        grey = light.mean(2, keepdims=True)
        return light + (grey - light) * grey**2 * rng.uniform(0, 0.55)
    if kind < 0.5:  # in an editor
        return (clean ** rng.uniform(0.65, 1) * rng.uniform(1.2, 1.7)).clip(0, 1)
    return camera.exposed(clean, rng.uniform(0.9, 2.4), rng)


def spotlit(clean: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """What the sun or a warm lamp reaches is burnt out; and the aim, whose shadows are the same."""
    warmth = rng.uniform(0.1, 0.5) * (rng.random() < 0.5)
    clean = clean ** (np.exp(warmth * np.array([-0.5, 0.1, 1.2])) * rng.uniform(1, 1.5)).astype(np.float32)
    value = cv2.blur(clean.max(2), (3, 3))[..., None]
    shade, light = np.quantile(value, (rng.uniform(0.1, 0.5), rng.uniform(0.7, 0.9)))
    lit = ((value - shade) / (light - shade + 0.05)).clip(0, 1)
    return camera.exposed(clean, rng.uniform(1.2, 2.8) * (0.15 + 0.85 * lit), rng), clean


def stained(frame: np.ndarray, rng: Generator) -> np.ndarray:
    """With the faint, wide patches of colour that a small sensor leaves, and that a cure magnifies."""
    cells = int(rng.integers(2, 7))
    fields = np.stack([smooth_field(frame.shape, cells, rng) - 0.5 for _ in range(2)], 2)
    stain = (fields + rng.normal(0, 0.25, 2)) @ np.array([[0.8, -0.6, 1], [0.7, -0.1, -1.3]])
    size = faults.log_uniform(rng, 0.01, 0.05) * min(1.0, 5 * float(frame.mean()))
    return (frame + (size * stain).astype(np.float32)).clip(0, 1)


def blurred_or_rainy(clean: np.ndarray, rng: Generator) -> np.ndarray:
    """Sometimes, and as reduction leaves those."""
    if rng.random() < 0.15:
        clean = cv2.GaussianBlur(clean, (0, 0), rng.uniform(0.4, 1.3))
    if rng.random() < 0.15:
        clean = clean + (faults.rain(rng).render(clean).clip(0, 1) - clean) * rng.uniform(0.2, 0.5)
    return clean.clip(0, 1)


def noisy(frame: np.ndarray, rng: Generator) -> np.ndarray:
    """Sometimes. The noise was clipped at black and white before reduction averaged it."""
    if rng.random() > 0.3:
        return frame
    sigma = faults.log_uniform(rng, 0.02, 0.2) * min(1.0, 5 * float(frame.mean()))
    clipped = ((frame + sigma).clip(0, 1) + (frame - sigma).clip(0, 1) + frame) / 3
    return (clipped + rng.standard_normal(frame.shape, np.float32) * (sigma * rng.uniform(0.05, 0.4))).clip(
        0, 1
    )


def level(frame: np.ndarray, aim: np.ndarray) -> float:
    """Severity on the continuous 0..4 scale, from the size of the change."""
    return float(np.clip(0.3 + 9 * np.sqrt(np.square(frame[::4, ::4] - aim[::4, ::4]).mean()), 0.5, 4))
