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
_ON_SUBJECTS = 2  # crops at most


def informative_boxes(pixels: Tensor, subjects: Sequence[Box]) -> list[Box]:
    """The busiest first. The first `subjects`, where there are any, take the place of the busiest."""
    chosen: list[Box] = []
    for left, top, right, bottom in subjects:
        rows, columns = (
            _starts_on(*span, side)
            for span, side in zip(((top, bottom), (left, right)), pixels.shape[-2:], strict=True)
        )
        chosen += _apart(_ranked(pixels, rows, columns)[-1:], chosen)
        if len(chosen) == _ON_SUBJECTS:
            break
    ranked = _ranked(pixels, *(_starts(side) for side in pixels.shape[-2:]))
    for rank in _DETAIL_RANKS[len(chosen) :]:
        if apart := _apart(ranked, chosen):
            chosen.append(apart[round(rank * (len(apart) - 1))])
    return chosen


def _apart(boxes: list[Box], chosen: list[Box]) -> list[Box]:
    return [b for b in boxes if all(max(abs(b[0] - c[0]), abs(b[1] - c[1])) >= CROP * 0.7 for c in chosen)]


def _ranked(pixels: Tensor, tops: list[int], lefts: list[int]) -> list[Box]:
    """From the calmest to the busiest."""
    height, width = (min(CROP, side) for side in pixels.shape[-2:])
    boxes = [(left, top, left + width, top + height) for top in tops for left in lefts]
    # Every fourth row and column of green is enough to rank the places.
    detail = torch.stack(
        [_detail(pixels[0, 1, top:bottom, left:right]) for left, top, right, bottom in boxes]
    )
    return [boxes[i] for i in detail.argsort(stable=True).tolist()]


def _starts_on(start: int, end: int, side: int) -> list[int]:
    """Of crops within a subject, or of one around it if it is smaller."""
    first, last = min(start, (start + end - CROP) // 2), max(end - CROP, (start + end - CROP) // 2)
    spread = (first + (last - first) * i / (_PLACES_A_SIDE - 1) for i in range(_PLACES_A_SIDE))
    return sorted({max(0, min(round(place / GRID), (side - CROP) // GRID)) * GRID for place in spread})


def _starts(side: int) -> list[int]:
    room = max(0, side - CROP)
    count = min(_PLACES_A_SIDE, room // (CROP // 2) + 2)
    return sorted({room * i // (count - 1) // GRID * GRID for i in range(count)})


def _detail(plane: Tensor) -> Tensor:
    across, down = floats(plane[::4]).diff(dim=1), floats(plane[:, ::4]).diff(dim=0)
    return across.square().sum() + down.square().sum()
