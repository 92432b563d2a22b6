"""A single print that lies askew on the lid. No row or column parts the two."""

import cv2
import numpy as np

from sear.flatbed.rectangle import Rectangle, axes_at

_ALIKE = 14  # levels by which the corners of a lid may differ
_ASKEW = 2  # pixels by which the ends of a side differ
_LEAST = 0.1  # of the scan
_BLURRED = 2  # pixels within the print's edge, which hold some of the lid
_SHIFT = 4  # bits of a drawn point's fraction


def may_show_a_lid(corners: np.ndarray) -> bool:
    """From the 4 x 3 colours of a frame's corners, in 0..1: whether three are alike, which is rare."""
    return bool((np.abs(corners[:, None] - corners).max(2) < _ALIKE / 255).sum(1).max() >= 3)


def askew_print(prints: list[Rectangle], height: int, width: int) -> Rectangle | None:
    if len(prints) != 1 or prints[0].area < _LEAST * height * width:
        return None
    return prints[0] if abs(prints[0].angle) * max(prints[0].size) > _ASKEW else None


def cover(place: Rectangle, height: int, width: int, scale: float = 1) -> np.ndarray:
    """In 255ths, how much of each pixel of a frame is print, once `place` has been scaled."""
    within = Rectangle(place.angle, *(place.sides * scale))
    corners = ((within.corners - 0.5) * 2**_SHIFT).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros((height, width), np.uint8), corners, 255, cv2.LINE_AA, _SHIFT)


def mirrored_outwards(samples: np.ndarray, place: Rectangle) -> np.ndarray:
    """H x W x C samples in which the print's mirror image takes the lid's place."""
    (height, width), axes = samples.shape[:2], axes_at(place.angle).astype(np.float32)
    rows, columns = np.nonzero(cover(place, height, width) < 128)
    first, size = place.sides[:2] + _BLURRED, np.array(place.size) - 2 * _BLURRED
    along = (np.stack([columns, rows], 1, dtype=np.float32) + 0.5) @ axes.T - first
    x, y = ((first + size - np.abs(along % (2 * size) - size)) @ axes).astype(int).T
    filled = samples.copy()
    filled[rows, columns] = samples[y.clip(0, height - 1), x.clip(0, width - 1)]
    return filled
