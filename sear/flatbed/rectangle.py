"""A print's place on a scan, and cutting it out."""

import math
from dataclasses import dataclass

import cv2
import numpy as np


def axes_at(angle: float) -> np.ndarray:
    """The directions across and down a print, as rows."""
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, sin], [-sin, cos]])


@dataclass(frozen=True)
class Rectangle:
    """angle: clockwise, in radians. The sides are distances along its own axes from the scan's corner."""

    angle: float
    left: float
    top: float
    right: float
    bottom: float

    @property
    def sides(self) -> np.ndarray:
        return np.array([self.left, self.top, self.right, self.bottom])

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.bottom - self.top

    @property
    def area(self) -> float:
        return math.prod(self.size)

    @property
    def corners(self) -> np.ndarray:
        """Clockwise from the top left."""
        return self.sides[[[0, 1], [2, 1], [2, 3], [0, 3]]] @ axes_at(self.angle)

    def moved(self, x: float, y: float) -> "Rectangle":
        return Rectangle(self.angle, *(self.sides + np.tile(axes_at(self.angle) @ (x, y), 2)))

    def shared_with(self, other: "Rectangle") -> float:
        """The area that both cover."""
        return cv2.intersectConvexConvex(self.corners.astype(np.float32), other.corners.astype(np.float32))[0]

    def straightened(self, samples: np.ndarray) -> np.ndarray:
        """What it covers, upright and at the same resolution. One that lies straight is not resampled."""
        size = [max(1, round(side)) for side in self.size]
        is_straight = abs(self.angle) * max(size) < 1
        axes, middle = axes_at(0 if is_straight else self.angle), self.corners.mean(0)
        first = middle - 0.5 - (np.array(size) - 1) / 2 @ axes
        left, top = np.maximum(self.corners.min(0) - 8, 0).astype(int)
        right, bottom = (self.corners.max(0) + 8).astype(int)
        matrix = np.column_stack([axes.T, (first.round() if is_straight else first) - (left, top)])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if is_straight else cv2.INTER_LANCZOS4)
        planes = [
            cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for plane in np.atleast_3d(samples[top:bottom, left:right]).transpose(2, 0, 1)
        ]
        return np.dstack(planes) if samples.ndim == 3 else planes[0]
