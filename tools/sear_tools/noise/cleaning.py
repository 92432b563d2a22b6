"""A pass of the denoiser, or of the heavy or the light cleaner, which leaves out what is blank."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Tool
from sear_tools.declare import learned
from sear_tools.networks import unet

Removal = Callable[[Tensor], Tensor]
_CELL, _CONTEXT = 16, 3  # in pixels, and in cells
_BLANK = 1.5 / 255  # A cell that spans no more, such as one of a blown sky, holds nothing to remove.

heavy_tool: Callable[..., Tool] = partial(learned, multiple=8, reach=48)
light_tool: Callable[..., Tool] = partial(learned, multiple=16, reach=48, cost=0.25, rank=1)


def fine(pixels: Tensor) -> Tensor:
    return _removed(unet.denoiser, 0, pixels)


def heavy(mode: str) -> Removal:
    return partial(_removed, unet.cleaner, unet.CLEANER_MODES.index(mode))


def light(mode: str) -> Removal:
    return partial(_removed, unet.light_cleaner, unet.CLEANER_MODES.index(mode))


def _removed(build: Callable[[], unet.UNet], mode: int, pixels: Tensor) -> Tensor:
    """What the network takes out. It sees the smallest box that holds all the detail."""
    top, bottom = (F.max_pool2d(part, _CELL + 2, _CELL, 1, ceil_mode=True) for part in (pixels, -pixels))
    busy, removed = (top + bottom > _BLANK).flatten(0, 1).any(0), torch.zeros_like(pixels)
    if busy.any():
        box = (..., _span(busy.any(1)), _span(busy.any(0)))
        removed[box] = pixels[box] - unet.run(build, mode, pixels[box])
    return removed


def _span(busy: Tensor) -> slice:
    first, last = busy.nonzero()[[0, -1], 0].tolist()
    return slice(max(0, first - _CONTEXT) * _CELL, (last + 1 + _CONTEXT) * _CELL)
