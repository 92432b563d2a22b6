"""People's faces at every size, and above all their eyes, where a small error shows most."""

import cv2
import numpy as np
from numpy.random import Generator
from skimage import data, feature

from sear.imaging import from_bytes
from training.faults import log_uniform
from training.photos import Photos

_SEARCHED = 128  # the short side at which faces are looked for
_APART, _HEIGHT = 0.4, 0.38  # where the eyes lie in the detector's square
_FINE = 3  # Spectacles are drawn this many times larger.


class Eyes:
    """Of all the upright faces that fill a fifth of their photo or more."""

    def __init__(self, photos: Photos) -> None:
        detector, self.faces = feature.Cascade(data.lbp_frontal_face_cascade_filename()), []
        for image in photos.images:
            factor = min(image.shape[:2]) / _SEARCHED
            small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
            for face in detector.detect_multi_scale(small, 1.2, 1.3, (26, 26), (_SEARCHED, _SEARCHED))[:1]:
                left, top, width = (factor * face[key] for key in ("c", "r", "width"))
                self.faces.append((image, complex(left + width / 2, top + _HEIGHT * width), _APART * width))

    def patch(self, side: int, wanted: float, rng: Generator, crisp: float = 0) -> np.ndarray:
        """With the eyes `wanted` pixels apart. It mostly holds one of them, and else the mouth or an ear.

        Its fine contrast is raised by up to `crisp`.
        """
        image, middle, apart = self.faces[rng.integers(len(self.faces))]
        scale = wanted / apart
        if scale < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            middle, scale = middle * scale, 1
        turn = np.exp(1j * rng.normal(0, 0.15))
        eye = side * complex(*rng.uniform(0.2, 0.8, 2))
        bridge = eye + turn * wanted * rng.choice((-0.5, 0.5))
        if rng.random() < 0.3:
            bridge = eye - turn * wanted * complex(rng.normal(0, 0.5), rng.uniform(0.3, 1.3))
        linear = scale * turn
        shift = bridge - linear * middle
        matrix = np.array([[linear.real, -linear.imag, shift.real], [linear.imag, linear.real, shift.imag]])
        patch = from_bytes(
            cv2.warpAffine(image, matrix, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        )
        patch = _with_spectacles(patch, bridge, turn * wanted, rng) if rng.random() < 0.3 else patch
        # Studio portraits are evenly lit and mostly light-skinned, so contrast and depth are varied.
        sharpening = max(0, rng.uniform(-0.6, crisp))
        patch = patch + (patch - cv2.GaussianBlur(patch, (0, 0), 2 * scale)) * sharpening
        patch = patch.clip(0, 1) ** log_uniform(rng, 0.6, 2.2) * rng.uniform(0.7, 1.25)
        return np.ascontiguousarray(patch[:, :: rng.choice((1, -1))].clip(0, 1), np.float32)


def _with_spectacles(patch: np.ndarray, bridge: complex, across: complex, rng: Generator) -> np.ndarray:
    """`across` leads from one eye to the other. The rims are dark, or of a metal that glints."""
    side, around = len(patch), np.exp(1j * np.linspace(0, 2 * np.pi, 40))
    roundness, width, height = rng.uniform(0.35, 1), rng.uniform(0.34, 0.44), rng.uniform(0.2, 0.36)
    x, y = (np.sign(part) * np.abs(part) ** roundness for part in (around.real, around.imag))
    rim, top = 0.52 + width * x + 1j * (height * y + 0.05), -0.4j * height
    parts = [rim, np.array([top - 0.04j, 0.52 - width + top]), np.array([0.52 + width + top, 1.15 + top])]
    paths = [_FINE * (bridge + across * path) for part in parts for path in (part, -part.conj())]
    drawn = np.zeros((_FINE * side, _FINE * side), np.uint8)
    thickness = max(1, round(_FINE * abs(across) * log_uniform(rng, 0.012, 0.06)))
    cv2.polylines(drawn, [np.c_[p.real, p.imag].astype(np.int32) for p in paths], False, 255, thickness)
    cover = from_bytes(cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA))
    cover = cv2.GaussianBlur(cover, (0, 0), max(0.5, abs(across) / 110))[..., None]
    glint = cv2.resize(rng.random((7, 7), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)[..., None]
    tone = rng.uniform(0, 0.2) + 0.15 * glint if rng.random() < 0.55 else rng.uniform(0.2, 0.5) + 0.55 * glint
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), 1.5), round(abs(across) / 30) + 1, 0)[..., None]
    patch = patch * (1 - rng.uniform(0, 0.4) * shadow)
    return patch + (tone - patch) * cover
