"""The strokes of a brush, with which a user corrects where a degradation lies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, TypeAdapter

from sear.files import geometry

_Coordinate = Annotated[int, Field(ge=-(10**6), le=10**6)]


@dataclass(frozen=True)
class Stroke:
    """task: the degradation. width, points: in pixels of the upright photo, each point as x and y.

    turn: the EXIF turn that made the photo upright then. A stroke stays on its place when that tag changes.
    """

    task: str
    width: Annotated[int, Field(ge=1, le=10_000)]
    points: Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1)]
    erase: bool = False
    turn: Annotated[int, Field(ge=1, le=8)] = 1


Strokes = tuple[Stroke, ...]
STROKES = TypeAdapter(Strokes)


def painted(mask: np.ndarray, strokes: Iterable[Stroke], turn: int) -> np.ndarray:
    """An 8-bit mask of a photo that `turn` has made upright, after the strokes."""
    mask, facing = mask.copy(), turn
    for stroke in strokes:
        mask, facing = _turned(mask, facing, stroke.turn), stroke.turn
        points = np.array([*stroke.points, stroke.points[-1]], np.int32)  # A single point is a dab.
        cv2.polylines(mask, [points], False, 0 if stroke.erase else 255, stroke.width)
    return _turned(mask, facing, turn)


def _turned(mask: np.ndarray, old: int, new: int) -> np.ndarray:
    return np.ascontiguousarray(geometry.upright(geometry.upright(mask, geometry.inverse(old)), new))
