"""Placing a print's sides exactly. Averaged along a whole side, even white paper shows on a white lid."""

from collections.abc import Sequence

import cv2
import numpy as np

from sear.flatbed.lid import colours
from sear.flatbed.rectangle import Rectangle, axes_at

_SHADOW = 7  # how far one may reach beyond the paper, in pixels of the search
_MARGIN = 0.12  # the widest that is looked for, as a share of the print's short side
_FAINTEST = 0.003  # the least step from one pixel of the search to the next
_LUMA = (0.299, 0.587, 0.114)
_PIECES = 24  # A side's line is averaged in pieces: 16 lie along the print, and 4 beyond each end.


def on_the_paper(
    rough: Rectangle, others: Sequence[Rectangle], pixels: np.ndarray, factor: float
) -> Rectangle:
    """With each side just within the paper's edge. `factor`: how far the search had reduced the scan."""
    placed, step = [], max(1.0, factor / 2)
    # Along the scan's own axes, the edges of a JPEG's blocks add up, and its colours bleed further.
    on_the_grid = abs(rough.angle) * min(rough.size) < 8
    faintest, depth = (4 * _FAINTEST, _SHADOW) if on_the_grid else (_FAINTEST, _SHADOW / 2)
    for index, inwards in enumerate((1, 1, -1, -1)):
        depths = np.arange(-_room(rough, index, others) - 3 * factor, depth * factor, step)
        places = rough.sides[index] + inwards * depths
        steps = np.diff(_profiles(rough, index, places, pixels), axis=0)
        edge = _outermost_edge(steps, faintest * step / factor, round((depth + 1) * factor / step))
        on_the_frame = _lies_on_the_frame(rough, index, pixels, factor)
        placed.append(rough.sides[index] if on_the_frame else places[edge + 1] + inwards * step / 2)
    return Rectangle(rough.angle, *placed)


def _room(rough: Rectangle, index: int, others: Sequence[Rectangle]) -> float:
    """How far out a side may move: at most half of the way to a neighbour."""
    for room in _MARGIN * min(rough.size) * np.linspace(1, 0, 8):
        sides = rough.sides
        sides[index] += 2 * room * (1 if index > 1 else -1)
        if not any(Rectangle(rough.angle, *sides).shared_with(other) for other in others):
            break
    return room


def _profiles(rough: Rectangle, index: int, places: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Places x pieces x 3: the colours on lines that run beside a side."""
    axes, across, along = axes_at(rough.angle), index % 2, 1 - index % 2
    spread = rough.sides[along] + rough.size[along] * np.linspace(-0.25, 1.25, 32 * _PIECES)
    points = places[:, None, None] * axes[across] + spread[:, None] * axes[along] - 0.5
    x, y = points.astype(np.float32).transpose(2, 0, 1)
    strip = colours(cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    return strip.reshape(len(places), _PIECES, -1, 3).mean(2)


def _outermost_edge(steps: np.ndarray, faintest: float, shadow: int) -> int:
    """Of the first steps from the outside, the sharpest: a shadow's are softer than the paper's."""
    light = steps @ _LUMA  # A JPEG's colours bleed into the lid.
    usual = np.median(light[:, 4:-4], axis=1)
    size = np.abs(usual)
    # A streak from the sensor, and the rim of the glass, go on beyond the print.
    beyond = np.minimum(*(end.mean(1) * usual for end in (light[:, :2], light[:, -2:])))
    faint = (size > max(faintest, 4 * np.quantile(size, 0.3))) & (beyond < 0.5 * usual**2)
    sharpness = np.sqrt(np.abs(steps[:, 4:-4]).max(2)).mean(1)
    if not faint[:-shadow].any():
        return len(size) - shadow + int(sharpness[-shadow:].argmax())
    start = end = int(faint.argmax())
    while (faint & (size > size[start : end + 1].max() / 2))[end + 1 : end + 4].any():
        end += 1
    return start + int(sharpness[start : end + 1].argmax())


def _lies_on_the_frame(rough: Rectangle, index: int, pixels: np.ndarray, factor: float) -> bool:
    ends = rough.corners[[index - 1, index]][:, index % 2]
    return bool((ends < 2 * factor).all() or (ends > pixels.shape[1 - index % 2] - 2 * factor).all())
