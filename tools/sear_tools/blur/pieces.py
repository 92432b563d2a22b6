"""The pieces of a photo from which its blur is estimated, where a proxy's crops are too small or too few."""

from itertools import product

import torch
from torch import Tensor

_PIECE, _CELL, _MOST_CELLS = 256, 230, 3  # pixels a side, and cells a side
_PLACES = 4  # a side of a cell, among which its piece is chosen
_PIECES = 4


def busiest_pieces(picture: Tensor) -> Tensor:
    """From one picture's samples, as pixels on the CPU. Each is from another cell of a grid."""
    rows, columns = (min(_MOST_CELLS, max(1, side // _CELL)) for side in picture.shape[-2:])
    tall, wide = picture.shape[-2] // rows, picture.shape[-1] // columns
    height, width = (min(side, _PIECE if rows * columns > 1 else 2 * _CELL) for side in (tall, wide))
    pieces = []
    for row, column in product(range(rows), range(columns)):
        tops = sorted({row * tall + (tall - height) * i // (_PLACES - 1) for i in range(_PLACES)})
        lefts = sorted({column * wide + (wide - width) * i // (_PLACES - 1) for i in range(_PLACES)})
        places = (picture[..., y : y + height, x : x + width] for y, x in product(tops, lefts))
        pieces.append(_pixels(max(places, key=busyness)))
    return torch.cat(sorted(pieces, key=busyness)[-_PIECES:])


def pieces_on_a_grid(picture: Tensor, side: int, least_gap: int, most: int) -> Tensor:
    """Rows x columns of squares, each as near as fits to a point of a grid that runs from edge to edge."""

    def starts(length: int) -> list[int]:
        count = min(most, length // least_gap + 1)
        return [min(max(0, length * i // (count - 1) - side // 2), length - side) for i in range(count)]

    tops, lefts = map(starts, picture.shape[-2:])
    pieces = [_pixels(picture[..., y : y + side, x : x + side]) for y, x in product(tops, lefts)]
    return torch.cat(pieces).unflatten(0, (len(tops), len(lefts)))


def _pixels(samples: Tensor) -> Tensor:
    return samples.float().cpu() / (1 if samples.is_floating_point() else torch.iinfo(samples.dtype).max)


def busyness(piece: Tensor) -> float:
    green = piece[..., 1, ::4, ::4].float()
    return float(green.diff(dim=-1).abs().sum() + green.diff(dim=-2).abs().sum())
