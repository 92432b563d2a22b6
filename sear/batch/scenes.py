"""Whether two previews show one scene, whatever their exposure, and though the camera moved a little."""

from typing import NamedTuple

import cv2
import numpy as np

_SIDE, _PLAY = 64, 6  # pixels: of a thumbnail, and how far the camera may move in it
_OUTLINE = 12  # pixels a side
_BLACK, _WHITE = 3, 250
_FLAT = 0.02  # Contrast below this, as a ratio, is taken for noise.


class Scene(NamedTuple):
    """thumbnail: square, whatever the photo's shape.
    outline: a short unit vector, by which the likeliest partners are found among many.
    crispness: the logarithm of its finest detail against coarser. Blur and noise move it; exposure hardly.
    """

    thumbnail: np.ndarray
    outline: np.ndarray
    crispness: float

    @classmethod
    def of(cls, preview: np.ndarray) -> "Scene":
        thumbnail = cv2.resize(preview, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        ranks = np.searchsorted(np.sort(thumbnail, axis=None), thumbnail).astype(np.float32)
        outline = cv2.resize(ranks, (_OUTLINE, _OUTLINE), interpolation=cv2.INTER_AREA)
        outline = (outline - _blurred(outline, 3)).ravel()
        soft = _blurred(preview, 1)
        fine, coarse = (np.abs(band).mean() + 1e-3 for band in (preview - soft, soft - _blurred(soft, 3)))
        unit = outline / max(float(np.linalg.norm(outline)), 1e-6)
        return cls(thumbnail.astype(np.float16), unit, float(np.log(fine / coarse)))


class Match(NamedTuple):
    """likeness: the correlation of their textures, at the shift that suits best."""

    likeness: float
    moved: bool


def match(first: Scene, second: Scene) -> Match:
    """The better exposed gets the other's tones first, and so loses what that one lost to black or white."""
    better, worse = sorted((each.thumbnail.astype(np.float32) for each in (first, second)), key=_clipped)
    toned = np.interp(better, np.sort(better, axis=None), np.sort(worse, axis=None)).astype(np.float32)
    whole, middle = _texture(toned), _texture(worse)[_PLAY:-_PLAY, _PLAY:-_PLAY]
    if min(whole.std(), middle.std()) < 0.1:
        return Match(0.0, False)
    _, best, _, place = cv2.minMaxLoc(cv2.matchTemplate(whole, middle, cv2.TM_CCOEFF_NORMED))
    return Match(best, tuple(place) != (_PLAY, _PLAY))


def _clipped(thumbnail: np.ndarray) -> tuple[int, float]:
    return int(np.count_nonzero((thumbnail < _BLACK) | (thumbnail > _WHITE))), float(thumbnail.sum())


def _texture(thumbnail: np.ndarray) -> np.ndarray:
    """At equal contrast everywhere, so that a horizon or a border that two photos share counts for little."""
    light = np.log(thumbnail + _BLACK)
    detail = _blurred(light, 0.7) - _blurred(light, 1.6)
    return detail / np.sqrt(_blurred(detail**2, 2) + (_FLAT / 4) ** 2)


def _blurred(pixels: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)
