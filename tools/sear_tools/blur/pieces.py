"""The pieces of a photo in which a shake is traced. They are larger than a proxy's crops, and all busy."""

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
    white, pieces = 1 if picture.is_floating_point() else torch.iinfo(picture.dtype).max, []
    for row, column in product(range(rows), range(columns)):
        tops = sorted({row * tall + (tall - height) * i // (_PLACES - 1) for i in range(_PLACES)})
        lefts = sorted({column * wide + (wide - width) * i // (_PLACES - 1) for i in range(_PLACES)})
        places = (picture[..., y : y + height, x : x + width] for y, x in product(tops, lefts))
        pieces.append(max(places, key=_busyness).float().cpu() / white)
    return torch.cat(sorted(pieces, key=_busyness)[-_PIECES:])


def _busyness(piece: Tensor) -> float:
    green = piece[..., 1, ::4, ::4].float()
    return float(green.diff(dim=-1).abs().sum() + green.diff(dim=-2).abs().sum())
