"""From a scan to the rectangles of its prints."""

import math

import cv2
import numpy as np

from sear.flatbed import lid
from sear.flatbed.edges import on_the_paper
from sear.flatbed.outlines import Outline, outlines_in
from sear.flatbed.rectangle import Rectangle

_SEARCHED, _SMALLEST = 900, 64  # the long side at which prints are looked for, and the least short side
# From bold to faint. A low one sees white paper on a white lid; a high one sees past shadows and stains.
_THRESHOLDS = (12, 5, 2, 1)
_HAIR = np.ones((5, 5), np.uint8)
_PLAINLY_A_PRINT = 0.55  # the share of its sides that shows
_SLIDE = 0.07  # of the long side: a frame of film on an A4 page
_STRAIGHT, _MOST = 0.01, 0.8  # radians, and a share of the scan
_RIM = 0.03  # of the scan's side: the widest that the rim of the glass may be


def find_prints(pixels: np.ndarray) -> list[Rectangle]:
    """In reading order. There are none in a picture that fills its frame.

    pixels: H x W or H x W x 3, of an integer type or in 0..1.
    """
    prints = _on_the_lid(pixels)
    if (
        len(prints) != 1
        or abs(prints[0].angle) > _STRAIGHT
        or prints[0].area < _MOST * math.prod(pixels.shape[:2])
    ):
        return prints
    # This may be the lid itself, within the dark rim of the glass. Otherwise what it holds is a picture
    # within its paper margin.
    (outer,), corners = prints, prints[0].corners
    first, last = np.sort(corners, axis=0)[1:3].clip(0).round().astype(int)
    inner = [each.moved(*first) for each in _on_the_lid(pixels[first[1] : last[1], first[0] : last[0]])]
    is_margin = len(inner) == 1 and abs(inner[0].angle) < _STRAIGHT and inner[0].area > outer.area / 2
    return prints if is_margin or not inner else inner


def _on_the_lid(pixels: np.ndarray) -> list[Rectangle]:
    factor = max(1.0, max(pixels.shape[:2]) / _SEARCHED)
    if min(pixels.shape[:2]) < _SMALLEST * factor:
        return []
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32)
    small = lid.colours(cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA))
    if (contrast := lid.contrast(small)) is None:
        return []
    found: list[Outline] = []
    for threshold in _THRESHOLDS:
        for mask in _masks(contrast > threshold):
            for outline in outlines_in(mask):
                found = _with_the_better(found, outline)
    if not _is_a_scan(found, small, contrast):
        return []
    rough = [Rectangle(each.rectangle.angle, *(each.rectangle.sides * factor)) for each in found]
    return _in_reading_order(
        [on_the_paper(own, [r for r in rough if r is not own], pixels, factor) for own in rough]
    )


def _masks(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without thin lines, and with them: one may be a hair, or all that shows of the paper's edge."""
    mask = marked.astype(np.uint8)
    for lines in (mask, mask[::-1], mask.T, mask.T[::-1]):
        full = lines[: int(_RIM * len(lines))].mean(1) > 0.98
        lines[: 0 if full.all() else full.argmin() + full[0]] = 0
    outer, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(mask, outer, -1, 1, cv2.FILLED)
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, _HAIR, borderValue=0), mask


def _is_plain(outline: Outline, scan: np.ndarray, least: float) -> bool:
    """Whether it shows that share of its sides. Those on the scan's own edges say nothing."""
    rectangle = outline.rectangle
    on_frame = ((outline.points < 1) | (outline.points > np.array(scan.shape[1::-1]) - 1)).any(1).sum()
    free = max(2 * sum(rectangle.size) - on_frame, sum(rectangle.size))
    return bool(outline.seen - on_frame > least * free and min(rectangle.size) > _SLIDE * max(scan.shape))


def _is_a_scan(found: list[Outline], scan: np.ndarray, contrast: np.ndarray) -> bool:
    """Most of what was found has straight sides, and the rest is bare. A photo's backdrop is not."""
    plain = sum(each.rectangle.area for each in found if _is_plain(each, scan, _PLAINLY_A_PRINT))
    covered = np.zeros(contrast.shape, np.uint8)
    for outline in found:
        cv2.fillConvexPoly(covered, outline.rectangle.corners.round().astype(np.int32), 1)
    rest = _masks(contrast > 2)[0] > cv2.dilate(covered, _HAIR, iterations=3)
    return (
        plain > 0.6 * sum(each.rectangle.area for each in found)
        and rest.sum() < 0.03 * (1 - covered).sum() + 1
    )


def _with_the_better(found: list[Outline], new: Outline) -> list[Outline]:
    """A new outline takes the place of those that it overlaps, if it shows more edge than they all do."""
    own = new.rectangle
    rivals = [o for o in found if own.shared_with(o.rectangle) > 0.2 * min(own.area, o.rectangle.area)]
    if new.score <= sum(rival.score for rival in rivals):
        return found
    return [*(outline for outline in found if outline not in rivals), new]


def _in_reading_order(prints: list[Rectangle]) -> list[Rectangle]:
    """A row holds those whose middles are above the foot of its highest one."""
    waiting, ordered = sorted(prints, key=lambda each: each.corners[:, 1].mean()), []
    while waiting:
        row = [each for each in waiting if each.corners[:, 1].mean() < waiting[0].corners[:, 1].max()]
        ordered += sorted(row, key=lambda each: each.corners[:, 0].mean())
        waiting = waiting[len(row) :]
    return ordered
