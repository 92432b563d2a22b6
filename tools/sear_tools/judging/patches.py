"""The pieces of a proxy that the built-in scorers look at, bounded whatever the enlargement."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Proxy

_SIDE = 128


def judged_patches(proxy: Proxy, crops: Tensor, multiple: int) -> Tensor:
    """Up to four patches from the middle of `crops`, with sides that are multiples of `multiple`."""
    crops = proxy.inner(crops)
    crops = F.pad(
        crops,
        (0, max(0, multiple - crops.shape[-1]), 0, max(0, multiple - crops.shape[-2])),
        mode="replicate",
    )
    height, width = (min(_SIDE, side // multiple * multiple) for side in crops.shape[-2:])
    tops, lefts = (
        _starts(side, part, len(crops) == 1)
        for side, part in zip(crops.shape[-2:], (height, width), strict=True)
    )
    return torch.cat([crops[..., top : top + height, left : left + width] for top in tops for left in lefts])


def _starts(side: int, part: int, alone: bool) -> list[int]:
    room = side - part
    if alone and room > part // 4:
        return [max(0, side // 3 - part // 2 - part // 4), min(room, 2 * side // 3 - part // 4)]
    return [room // 2]
