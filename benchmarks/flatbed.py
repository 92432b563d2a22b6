"""How well `sear split` finds prints, on simulated scans: `python -m benchmarks.flatbed PHOTOS`."""

import argparse
import math
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.harness import table
from sear.files import find_photos, read_photo
from sear.flatbed import Rectangle, find_prints
from sear.flatbed.rectangle import axes_at

LIDS = {"light": (0.86, 0.99), "dark": (0.02, 0.18)}
_GRIDS = {1: (1, 1), 2: (1, 2), 3: (2, 2), 4: (2, 2), 5: (2, 3), 6: (2, 3)}  # columns and rows


def scan(
    photos: Sequence[np.ndarray], lid: str, rng: Generator, size: tuple[int, int] = (1240, 1754)
) -> tuple[np.ndarray, list[Rectangle]]:
    """One to six photos as prints on a page, each turned by up to 15 degrees, and where they lie.

    The lid is shaded and dusty. A third of the prints have a paper margin, two thirds of the scans have
    shadows, and half are JPEGs.
    """
    ramp = rng.uniform(-0.015, 0.015, (2, 2, 1)) + rng.uniform(*LIDS[lid]) + rng.uniform(-0.008, 0.008, 3)
    page, places = cv2.resize(ramp.astype(np.float32), size), []
    cell, shade = np.array(size) / _GRIDS[len(photos)], rng.choice((0, 0.1, 0.3))
    for index, photo in enumerate(photos):
        angle, shape = math.radians(rng.uniform(-15, 15)), np.array(photo.shape[1::-1])
        span = shape @ np.abs(axes_at(angle))
        scale = (cell / span).min() * rng.uniform(0.7, 0.97)
        column_and_row = divmod(index, _GRIDS[len(photos)][0])[::-1]
        middle = cell * (np.array(column_and_row) + 0.5) + (cell - span * scale) * rng.uniform(-0.45, 0.45, 2)
        half, centre = (shape * scale / 2).round(), axes_at(angle) @ middle
        places.append(Rectangle(angle, *(centre - half), *(centre + half)))
        lay(page, _printed(photo, 2 * half.astype(int), rng), places[-1], shade)
    for x, y in rng.random((30, 2)) * size:
        cv2.circle(page, (int(x), int(y)), int(rng.integers(1, 3)), (0.5, 0.5, 0.5), -1)
    grain = rng.uniform(0.002, 0.012) * rng.standard_normal(page.shape, np.float32)
    pixels = (255 * (page + grain).clip(0, 1)).round().astype(np.uint8)
    if rng.random() < 0.5:
        coded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))])[1]
        pixels = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))
    return pixels, places


def lay(page: np.ndarray, picture: np.ndarray, place: Rectangle, shade: float = 0) -> None:
    """Put a print on the page, with a shadow below it and to its right."""
    axes = axes_at(place.angle)
    matrix = np.column_stack([axes.T, place.corners[0] + axes.sum(0) / 2 - 0.5])
    cover = cv2.warpAffine(np.ones(picture.shape[:2], np.float32), matrix, page.shape[1::-1])
    shadow = cv2.GaussianBlur(
        cv2.warpAffine(cover, np.eye(2, 3) + np.array([0, 0, 1.5]), page.shape[1::-1]), (0, 0), 2
    )
    page *= ((1 - shade * shadow) * (1 - cover))[..., None]
    page += cv2.warpAffine(picture, matrix, page.shape[1::-1])


def _printed(photo: np.ndarray, size: np.ndarray, rng: Generator) -> np.ndarray:
    paper = rng.uniform(0.9, 1) * (1 - rng.uniform(0, 0.06) * np.array([0, 0.4, 1]))
    black, margin = rng.uniform(0.01, 0.15), int(0.04 * size.min()) * (rng.random() < 1 / 3)
    picture = cv2.resize(photo, size - 2 * margin, interpolation=cv2.INTER_AREA) / 255
    picture = np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), constant_values=1)
    return (black + picture * (paper - black)).astype(np.float32)


def errors(truth: Rectangle, found: Sequence[Rectangle]) -> tuple[float, float]:
    """Of the one that covers it best: its worse side's, as a share, and its angle's, in degrees."""
    match = max(found, key=truth.shared_with, default=None)
    if match is None or truth.shared_with(match) < truth.area / 2:
        return math.inf, math.inf
    return np.abs(np.divide(match.size, truth.size) - 1).max(), abs(math.degrees(match.angle - truth.angle))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="folders of 8-bit photos")
    parser.add_argument("--scans", type=int, default=48, help="for each lid")
    arguments = parser.parse_args()
    photos = [read_photo(path).pixels for path in find_photos(arguments.photos)]
    photos = [photo if photo.ndim == 3 else np.dstack([photo] * 3) for photo in photos]
    rows = []
    for number, lid in enumerate(LIDS):
        measured, extra, seconds = [], 0, 0.0
        for seed in range(arguments.scans):
            rng = np.random.default_rng([seed, number, 1])
            pixels, places = scan([photos[i] for i in rng.choice(len(photos), seed % 6 + 1)], lid, rng)
            started, found = time.process_time(), find_prints(pixels)
            seconds += time.process_time() - started
            measured += [errors(place, found) for place in places]
            extra += max(0, len(found) - len(places))
        sides, angles = np.array(measured).T
        counts = len(sides), np.isfinite(sides).sum(), ((sides <= 0.02) & (angles <= 0.5)).sum(), extra
        rows.append((lid, *counts, f"{seconds / arguments.scans:.2f}"))
    exact = "Sides within 2%, angle within 0.5°"
    print(
        table("Flatbed scans", ("Lid", "Prints", "Found", exact, "Extra files", "Core-seconds a scan"), rows)
    )


if __name__ == "__main__":
    main()
