"""Tools for low resolution, each at twice and four times the size."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Call, Proxy, Tool, run_tool
from sear.imaging import bicubic
from sear_tools.declare import classical, learned
from sear_tools.networks import unet

_TEMPERED = 0.7  # Down to 0.5 the look distance still falls, but edges begin to soften.
# The mean change of a cell's colour. Real-ESRGAN's is usually 2 levels, and was at most 6 on 40 pictures.
_CELL, _MOST_DRIFT = 8, 10 / 255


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


def tempered(enlarger: Tool) -> Tool:
    """The same with a strength: below 1, `upscale` makes up the rest.

    Two networks agree on the edges that are there, and differ in what they invent. So their mean is
    nearer the truth than either, and stays sharp, as a blend with plain resampling does not.
    """

    (upscale,) = (tool for tool in TOOLS if tool.name == f"upscale-x{enlarger.scale}")

    def apply(pixels: Tensor, call: Call) -> Tensor:
        whole = replace(call, strength=1.0)
        large = enlarger.apply(pixels, whole)
        if call.strength == 1:
            return large
        return run_tool(upscale, pixels, replace(whole, fitted=None)).lerp(large, call.strength)

    return replace(enlarger, apply=apply, strengths=(1, _TEMPERED))


def repaints(before: Proxy, after: Proxy) -> bool:
    """Whether an enlargement is another picture, seen from afar. The critic's look hardly sees that."""
    cell = _CELL * after.crops.shape[-1] // before.crops.shape[-1]
    change = after.crops - bicubic(before.crops, *after.crops.shape[-2:])
    return float(F.avg_pool2d(change, cell, ceil_mode=True).abs().mean()) > _MOST_DRIFT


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
            version="5",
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
