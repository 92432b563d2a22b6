"""Where in a frame a degradation lies, for damage that covers only a part of it."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


@dataclass(frozen=True)
class Region:
    """mask: 1 x 1 x H x W, at the picture's size. A step is kept where it is 1, and undone where it is 0.
    note: what the user should know, such as damage that had to be left out.
    """

    mask: Tensor
    note: str = ""

    def within(self, windows: Tensor, like: Tensor) -> Tensor:
        """The mask's N parts in `windows`, at the size, type and device of `like`."""
        parts = (cut(self.mask, box) for box in boxes_of(windows, self.mask))
        return torch.cat([_sized(part.float(), *like.shape[-2:]) for part in parts]).to(like)

    def worst_boxes(self, height: int, width: int, grid: int, count: int) -> list[Box]:
        """Up to `count` boxes on the grid, apart from each other, whose middles hold the most of it."""
        rows, columns = (
            (side - part) // grid + 1
            for side, part in zip(self.mask.shape[-2:], (height, width), strict=True)
        )
        cells = F.avg_pool2d(self.mask.float().cpu(), grid, ceil_mode=True)
        down, across = max(1, height // grid), max(1, width // grid)
        # A box's rim is not judged, so it counts for little.
        weights = (
            torch.hann_window(down + 1)[1:, None].sqrt() * torch.hann_window(across + 1)[1:].sqrt() + 0.01
        )
        held, boxes = F.conv2d(cells, weights[None, None])[0, 0, :rows, :columns], list[Box]()
        while len(boxes) < count and held.max() > 1e-6:
            row, column = divmod(int(held.argmax()), columns)
            boxes.append((column * grid, row * grid, column * grid + width, row * grid + height))
            held[max(0, row - down + 1) : row + down, max(0, column - across + 1) : column + across] = 0
        return boxes


Locator = Callable[[Tensor, torch.device], Region]


def _sized(mask: Tensor, height: int, width: int) -> Tensor:
    """A reduced pixel is marked if any part of it is."""
    if mask.shape[-1] > width:
        return F.adaptive_max_pool2d(
            mask.cpu(), (height, width)
        )  # On MPS it is right only for whole factors.
    return F.interpolate(mask, (height, width), mode="bilinear")


def cut(pixels: Tensor, box: Box, scale: int = 1) -> Tensor:
    """A view of the box, in pixels that are `scale` times as many a side."""
    left, top, right, bottom = (edge * scale for edge in box)
    return pixels[..., top:bottom, left:right]


def boxes_of(windows: Tensor, pixels: Tensor) -> list[Box]:
    """Shares of the frame as its pixels."""
    height, width = pixels.shape[-2:]
    edges = (windows.cpu().double() * torch.tensor([width, height, width, height])).round().long()
    return [tuple(box) for box in edges.tolist()]
