"""Where a proxy's crops are taken."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sear.imaging.region import Box
from sear.imaging.samples import floats

CROP = 160
GRID = 16  # JPEG's 8-pixel blocks, doubled for its subsampled colour
_PLACES_A_SIDE = 8
# The busiest places show blur; the calmer ones show noise and JPEG blocks.
_DETAIL_RANKS = (1.0, 0.85, 0.6, 0.35)


def informative_boxes(pixels: Tensor, subjects: Sequence[Box]) -> list[Box]:
    height, width = (min(CROP, side) for side in pixels.shape[-2:])
    tops, lefts = (_starts(side) for side in pixels.shape[-2:])
    boxes = [(left, top, left + width, top + height) for top in tops for left in lefts]
    # Every fourth row and column of green is enough to rank the places.
    detail = torch.stack(
        [_detail(pixels[0, 1, top:bottom, left:right]) for left, top, right, bottom in boxes]
    )
    ranked = [boxes[i] for i in detail.argsort(stable=True).tolist()]
    chosen: list[Box] = []
    for rank in _DETAIL_RANKS:
        apart = [
            b for b in ranked if all(max(abs(b[0] - c[0]), abs(b[1] - c[1])) >= CROP * 0.7 for c in chosen)
        ]
        if apart:
            chosen.append(apart[round(rank * (len(apart) - 1))])
    return chosen


def _starts(side: int) -> list[int]:
    room = max(0, side - CROP)
    count = min(_PLACES_A_SIDE, room // (CROP // 2) + 2)
    return sorted({room * i // (count - 1) // GRID * GRID for i in range(count)})


def _detail(plane: Tensor) -> Tensor:
    across, down = floats(plane[::4]).diff(dim=1), floats(plane[:, ::4]).diff(dim=0)
    return across.square().sum() + down.square().sum()
