"""Between Pillow's images and arrays, for the 8-bit formats.

Decoders construct Pillow's plugin classes themselves: `Image.open` has a pixel limit of its own, which is
global, and lower than the largest cameras need.
"""

import io
from typing import Any

import numpy as np
from PIL import Image


def to_samples(image: Image.Image) -> np.ndarray:
    image.load()
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def to_image(samples: np.ndarray) -> Image.Image:
    return Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def save(image: Image.Image, format: str, **options: Any) -> bytes:
    """Options that are None are left out."""
    file = io.BytesIO()
    image.save(file, format, **{name: value for name, value in options.items() if value is not None})
    return file.getvalue()
