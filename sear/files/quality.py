"""How finely a lossy output is compressed: like its input, but never so coarsely that faults return."""

import bisect
from dataclasses import replace

import numpy as np

from sear.files.formats import Format
from sear.files.photo import Metadata, Photo, Picture

_PATCH, _PATCHES = 128, 5  # the sample from which a quality is estimated: pixels a patch, patches a side
_STEP = 4
_GROWTH = 1.15  # of the bytes a pixel, beyond which a JPEG is compressed more


def compressed(picture: Picture, photo: Photo, target: Format, same: bool, quality: int | None) -> bytes:
    """The file of `picture`, which was made from `photo`. `same`: the format stays."""
    scale = target.qualities
    if scale is None or (quality is None and scale.lossless and not (same and photo.lossy)):
        return target.encode(picture)
    if quality is None and not same:
        quality = scale.usual if photo.lossy else scale.high
    if quality is not None:
        return target.encode(replace(picture, quality=quality))
    if photo.quality is None:
        own = (
            _estimated(photo, target, range(scale.floor, scale.high + 1, _STEP)) if photo.data else scale.high
        )
        return target.encode(replace(picture, quality=own))
    # Brightening magnifies the input's own errors, on which its quality would then waste bytes.
    quality = max(photo.quality, scale.floor)
    room = _GROWTH * len(photo.data) * picture.samples[..., 0].size / np.prod(photo.pixels.shape[:2])
    room -= len(photo.metadata.video.clip) if photo.metadata.video else 0
    while True:
        data = target.encode(replace(picture, quality=quality))
        if len(data) <= room or quality <= scale.usual or not photo.data:
            return data
        quality = max(scale.usual, quality - max(1, (100 - quality) // 2))


def _estimated(photo: Photo, target: Format, qualities: range) -> int:
    """The lowest quality at which a sample of the input takes as many bytes a pixel as its file does."""
    sample, metadata = _sample(np.atleast_3d(photo.pixels)), photo.metadata
    blocks = (metadata.icc, metadata.exif, metadata.xmp, metadata.video and metadata.video.clip)
    share = sample[..., 0].size / np.prod(photo.pixels.shape[:2])
    wanted = share * (len(photo.data) - sum(len(block or b"") for block in blocks))
    trial = Picture(sample, Metadata(), bits=photo.bits, chroma=photo.chroma)
    index = bisect.bisect_left(
        qualities[:-1], wanted, key=lambda q: len(target.encode(replace(trial, quality=q)))
    )
    return qualities[index]


def _sample(samples: np.ndarray) -> np.ndarray:
    """Patches from all over the picture, on the grid of its blocks."""
    for axis in (0, 1):
        if (length := samples.shape[axis]) > _PATCH * _PATCHES:
            starts = (np.arange(_PATCHES) + 0.5) * length // _PATCHES - _PATCH // 2
            places = (starts[:, None] // 16 * 16 + np.arange(_PATCH)).ravel().astype(int)
            samples = samples.take(places, axis)
    return samples
