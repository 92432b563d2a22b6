"""Between the arrays that callers hold and the tensors that SEAR works on."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from sear.errors import PhotoError
from sear.imaging.proxy import luma
from sear.imaging.samples import floats

_BAND = 1 << 18  # pixels converted at a time, which spares a float copy of the whole photo


def to_tensor(image: np.ndarray) -> Tensor:
    """From H x W or H x W x 3 (RGB), as uint8, uint16 or floats in 0..1."""
    return floats(_samples(image)).expand(1, 3, -1, -1)


def to_samples(image: np.ndarray) -> Tensor:
    """The same, but integers stay integers, and may share the array's memory."""
    return _samples(image).expand(1, 3, -1, -1)


def _samples(image: np.ndarray) -> Tensor:
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (3,)) or image.size == 0:
        raise PhotoError(
            f"an image array is H x W or H x W x 3 (RGB), not {' x '.join(map(str, image.shape))}"
        )
    if image.dtype not in (np.uint8, np.uint16) and image.dtype.kind != "f":
        raise PhotoError(f"an image array holds uint8, uint16 or floats, not {image.dtype}")
    if image.dtype.kind == "f" and not (image.min() >= 0 and image.max() <= 1):
        raise PhotoError("an image array of floats must lie in 0..1, without NaN")
    image = (
        image.astype(np.float32, order="C")
        if image.dtype.kind == "f"
        else np.require(image, None, ["C", "W"])
    )
    return torch.from_numpy(image.ravel()).view(*image.shape[:2], -1).permute(2, 0, 1)[None]


def to_array(pixels: Tensor, like: np.ndarray) -> np.ndarray:
    """Back to the layout and type of `like`."""
    image = np.empty((*pixels.shape[-2:], *like.shape[2:]), like.dtype)
    rows = max(1, _BAND // pixels.shape[-1])
    for top in range(0, len(image), rows):
        band = pixels[..., top : top + rows, :]
        planes = luma(band)[0, 0].clamp_(0, 1) if like.ndim == 2 else band[0].permute(1, 2, 0)
        if like.dtype.kind != "f":
            planes = (planes * _white(like.dtype)).round_()
        image[top : top + rows] = planes.cpu().numpy()
    return image


def _white(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def to_image(picture: Tensor) -> Image.Image:
    """One picture of 3 x H x W, at 8 bits."""
    return Image.fromarray(to_array(picture.clamp(0, 1)[None], np.empty((0, 0, 3), np.uint8)))
