"""A face's place in a picture, and the upright square in which face models expect it.

Points are complex numbers, x + iy, with the picture's corner at 0 and its first pixel's middle at 0.5 + 0.5i.
"""

from dataclasses import dataclass

import cv2
import numpy as np

# The eyes, the nose and the mouth's corners in FFHQ's square of side 1 (Karras, Laine and Aila, 2019).
TEMPLATE = np.array([0.377 + 0.469j, 0.623 + 0.469j, 0.501 + 0.613j, 0.393 + 0.725j, 0.611 + 0.725j])
_OVAL, _HALF_WIDTH, _HALF_HEIGHT, _FEATHER = 0.5 + 0.55j, 0.34, 0.42, 0.25


@dataclass(frozen=True)
class Face:
    """landmarks: five points, in the order of `TEMPLATE`."""

    landmarks: np.ndarray

    @property
    def top_edge(self) -> complex:
        """Of its square, from left to right, by least squares."""
        centred = TEMPLATE - TEMPLATE.mean()
        return complex(np.vdot(centred, self.landmarks) / np.vdot(centred, centred))

    @property
    def side(self) -> float:
        """Of its square: about four times the distance between the eyes."""
        return abs(self.top_edge)

    def at(self, place: complex) -> complex:
        """Where a point of its square lies in the picture."""
        return complex(self.landmarks.mean() + self.top_edge * (place - TEMPLATE.mean()))

    def resized(self, before: tuple[int, ...], after: tuple[int, ...]) -> "Face":
        """In the same picture at another height and width."""
        down, across = after[0] / before[0], after[1] / before[1]
        return Face(self.landmarks.real * across + 1j * self.landmarks.imag * down)

    def box(self, shape: tuple[int, ...], share: float = 1.0) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of that share of its oval, within a picture of this shape."""
        rim = np.exp(1j * np.linspace(0, 2 * np.pi, 24))
        rim = self.at(_OVAL) + share * self.top_edge * (_HALF_WIDTH * rim.real + 1j * _HALF_HEIGHT * rim.imag)
        left, right = np.clip([rim.real.min() - 1, rim.real.max() + 2], 0, shape[1]).astype(int).tolist()
        top, bottom = np.clip([rim.imag.min() - 1, rim.imag.max() + 2], 0, shape[0]).astype(int).tolist()
        return left, top, right, bottom

    def oval(self, box: tuple[int, int, int, int]) -> np.ndarray:
        """For each pixel of the box: 1 on the face, fading to 0 around it."""
        x, y = (np.arange(start, end, dtype=np.float32) + 0.5 for start, end in (box[::2], box[1::2]))
        places = (x + 1j * y[:, None] - self.at(_OVAL)) / self.top_edge
        inside = (1 - np.hypot(places.real / _HALF_WIDTH, places.imag / _HALF_HEIGHT)) / _FEATHER
        return (0.5 - 0.5 * np.cos(np.pi * inside.clip(0, 1))).astype(np.float32)

    def aligned(self, image: np.ndarray, side: int) -> np.ndarray:
        """Its square, with so many pixels a side."""
        step = self.top_edge / side
        corners = np.array([self.at(corner) for corner in (0, 1, 1j, 1 + 1j)])
        left, top = (max(0, int(part.min()) - 2) for part in (corners.real, corners.imag))
        near = image[top : int(corners.imag.max()) + 3, left : int(corners.real.max()) + 3]
        return _warped(near, self.at(0) - complex(left, top), step, (side, side))

    def put_back(self, square: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
        """The pixels of the box, from its square."""
        (left, top, right, bottom), step = box, len(square) / self.top_edge
        return _warped(square, (complex(left, top) - self.at(0)) * step, step, (right - left, bottom - top))


def _warped(image: np.ndarray, corner: complex, step: complex, size: tuple[int, int]) -> np.ndarray:
    """The result's corner lies at `corner` of the image, and one of its pixels reaches `step` along it."""
    if abs(step) > 1.2:  # Sampling alone would alias.
        factor = 1.2 / abs(step)
        if min(image.shape[:2]) * factor >= 1:
            image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            corner, step = corner * factor, step * factor
    start = corner + (step - 1) * (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
