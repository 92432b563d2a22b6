"""From a large network to a tool that is bounded in memory, and that gives every tile the same tone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.execution.runner import Fit, ToolError, run_in_tiles
from sear.imaging.proxy import Proxy, sample
from sear.plugins.registry import degradations
from sear.plugins.tool import Call, Step, Tool

_TONE_TASKS = ("dark", "haze")
_BLURS = ("motion_blur", "defocus_blur")
# The runner's tiles would take a transformer over 10 GB, so they are cut again.
_TILE = 448
_TONE_RADIUS = 8


def network_tool(forward: Callable[[Tensor, Call], Tensor], **limits: Any) -> Tool:
    """`forward` takes one picture at a time. `limits` are the other fields of `Tool`.

    A deblurrer is reducible unless they say otherwise: such networks learn from blurs of a few dozen pixels.
    """
    limits.setdefault("reducible", limits.get("task") in _BLURS and limits.get("scale", 1) == 1)
    # Many networks reshape with `view`, which fails on the channels-last layout.
    bare = Tool(apply=lambda pixels, call: forward(pixels.contiguous(), call), **limits)

    def apply(pixels: Tensor, call: Call) -> Tensor:
        step = Step(bare, call.strength)
        try:
            done = [
                run_in_tiles(step, Fit(call.fitted), one, pixels.device, _TILE) for one in pixels.split(1)
            ]
        except ToolError as error:
            raise error.__cause__ or error from None  # The runner that called us names the tool.
        return torch.cat([one.to(pixels.device) for one in done])

    kind = degradations().get(bare.task)
    if bare.task not in _TONE_TASKS and not (kind and "colour shift" in kind.changes):
        return replace(bare, apply=apply)

    def fit(proxy: Proxy) -> Tensor:
        call = Call(1.0, bare.fit(proxy) if bare.fit else None, proxy.windows)
        return _tone_map(proxy.overview, apply(proxy.overview, call))

    # Such a network sets the exposure by all that it sees, so tiles would not match. It runs on the
    # overview alone, and what it did there is carried to the full size.
    return replace(
        bare, apply=_retone, fit=fit, strengths=(1, 0.7), cost=0.3, multiple=1, reach=0, is_global=True
    )


def _tone_map(before: Tensor, after: Tensor) -> Tensor:
    """The gain and offset, for each place and colour, that best turn one picture into the other."""
    means = _local_mean(torch.cat([before, after, before * before, before * after], 1).cpu().double())
    x, y, xx, xy = means.split(3, 1)
    spread_before, spread_after = (
        float(picture.var((2, 3), correction=0).mean()) for picture in (before, after)
    )
    # A flat place says nothing about the gain, and takes that of the whole frame.
    overall, weight = ((spread_after + 1e-6) / (spread_before + 1e-6)) ** 0.5, 0.002 * spread_before + 1e-7
    gain = (xy - x * y + weight * overall) / (xx - x * x + weight)
    return _local_mean(torch.cat([gain, y - gain * x], 1)).to(before)


def _local_mean(planes: Tensor) -> Tensor:
    side, padded = 2 * _TONE_RADIUS + 1, F.pad(planes, (_TONE_RADIUS,) * 4, mode="replicate")
    return F.avg_pool2d(F.avg_pool2d(padded, (side, 1), 1), (1, side), 1)


def _retone(pixels: Tensor, call: Call) -> Tensor:
    gain, offset = sample(call.fitted, call.windows, pixels).split(3, 1)
    return pixels.lerp(gain * pixels + offset, call.strength)
