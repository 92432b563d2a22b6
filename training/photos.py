"""Clean photos to train on, and the random views that stretch a few hundred of them."""

import copy
import zlib
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from sear.imaging import from_bytes
from training import manifest

_SHORT_SIDE = 512
_HELD_OUT_EVERY = 12


class Photos:
    """The training share of a folder or, with `held_out`, the twelfth of its subjects kept for validation.

    A subject's share depends on its name alone, so it stays put when other photos are added.
    """

    def __init__(self, folder: Path, *, held_out: bool = False) -> None:
        paths = manifest.pictures_in(folder)
        subjects = [zlib.crc32(subject.encode()) for subject in manifest.subjects(paths)]
        if len(every := set(subjects)) < 2:
            raise SystemExit(f"{folder}: training needs a folder with photos of at least two subjects")
        aside = {subject for subject in every if subject % _HELD_OUT_EVERY == 0}
        aside = aside if 0 < len(aside) < len(every) else {min(every)}
        chosen = [i for i, subject in enumerate(subjects) if (subject in aside) == held_out]
        self.images = [_read(paths[i]) for i in chosen]
        self._subjects = [subjects[i] // _HELD_OUT_EVERY for i in chosen]

    def patch(self, side: int, rng: Generator, zoom: float = 1.0) -> np.ndarray:
        """A square of `side` pixels; `zoom` above 1 softens it, as a camera's full-size file is soft."""
        image = self.images[rng.integers(len(self.images))]
        return _vary(_cut(image, min(round(side / zoom), *image.shape[:2]), side, rng), rng)

    def around(self, index: int, row: int, column: int, side: int, rng: Generator) -> np.ndarray:
        """A patch of one photo that holds the given pixel."""
        reach = side - side // 6
        top, left = (
            max(0, min(place - reach, size - side))
            for place, size in zip((row, column), self.images[index].shape, strict=False)
        )
        near = self.images[index][top : max(side, row + reach), left : max(side, column + reach)]
        return _vary(_cut(near, min(side, *near.shape[:2]), side, rng), rng)

    def frame(self, side: int, rng: Generator) -> np.ndarray:
        """Most of a photo, upright, reduced to a square of `side` pixels."""
        image = (self.images if side > _SHORT_SIDE // 3 else self._halves)[rng.integers(len(self.images))]
        extent = round(min(image.shape[:2]) * min(1.0, rng.uniform(0.45, 1.2)))
        return _vary(_cut(image, extent, side, rng), rng, upright=True)

    def whole(
        self, side: int, rng: Generator, least: float = 0.65, method: int = cv2.INTER_AREA
    ) -> np.ndarray:
        """Nearly all of a photo, in its own colours, squeezed into a square as an overview is."""
        image = self._halves[rng.integers(len(self.images))]
        height, width = (round(size * min(1.0, rng.uniform(least, 1.15))) for size in image.shape[:2])
        top, left = rng.integers(len(image) - height + 1), rng.integers(image.shape[1] - width + 1)
        piece = cv2.resize(image[top : top + height, left : left + width], (side, side), None, 0, 0, method)
        return from_bytes(cv2.flip(piece, 1) if rng.random() < 0.5 else piece)

    def split(self, count: int) -> list["Photos"]:
        """Into folds, which share no subject unless there are too few."""
        folds = [copy.copy(self) for _ in range(count)]
        for k, fold in enumerate(folds):
            vars(fold).pop("_halves", None)
            if own := [i for i, subject in enumerate(self._subjects) if subject % count == k]:
                fold.images, fold._subjects = [self.images[i] for i in own], [self._subjects[i] for i in own]
        return folds

    @cached_property
    def _halves(self) -> list[np.ndarray]:
        return [
            cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for image in self.images
        ]


def _read(path: Path) -> np.ndarray:
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file).convert("RGB")
    except OSError as error:
        raise SystemExit(f"{path}: {error}") from error
    # Reduction also removes the noise and compression of a camera's file.
    if min(image.size) > 1.5 * _SHORT_SIDE:
        image = ImageOps.cover(image, (_SHORT_SIDE, _SHORT_SIDE), Image.Resampling.LANCZOS)
    return np.asarray(image)


def _cut(image: np.ndarray, extent: int, side: int, rng: Generator) -> np.ndarray:
    top, left = (rng.integers(size - extent + 1) for size in image.shape[:2])
    square = image[top : top + extent, left : left + extent]
    if extent != side:
        square = cv2.resize(
            square, (side, side), interpolation=cv2.INTER_AREA if extent > side else cv2.INTER_CUBIC
        )
    return square


def _vary(square: np.ndarray, rng: Generator, *, upright: bool = False) -> np.ndarray:
    if rng.random() < 0.5:
        square = cv2.flip(square, 1)
    if not upright:
        square = np.ascontiguousarray(np.rot90(square, int(rng.integers(4))))
    colours = np.eye(3)[rng.permutation(3)] if rng.random() < 0.25 else np.eye(3)
    saturation = 0.0 if rng.random() < 0.04 else rng.uniform(0.6, 1.15) if rng.random() < 0.4 else 1.0
    return from_bytes(cv2.transform(square, saturation * colours + (1 - saturation) / 3))
