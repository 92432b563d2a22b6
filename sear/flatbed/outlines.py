"""The rectangles in a mask of what is not lid.

Where a picture has the lid's colour, its outline has gaps or falls into pieces. Prints that touch share one.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sear.flatbed.rectangle import Rectangle, axes_at

_ON_A_SIDE = 2.0  # pixels
_SPECK = 2e-4  # of the scan's area
_MOST_PIECES, _LEAST_STRAIGHT = 20, 0.3
_BEND = 10  # the points to each side by which a corner is known
_WHOLE, _TOUCHING = 0.9, 0.55  # the shares of its sides that a print shows alone, and beside another
_NARROWEST = 0.05  # of the scan's long side: 15 mm of an A4 page


@dataclass(frozen=True, eq=False)
class Outline:
    """points: N x 2. rectangle: the one around them. seen: the length of its sides that they follow."""

    points: np.ndarray
    rectangle: Rectangle
    seen: float

    @property
    def share(self) -> float:
        return self.seen / (2 * sum(self.rectangle.size))

    @property
    def score(self) -> float:
        """A side that does not show counts a little against it."""
        return self.seen - 0.2 * (2 * sum(self.rectangle.size) - self.seen)


def outlines_in(mask: np.ndarray) -> list[Outline]:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    large = sorted((c for c in contours if cv2.contourArea(c) > _SPECK * mask.size), key=len, reverse=True)
    narrowest, pieces = _NARROWEST * max(mask.shape), []
    if _straight_share(large, mask.shape, narrowest) < _LEAST_STRAIGHT:
        return []
    for contour in large[:_MOST_PIECES]:
        whole = _fitted(contour.reshape(-1, 2).astype(np.float32) + 0.5)
        pieces += (whole.share < _WHOLE and _parted(whole, narrowest)) or [whole]
    # What spans the whole scan is a picture with no lid around it.
    pieces = [
        piece for piece in pieces if (np.ptp(piece.points, axis=0) < np.array(mask.shape[::-1]) - 3).any()
    ]
    return [outline for outline in _joined(pieces) if min(outline.rectangle.size) > narrowest]


def _straight_share(contours: list[np.ndarray], shape: tuple[int, ...], shortest: float) -> float:
    """Of their length away from the scan's edges. It is small in most photos, which then cost little."""
    straight, whole = 0.0, 1.0
    for contour in contours:
        corners = cv2.approxPolyDP(contour, _ON_A_SIDE, True).reshape(-1, 2)
        steps = np.roll(corners, -1, 0) - corners
        middles = corners + steps / 2
        lengths = np.hypot(*steps.T)[((middles > 1) & (middles < np.array(shape[::-1]) - 2)).all(1)]
        straight, whole = straight + lengths[lengths > shortest].sum(), whole + lengths.sum()
    return straight / whole


def _fitted(points: np.ndarray) -> Outline:
    """Of the directions of the hull's longest edges, the one whose rectangle the points follow most."""
    hull = cv2.convexHull(points).reshape(-1, 2)
    edges = np.roll(hull, 1, 0) - hull
    longest = edges[np.argsort(-np.hypot(*edges.T))[:4]]
    best = max((_around(points, math.atan2(y, x)) for x, y in longest), key=lambda outline: outline.seen)
    for _ in range(2):
        best = _around(points, best.rectangle.angle + _slant(best))
    return best


def _around(points: np.ndarray, angle: float) -> Outline:
    angle = (angle + math.pi / 4) % (math.pi / 2) - math.pi / 4
    turned = axes_at(angle) @ points.T
    rectangle = Rectangle(angle, *(turned.min(1) - 0.5), *(turned.max(1) + 0.5))
    # Neighbours on a contour are one pixel apart along the nearer of the scan's axes.
    covered = (min(len(along) / math.cos(angle), side) for along, _, side in _on_sides(turned, rectangle))
    return Outline(points, rectangle, min(sum(covered), len(points) / math.cos(angle)))


def _on_sides(turned: np.ndarray, rectangle: Rectangle) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """For each side, the points on it: how far along and how far clockwise of it they are; and its length."""
    sides = []
    for index, place in enumerate(rectangle.sides):
        across, along = turned[index % 2], turned[1 - index % 2]
        near = np.abs(across - place) < _ON_A_SIDE + 0.5
        sides.append((along[near], across[near] * (1 if index % 2 else -1), rectangle.size[1 - index % 2]))
    return sides


def _slant(outline: Outline) -> float:
    """By least squares, what the angle lacks."""
    sides = _on_sides(axes_at(outline.rectangle.angle) @ outline.points.T, outline.rectangle)
    centred = [(along - along.mean(), across - across.mean()) for along, across, _ in sides]
    return float(sum(a @ b for a, b in centred) / (sum(a @ a for a, _ in centred) + 1))


def _parted(whole: Outline, narrowest: float) -> list[Outline]:
    """Prints that touch, if that is what it is. Their common outline turns inwards where they meet."""
    points = whole.points
    before, after = (np.roll(points, shift, 0) - points for shift in (_BEND, -_BEND))
    inwards = (after[:, 0] * before[:, 1] - after[:, 1] * before[:, 0]) * np.sign(
        cv2.contourArea(points, True)
    )
    bent = inwards < -0.25 * _BEND**2
    points, bent = (np.roll(each, -bent.argmax(), 0) for each in (points, bent))
    stretches = np.split(points, np.flatnonzero(np.diff(bent)) + 1)[1::2]
    stretches = [stretch for stretch in stretches if len(stretch) > narrowest / 2]
    if not 2 <= len(stretches) <= _MOST_PIECES:
        return []

    def is_print(part: Outline) -> bool:
        return part.share > _TOUCHING and min(part.rectangle.size) > 2 * narrowest

    parts = _joined([_fitted(stretch) for stretch in stretches])
    prints, rest = [*filter(is_print, parts)], [part.points for part in parts if not is_print(part)]
    if sum(map(len, rest)) > 0.05 * len(points):  # Gaps in one print's outline have broken it up too.
        prints.append(_fitted(np.concatenate(rest)))
    return prints if len(prints) > 1 and all(map(is_print, prints)) else []


def _joined(pieces: list[Outline]) -> list[Outline]:
    """Pieces belong together if one lies in the other's rectangle, or if together they make a better one."""
    waiting, done = sorted(pieces, key=lambda piece: -piece.rectangle.area), []
    while waiting:
        group = waiting.pop(0)
        for piece in list(waiting):
            inside = piece.rectangle.shared_with(group.rectangle) > 0.5 * piece.rectangle.area
            if group.share < _WHOLE and _shares_a_side(group.rectangle, piece):
                both = _fitted(np.concatenate([group.points, piece.points]))
                if both.score > group.score + (0 if inside else max(0, piece.score)):
                    group, inside = both, True
            if inside:
                waiting.remove(piece)
        done.append(group)
    return done


def _shares_a_side(rectangle: Rectangle, piece: Outline) -> bool:
    """Whether the piece ends where one of the rectangle's sides would go on."""
    turned = axes_at(rectangle.angle) @ piece.points.T
    return bool(
        (np.abs(np.concatenate([turned.min(1), turned.max(1)]) - rectangle.sides) < 2 * _ON_A_SIDE).any()
    )
