"""Measure how well the frames of a series are told from unrelated photos and from damaged copies."""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from benchmarks.harness import table
from sear import Settings
from sear.batch.series import Series
from sear.bench import cases
from sear.bench.damage import MIXES, degrade

_SIZE = (480, 360)
Make = Callable[[np.ndarray, Generator], list[np.ndarray]]


def shot(scene: np.ndarray, rng: Generator, stops: float, shake: float, passers: int = 0) -> np.ndarray:
    """`shake` is how far the camera may move, as a share of the frame."""
    move = cv2.getRotationMatrix2D((_SIZE[0] / 2, _SIZE[1] / 2), rng.uniform(-30, 30) * shake, 1.1)
    move[:, 2] = move[:, 2] + rng.uniform(-shake, shake, 2) * _SIZE
    light = (cv2.warpAffine(scene, move, _SIZE, borderMode=cv2.BORDER_REFLECT) / np.float32(255)) ** 2.2
    for x, y in rng.integers(0, _SIZE, (passers, 2)):
        light[y : y + 110, x : x + 45] = rng.uniform(0, 0.5, 3)
    light *= 2**stops
    light += np.sqrt(1e-4 * light + 1e-7) * rng.standard_normal(light.shape, np.float32)
    return (255 * light.clip(0, 1) ** (1 / 2.2)).round().astype(np.uint8)


def _burst(scene: np.ndarray, rng: Generator) -> list[np.ndarray]:
    frames = [shot(scene, rng, rng.uniform(-2, -1), 0.03, 1) for _ in range(4)]
    return [*frames, cv2.blur(shot(scene, rng, -1.5, 0.03, 1), (9, 1))]


SERIES: dict[str, Make] = {
    "time-lapse over 5 stops": lambda scene, rng: [shot(scene, rng, -s, 0, 2) for s in range(6)],
    "bracket of ±2 stops, by hand": lambda scene, rng: [shot(scene, rng, s, 0.02) for s in (-2, 0, 2)],
    "bracket of ±4 stops": lambda scene, rng: [shot(scene, rng, s, 0) for s in (-4, -2, 0, 2, 4)],
    "burst with a blurred frame": _burst,
}
COPIES: dict[str, Make] = {
    "copies with the 16 mixes": lambda scene, rng: [degrade(scene, mix, rng) for mix in MIXES],
    "copies: dark, hazy, noisy, blurred": lambda scene, rng: [
        degrade(scene, mix, rng) for mix in ("dark", "haze", "noise", "defocus")
    ],
}


def taken_for_frames(pictures: Sequence[np.ndarray], timed: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{i}.jpg" for i in range(len(pictures))]
        for i, (path, picture) in enumerate(zip(paths, pictures, strict=True)):
            tags = Image.Exif()
            if timed:
                tags.get_ifd(0x8769)[36867] = f"2020:06:01 20:{i // 60 % 60:02}:{i % 60:02}"
            Image.fromarray(picture).save(path, quality=92, exif=tags)
        return fmean(map(Series(paths, Settings()).has, paths))


def _rows(scenes: Sequence[np.ndarray], count: int) -> Iterator[tuple[str, ...]]:
    rng = np.random.default_rng(0)
    for name, make in (SERIES | COPIES).items():
        sets = (make(scene, rng) for scene in scenes[:: max(1, len(scenes) // count)])
        shares = [(taken_for_frames(s, False), name in SERIES and taken_for_frames(s, True)) for s in sets]
        untimed, timed = np.mean(shares, axis=0)
        yield name, f"{timed:.1%}" if name in SERIES else "", f"{untimed:.1%}"
    yield f"{len(scenes)} unrelated photos", *(f"{taken_for_frames(scenes, t):.1%}" for t in (True, False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="clean photos, each of another scene")
    parser.add_argument("--scenes", type=int, default=20, help="to make each kind of series from")
    given = parser.parse_args()
    photos = map(cases.read_rgb, cases.photos_in(given.photos))
    scenes = [cv2.resize(photo, _SIZE, interpolation=cv2.INTER_AREA) for photo in photos]
    headings = ("", "With capture times", "Without")
    print(table("Photos taken for frames of a series", headings, list(_rows(scenes, given.scenes))))


if __name__ == "__main__":
    main()
