"""Dust, hairs, scratches, creases and tears, painted on a square picture."""

import math
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import smooth_field
from training.faults import log_uniform

_FINE = 3  # Shapes are drawn this many times larger.


def real_shapes(folder: Path | None) -> list[np.ndarray]:
    """Each speck, hair and scratch in a folder of masks."""
    shapes = []
    for path in sorted(folder.glob("*.png")) if folder else ():
        if (mask := cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) is None:
            raise SystemExit(f"{path}: not a picture")
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
        for label, (left, top, width, height, _) in enumerate(boxes[1:], 1):
            shapes.append((labels[top : top + height, left : left + width] == label).astype(np.uint8) * 255)
    return shapes


def worn(
    image: np.ndarray, shapes: list[np.ndarray], rng: Generator, *, old: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The picture with one to three layers of wear, and how much of each pixel they cover.

    Only an `old` one gets faint wear. In a crisp colour photo, that could as well be a fold or a twig.
    Faint wear and dark lines are narrow: broad ones would look like any highlight, wrinkle or pole.
    """
    side, covered = len(image), np.zeros(image.shape[:2], np.float32)
    hard = rng.random() < (0.08 if old else 0.25)
    for kind in rng.choice(
        5, 1 + rng.binomial(2, 0.3), p=(0.42, 0.1, 0.12, 0.22, 0.14) if old else (0.43, 0.16, 0.1, 0.26, 0.05)
    ):
        light = rng.random() < (0.68, 0.55, 0.87, 1, 0.97)[kind]
        faint = old and light and rng.random() < (0.3 if kind in (1, 2) else 0.4)
        canvas = np.zeros((_FINE * side, _FINE * side), np.uint8)
        if kind == 0:
            _dust(canvas, shapes, log_uniform(rng, 0.1, 0.25 if faint else 0.75), rng)
        else:
            (_hairs, _scratches, _creases, _cracks)[kind - 1](canvas, 0.3 if faint or not light else 1, rng)
        method = cv2.INTER_NEAREST if hard else cv2.INTER_AREA
        alpha = cv2.resize(canvas, (side, side), interpolation=method).astype(np.float32) / 255
        if kind and rng.random() < (0.6 if old else 0.3):  # Lines come and go, and their edges flake.
            flakes = smooth_field(alpha.shape, int(log_uniform(rng, 6, side / 2)), rng)
            alpha *= (1 - rng.uniform(0.3, 1.6) * (0.75 - flakes)).clip(0, 1)
        if rng.random() < (0.55 if old else 0.2):
            alpha = _ragged(alpha, rng)
        if not hard and rng.random() < 0.4:
            soft = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.4, 0.9))
            alpha = (soft * rng.uniform(1, 1.5)).clip(0, 1)
        opacity = rng.uniform(0.25, 0.65) if faint else min(1.0, rng.uniform(0.5, 1.2))
        if kind >= 3 and light and rng.random() < (0.5 if old else 0.25):  # A ridge casts a shadow.
            shadow = np.roll(alpha, rng.integers(-2, 3, size=2), (0, 1))
            image = image * (1 - shadow * rng.uniform(0.15, 0.5) * opacity)[..., None]
            covered = np.maximum(covered, shadow)
        image = image + (_colour(light, rng) - image) * (opacity * alpha)[..., None]
        covered = np.maximum(covered, alpha)
    return image, covered


def torn(image: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """With a wide piece of the emulsion missing, and where that is."""
    side = len(image)
    canvas = np.zeros((side, side), np.uint8)
    path = _path(rng.uniform(0.2, 0.8, 2) * side, side * log_uniform(rng, 0.15, 1.5), 2, 0.02, 0.5, rng)
    cv2.polylines(canvas, [path.astype(np.int32)], False, 255, int(log_uniform(rng, 17, 70)))
    if rng.random() < 0.4:
        cv2.fillPoly(canvas, [(rng.uniform(-0.3, 1.3, (3, 2)) * side).astype(np.int32)], 255)
    inside = cv2.blur(canvas, (17, 17)) / np.float32(255)
    ragged = (smooth_field(canvas.shape, 10, rng) + smooth_field(canvas.shape, 40, rng) - 1) * rng.uniform(
        0, 0.7
    )
    hole = ((inside - 0.5 + ragged.clip(-0.45, 0.45)) * log_uniform(rng, 12, 40) + 0.5).clip(0, 1)
    fibres = 1 - rng.uniform(0, 0.1) * rng.random() * smooth_field(canvas.shape, 40, rng)[..., None]
    return image + (_colour(rng.random() < 0.93, rng) * fibres - image) * hole[..., None], hole


def _ragged(alpha: np.ndarray, rng: Generator) -> np.ndarray:
    """With the trembling edges and the uneven cover of broken emulsion."""
    places = np.mgrid[: len(alpha), : len(alpha)].astype(np.float32)
    down, across, cover = (smooth_field(alpha.shape, len(alpha) // 2, rng) - 0.5 for _ in range(3))
    reach = rng.uniform(0.5, 3)
    alpha = cv2.remap(alpha, places[1] + reach * across, places[0] + reach * down, cv2.INTER_LINEAR)
    return alpha * (1 + rng.uniform(0.3, 2) * (cover - 0.15)).clip(0, 1)


def _colour(light: bool, rng: Generator) -> np.ndarray:
    cream = np.array([0, 0.35, 1], np.float32) * rng.uniform(0, 0.28) * (rng.random() < 0.35)
    return (1 - cream) * (min(1.0, rng.uniform(0.8, 1.1)) if light else max(0.0, rng.uniform(-0.05, 0.18)))


def _dust(canvas: np.ndarray, shapes: list[np.ndarray], size: float, rng: Generator) -> None:
    side, real, even = len(canvas), bool(shapes) and rng.random() < 0.55, rng.random() < 0.4
    centre, spread = rng.uniform(0, side, 2), side * (0.12 if rng.random() < 0.15 else 1)
    for _ in range(round(log_uniform(rng, 2, 16 / size**0.8))):
        x, y = ((centre + rng.normal(0, spread, 2)) % side).astype(int).tolist()
        ink = 255 if even else int(rng.integers(110, 256))
        if real:
            shape = np.rot90(max((shapes[i] for i in rng.integers(len(shapes), size=2)), key=np.size), x % 4)
            shape = shape[:150, :150]
            height, width = (max(2, round(length * size * _FINE)) for length in shape.shape)
            place = canvas[y : y + height, x : x + width]
            shape = cv2.resize(shape, (width, height))[: len(place), : place.shape[1]]
            np.maximum(place, (shape * (ink / 255)).astype(np.uint8), out=place)
        elif rng.random() < 0.4:
            corners = rng.normal(0, _FINE * size * log_uniform(rng, 2, 6), (5, 2)) + np.array([x, y])
            cv2.fillConvexPoly(canvas, cv2.convexHull(corners.astype(np.int32)), ink)
        else:
            radius = _FINE * size * log_uniform(rng, 2, 7)
            axes = (max(1, round(radius)), max(1, round(radius * min(1, rng.uniform(0.35, 1.4)))))
            cv2.ellipse(
                canvas, (x, y), axes, rng.uniform(0, 180), 0, 360, ink, -1 if rng.random() < 0.88 else 4
            )


def _path(
    middle: np.ndarray, length: float, step: float, bend: float, jitter: float, rng: Generator
) -> np.ndarray:
    """N x 2 points. Its curvature wanders by `bend`, and its heading trembles by `jitter`."""
    count = max(3, round(length / step))
    curvature = rng.normal(0, bend) + np.cumsum(rng.normal(0, bend / 3, count))
    start = (
        rng.uniform(0, math.tau)
        if rng.random() < 0.75
        else rng.integers(4) * math.pi / 2 + rng.normal(0, 0.04)
    )
    heading = start + np.cumsum(curvature + rng.normal(0, jitter / 6, count)) + rng.normal(0, jitter, count)
    points = step * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
    return points - points[count // 2] + middle


def _stroke(canvas: np.ndarray, path: np.ndarray, width: float, swell: float, rng: Generator) -> None:
    """Its width, in the picture's pixels, varies by a factor of about exp(`swell`)."""
    points = path.round().astype(np.int32)
    for first in range(0, len(points) - 1, 2 if swell else len(points)):
        here = min(9.0, width * math.exp(rng.normal(0, swell)))
        piece = points[first : first + 3] if swell else points
        cv2.polylines(canvas, [piece], False, 255, max(1, round(_FINE * here) - 1))


def _width(least: float, most: float, breadth: float, rng: Generator) -> float:
    """`breadth` is the share of the range that is used."""
    return log_uniform(rng, least, least + breadth * (most - least))


def _hairs(canvas: np.ndarray, breadth: float, rng: Generator) -> None:
    for _ in range(rng.integers(1, 4)):
        middle, length = rng.uniform(0, len(canvas), 2), _FINE * log_uniform(rng, 10, 120)
        path = _path(middle, length, 6, log_uniform(rng, 0.02, 0.2), rng.uniform(0, 0.5) ** 2, rng)
        _stroke(canvas, path, _width(0.8, 3, breadth**0.5, rng), 0, rng)


def _scratches(canvas: np.ndarray, breadth: float, rng: Generator) -> None:
    for _ in range(rng.integers(1, 4)):
        middle, length = rng.uniform(0, len(canvas), 2), len(canvas) * log_uniform(rng, 0.2, 3)
        path = _path(middle, length, 24, log_uniform(rng, 0.0005, 0.02), 0, rng)
        _stroke(canvas, path, _width(0.7, 2.8, breadth, rng), 0, rng)


def _creases(canvas: np.ndarray, breadth: float, rng: Generator) -> None:
    for _ in range(1 + (rng.random() < 0.25)):
        middle, step = rng.uniform(0.1, 0.9, 2) * len(canvas), log_uniform(rng, 5, 50)
        path = _path(middle, 2.5 * len(canvas), step, 0.002, log_uniform(rng, 0.03, 0.5), rng)
        swell = rng.uniform(0.1, 0.5) * (step < 20)
        _stroke(canvas, path, _width(1, 6, breadth, rng), swell, rng)
        for _ in range(rng.integers(6) * (rng.random() < 0.4)):
            branch = _path(np.zeros(2), _FINE * log_uniform(rng, 8, 60), 6, 0.02, 0.4, rng)
            _stroke(
                canvas, branch - branch[0] + path[rng.integers(len(path))], rng.uniform(0.6, 1.6), 0.3, rng
            )


def _cracks(canvas: np.ndarray, breadth: float, rng: Generator) -> None:
    start, width = rng.uniform(0, len(canvas), 2), _width(0.7, 2.5, breadth, rng)
    for _ in range(rng.integers(2, 10)):
        length = len(canvas) * log_uniform(rng, 0.2, 1.2)
        path = _path(np.zeros(2), length, 8, 0.015, rng.uniform(0.15, 0.6), rng)
        path += start - path[0]
        _stroke(canvas, path, width * log_uniform(rng, 0.5, 1.5), 0.35, rng)
        start = path[rng.integers(len(path))] % len(canvas)
