"""The network that tells which way a trail of motion blur points. Its spectrum gives only the axis."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma

_LEAST = 8  # pixels a side


def along(pixels: Tensor, angle: float) -> Tensor:
    """The brightness of the largest square that fits, turned so that `angle` points to the right."""
    height, width = pixels.shape[-2:]
    side = max(_LEAST, int(min(height, width) / math.sqrt(2)))
    cos, sin = side * math.cos(angle), side * math.sin(angle)
    turn = pixels.new_tensor([[cos / width, -sin / width, 0], [sin / height, cos / height, 0]])
    grid = F.affine_grid(turn.expand(len(pixels), 2, 3), [len(pixels), 1, side, side], align_corners=False)
    return F.grid_sample(luma(pixels), grid, "bicubic", "border", align_corners=False)


class Heading(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(2, 24, (4, 7), (2, 1), (1, 3)),
            nn.ReLU(inplace=True),
            nn.Conv2d(24, 32, (3, 5), 2, (1, 2)),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 48, (3, 5), 2, (1, 2)),
            nn.ReLU(inplace=True),
            nn.Conv2d(48, 48, (1, 5), 1, (0, 2)),
            nn.ReLU(inplace=True),
        )
        self.head = nn.Conv2d(48, 1, 1)

    def forward(self, planes: Tensor) -> Tensor:
        """For each plane, the logit that its trail points to the right. A mirror image gets the opposite."""
        slopes = torch.cat([planes, planes.flip(-1)]).diff(dim=-1)
        wide = F.avg_pool2d(slopes, 5, 1, 2)
        views = [one / (one.square().mean((2, 3), keepdim=True).sqrt() + 0.001) for one in (slopes, wide)]
        ahead, behind = self.head(self.body(torch.cat(views, 1))).mean((1, 2, 3)).chunk(2)
        return 20 * (ahead - behind)


def heading() -> Heading:
    return Heading()
