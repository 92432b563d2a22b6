"""A panorama of 360 degrees is restored with its ends overlapping, so that they still meet afterwards."""

import numpy as np

from sear.files import xmp
from sear.files.photo import Photo

_BLOCK, _MAX_OVERLAP = 16, 256  # pixels; whole blocks keep a JPEG's grid where the tools expect it


def overlap_for(photo: Photo) -> int:
    """The columns to repeat at each end; none for an ordinary photo."""
    width = photo.pixels.shape[1]
    if width < 4 * _BLOCK or not xmp.is_full_circle(photo.metadata.xmp):
        return 0
    return min(_MAX_OVERLAP, max(_BLOCK, width // 16 // _BLOCK * _BLOCK))


def wrapped(pixels: np.ndarray, overlap: int) -> np.ndarray:
    return np.concatenate([pixels[:, -overlap:], pixels, pixels[:, :overlap]], axis=1)


def unwrapped(pixels: np.ndarray, overlap: int) -> np.ndarray:
    """The columns around the seam were restored twice, and fade from one version into the other."""
    fade = np.linspace(0, 1, 2 * overlap, dtype=np.float32).reshape(-1, *[1] * (pixels.ndim - 2))
    seam = (
        (pixels[:, -2 * overlap :] * (1 - fade) + pixels[:, : 2 * overlap] * fade)
        .round()
        .astype(pixels.dtype)
    )
    return np.concatenate(
        [seam[:, overlap:], pixels[:, 2 * overlap : -2 * overlap], seam[:, :overlap]], axis=1
    )
