"""The tool for scratches: a classical fill of what the mask marks, mended by a network, and given grain."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Call
from sear_tools.declare import learned
from sear_tools.networks.store import fast_precision, load
from sear_tools.networks.unet import UNet, high_pass

_DEPTH = 65535
_MULTIPLE = 8
_GRAIN = 1.5  # Detail finer than this many pixels may be grain.
# Where a filled pixel's grain is borrowed from: the first of these places that is whole.
_LENDERS = [
    (k * down, k * across) for k in (3, 8, 19) for down, across in ((2, 1), (-1, 2), (-2, -1), (1, -2))
]


def filled(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """With the lines around the hole carried across it (Bertalmio, Bertozzi and Sapiro, 2001)."""
    if min(hole.shape) < 2 or hole.all() or not hole.any():
        return image
    planes = cv2.split((image.clip(0, 1) * _DEPTH + 0.5).astype(np.uint16))
    mended = cv2.merge([cv2.inpaint(plane, hole.astype(np.uint8), 2, cv2.INPAINT_NS) for plane in planes])
    return mended.astype(np.float32) / _DEPTH


def filler() -> UNet:
    return UNet((32, 48, 64), (1, 1, 2, 1, 1), 1, planes=7)


def refined(network: UNet, rough: Tensor, hole: Tensor) -> Tensor:
    """The classical fill smears what crosses a hole at a slant, such as an eyelid or a rim of spectacles."""
    height, width = rough.shape[-2:]
    views = torch.cat([2 * rough - 1, 8 * high_pass(rough), 2 * hole], 1)
    views = F.pad(views, (0, -width % _MULTIPLE, 0, -height % _MULTIPLE), mode="replicate")
    with fast_precision(rough.device):
        correction = network.outputs(views, rough.new_zeros(1, dtype=torch.long))
    return rough + 0.1 * hole * correction[..., :height, :width]


def _with_grain(smooth: np.ndarray, hole: np.ndarray) -> np.ndarray:
    fine = smooth - cv2.GaussianBlur(smooth, (0, 0), _GRAIN)
    whole = (~hole).astype(np.float32)
    share = cv2.blur(whole, (7, 7))
    busyness = np.where(share > 0.6, cv2.blur(np.abs(fine).mean(2) * whole, (7, 7)) / (share + 1e-6), 1)
    # What the calmest place nearby holds is grain. Anything stronger is picture, and is not copied.
    most = 3 * cv2.erode(busyness.astype(np.float32), np.ones((25, 25), np.uint8))
    result, (rows, columns) = smooth.copy(), np.nonzero(hole)
    for down, across in _LENDERS:
        y, x = (rows + down).clip(0, len(hole) - 1), (columns + across).clip(0, hole.shape[1] - 1)
        lent = ~hole[y, x]
        limit = most[y[lent], x[lent], None]
        result[rows[lent], columns[lent]] += fine[y[lent], x[lent]].clip(-limit, limit)
        rows, columns = rows[~lent], columns[~lent]
    return result


def inpainted(pixels: Tensor, mask: Tensor) -> Tensor:
    rough = _each(filled, pixels, mask)
    return _each(_with_grain, refined(load(filler, pixels.device), rough, (mask > 0).to(pixels)), mask)


def _each(mend: Callable[[np.ndarray, np.ndarray], np.ndarray], pixels: Tensor, mask: Tensor) -> Tensor:
    images, holes = pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy(), (mask[:, 0] > 0).cpu().numpy()
    return torch.from_numpy(np.stack(list(map(mend, images, holes)))).permute(0, 3, 1, 2).to(pixels)


def _inpaint(pixels: Tensor, call: Call) -> Tensor:
    assert call.mask is not None
    return pixels.lerp(inpainted(pixels, call.mask), min(1.0, call.strength))


TOOLS = [
    learned(
        name="inpaint",
        task="scratches",
        summary="fills dust, scratches and creases from their surroundings, with matching grain",
        apply=_inpaint,
        cost=0.5,
        multiple=_MULTIPLE,
        reach=96,
        version="4",
    )
]
