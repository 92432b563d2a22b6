"""How finely a lossy output is compressed: like its input, but never so coarsely that faults return."""

import bisect
import functools
import io

import numpy as np

from sear.files.formats import Format, Qualities
from sear.files.photo import Photo, Picture

_PATCH, _PATCHES = 128, 5  # the sample on which qualities are tried: pixels a patch, and patches a side
_STEP = 2
_LOSS = 1 / 8  # the squared error that compression may add, as a share of the squared change
_GROWTH, _GROWTH_IF_COARSE = 1.15, 2.4  # bytes, over the input's


def quality_for(
    photo: Photo, pixels: np.ndarray, target: Format, same: bool, asked: int | None
) -> int | None:
    """For the restored `pixels`, on the target's scale; None is lossless. `same`: the format stays."""
    scale = target.qualities
    if scale is None or asked:
        return asked
    if same and photo.lossy and (photo.quality or photo.data):
        return _following(photo, pixels, target, scale)
    return None if scale.lossless else scale.usual if photo.lossy else scale.high


def _following(photo: Photo, pixels: np.ndarray, target: Format, scale: Qualities) -> int:
    before, after = _sample(photo.pixels), _sample(pixels)

    def coded(samples: np.ndarray, quality: int) -> bytes:
        return target.encode(Picture(samples, bits=photo.bits, quality=quality, chroma=photo.chroma))

    if photo.quality:
        own, size = photo.quality, float(len(coded(before, photo.quality)))
    else:  # The file does not say: it is the quality at which the input takes as many bytes again.
        size = _coded_bytes(photo) * before.size / photo.pixels.size
        ladder = range(scale.floor, scale.high, _STEP)
        own = scale.floor + _STEP * bisect.bisect_left(ladder, size, key=lambda q: len(coded(before, q)))
    if pixels.shape != photo.pixels.shape:
        return max(own, scale.usual)
    trial = functools.cache(lambda quality: coded(after, quality))
    quality, room = max(own, scale.floor), size * (_GROWTH if own > scale.floor else _GROWTH_IF_COARSE)
    if own >= scale.usual:  # Brightening magnifies the input's own errors, which are not worth their bytes.
        while quality > scale.usual and len(trial(quality)) > room:
            quality = max(scale.usual, quality - _STEP)
        return quality
    allowed = _LOSS * _squared_error(before, after)

    def is_enough(quality: int) -> bool:
        back = target.decode(io.BytesIO(trial(quality)), lambda *size: None).samples
        return _squared_error(back, after) <= allowed or len(trial(quality + _STEP)) > room

    return quality + _STEP * bisect.bisect_left(range(quality, scale.high - 1, _STEP), True, key=is_enough)


def _coded_bytes(photo: Photo) -> int:
    metadata = photo.metadata
    blocks = (metadata.icc, metadata.exif, metadata.xmp, metadata.video.clip if metadata.video else None)
    return len(photo.data) - sum(len(block or b"") for block in blocks)


def _squared_error(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.square(a.astype(np.float32) - b).mean())


def _sample(pixels: np.ndarray) -> np.ndarray:
    """Patches from all over the picture, on the grid of its blocks."""
    samples = np.atleast_3d(pixels)
    for axis in (0, 1):
        if (length := samples.shape[axis]) > _PATCH * _PATCHES:
            starts = (np.arange(_PATCHES) + 0.5) * length // _PATCHES - _PATCH // 2
            places = (starts[:, None] // 16 * 16 + np.arange(_PATCH)).ravel().astype(int)
            samples = samples.take(places, axis)
    return samples
