"""The tool median for SEAR. `help(sear.Tool)` explains each field."""

import torch.nn.functional as F
from torch import Tensor

from sear import Call, Tool


def apply(pixels: Tensor, call: Call) -> Tensor:
    """`pixels` are N x 3 x H x W: RGB floats in 0..1. Return new ones, and leave these as they are."""
    windows = F.pad(pixels, (1, 1, 1, 1), mode="replicate").unfold(2, 3, 1).unfold(3, 3, 1)
    return pixels.lerp(windows.flatten(4).median(4).values, call.strength)


TOOL = Tool(
    name="median",
    task="noise",
    summary="a 3 x 3 median",
    apply=apply,
    strengths=(1, 0.5),
    reach=1,
    cost=0.5,  # time a pixel, where the built-in denoiser is 1
    rank=-1,  # tried before the built-in tools, which have 0 to 2
    version="1",  # change it with the behaviour, so that memory forgets what the old one earned
)
