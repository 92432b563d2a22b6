"""Scan margins and letterbox bars, which are no part of the picture and stay as they are."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging.proxy import resize
from sear.imaging.samples import floats

_PIECES = 48  # Each line is averaged in this many pieces, which removes its grain.
_EVEN = 0.035  # How far the pieces of a margin may stray from its colour.
# The same, as a share of the step to the picture. On one side alone, it could be a wall or a table.
_PAIRED, _ALONE = 0.15, 0.025
_WIDEST = 0.4  # of the frame
_GLIMPSE = 16  # Every so many lines tell how far inwards each must be read.
_SMALLEST = 32  # pixels of picture


@dataclass(frozen=True)
class Interior:
    """The rows and columns of a photo that lie within its borders."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, pixels: Tensor) -> "Interior":
        frame, (height, width) = pixels[0], pixels.shape[-2:]
        rows, columns = slice(0, height), slice(0, width)
        # Twice, since bars may lie inside a margin of another colour.
        for _ in range(2):
            bounds = (rows, columns)
            rows = _within(frame[:, rows, columns], rows)
            columns = _within(frame[:, rows, columns].mT, columns)
            if bounds == (rows, columns):
                break
        return cls(rows, columns)

    def cut(self, pixels: Tensor) -> Tensor:
        return pixels[..., self.rows, self.columns]

    def framed(self, picture: Tensor, photo: Tensor) -> Tensor:
        """`picture`, which may have been enlarged, within the borders of `photo`."""
        if self.cut(photo).shape == photo.shape:
            return picture
        scale = picture.shape[-1] // self.cut(photo).shape[-1]
        whole = resize(floats(photo), *(side * scale for side in photo.shape[-2:]))
        whole = whole.clone() if whole is photo else whole
        rows, columns = (slice(part.start * scale, part.stop * scale) for part in (self.rows, self.columns))
        whole[..., rows, columns] = picture.to(whole.device)
        return whole


def _within(frame: Tensor, span: slice) -> slice:
    """`span` without the margins at the top and the bottom of a 3 x H x W frame."""
    if min(frame.shape[1:]) < 2 * _SMALLEST:
        return span
    most = int(frame.shape[1] * _WIDEST)
    ends = [_margin(frame, lines) for lines in (torch.arange(most), frame.shape[1] - 1 - torch.arange(most))]
    paired = all(depth for depth, _ in ends)
    top, bottom = (depth * (stray < (_PAIRED if paired else _ALONE)) for depth, stray in ends)
    return slice(span.start + top, span.stop - bottom) if top + bottom <= frame.shape[1] - _SMALLEST else span


def _margin(frame: Tensor, inwards: Tensor) -> tuple[int, float]:
    """The lines of one colour that end at a straight edge, and how uneven they are against that edge.

    A plain sky or backdrop has no such edge.
    """

    def pieces(lines: Tensor) -> Tensor:
        return F.adaptive_avg_pool1d(floats(frame[:, lines, :: max(1, frame.shape[2] // 512)]), _PIECES)

    def strays_of(lines: Tensor) -> Tensor:
        return (pieces(lines) - colour).abs().amax(0)

    colour = pieces(inwards[1:2]).median(2, keepdim=True).values
    if not _is_even(strays_of(inwards[1:2])):
        return 0, 0.0
    # A scan lies a little askew, so its edge may take a few lines to cross.
    crossing = 3 + frame.shape[2] // 80
    glimpsed = _is_even(strays_of(inwards[1::_GLIMPSE]))
    if glimpsed.all() and _is_even(strays_of(inwards[-1:])):
        return 0, 0.0
    farthest = int(glimpsed.cumprod(0).sum()) * _GLIMPSE + 2 + crossing
    strays = strays_of(inwards[:farthest])
    uneven = (~_is_even(strays))[1:].nonzero()
    if not len(uneven):
        return 0, 0.0
    depth = int(uneven[0]) + 1
    before, after = (strays[max(0, depth - crossing)], strays[min(len(strays) - 1, depth + crossing)])
    across = (after > before + _EVEN / 2) & (after > _EVEN)
    if across.float().mean() < 0.6 or not (across[: _PIECES // 4].any() and across[-_PIECES // 4 :].any()):
        return 0, 0.0
    # Lines that are still mostly margin would spoil what is measured, such as the blackest black.
    mostly = int(((strays[depth : depth + crossing] > _EVEN).float().mean(1) < 0.3).cumprod(0).sum())
    return depth + mostly, float(strays[: max(1, depth - 2)].quantile(0.75) / after.median())


def _is_even(strays: Tensor) -> Tensor:
    """But for a speck of dust."""
    return (strays > _EVEN).sum(1) <= 2
