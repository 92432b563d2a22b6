"""Tools for low resolution, each at twice and four times the size."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Call, Tool
from sear.imaging import bicubic
from sear_tools.declare import classical, learned
from sear_tools.networks import unet


def _network(pixels: Tensor, call: Call, scale: int, build: Callable[[], unet.UNet], mode: int = 0) -> Tensor:
    large = unet.run(build, mode, pixels)
    if scale == 2:
        large = F.interpolate(large, scale_factor=0.5, mode="bicubic", antialias=True)
    return large if call.strength == 1 else bicubic(pixels, *large.shape[-2:]).lerp(large, call.strength)


def _lanczos(pixels: Tensor, call: Call, scale: int) -> Tensor:
    small = pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy()
    large = np.stack(
        [cv2.resize(one, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4) for one in small]
    )
    return torch.from_numpy(large).permute(0, 3, 1, 2)


def _tools(scale: int) -> list[Tool]:
    network = partial(learned, task="low_resolution", scale=scale, cost=3, multiple=4)
    faithful = partial(_network, scale=scale, build=unet.enlarger)
    return [
        network(name=f"enlarge-x{scale}", summary="a network with the least squared error", apply=faithful),
        network(
            name=f"enlarge-soft-x{scale}",
            summary="the same for small pictures that are blurred as well",
            apply=partial(faithful, mode=unet.ENLARGER_MODES.index("soft")),
            covers=("motion_blur", "defocus_blur"),
        ),
        network(
            name=f"upscale-x{scale}",
            summary="a network that draws clean, sharp edges from soft, noisy and compressed pictures",
            apply=partial(_network, scale=scale, build=unet.upscaler),
            cost=4,
            version="3",
        ),
        classical(
            name=f"lanczos-x{scale}",
            task="low_resolution",
            summary="plain Lanczos resampling",
            apply=partial(_lanczos, scale=scale),
            scale=scale,
            reach=8,
        ),
    ]


TOOLS = [*_tools(2), *_tools(4)]
