"""The one place where tools run: padding, tiling, the device and the checks on what comes back."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.errors import SearError, UsageError
from sear.proxy import Proxy, resize
from sear.tool import Call, Step, Tool

TILE = 768
_JPEG_GRID = 16


class ToolError(SearError):
    """A tool raised, or returned something that is no picture."""


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    missing_cuda = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if missing_cuda or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise UsageError(f"the device {name!r} is not available here; use --device cpu")
    return device


def fit(tool: Tool, proxy: Proxy) -> Any:
    with _blamed_on(tool):
        return tool.fit(proxy) if tool.fit else None


def run_on_proxy(step: Step, fitted: Any, proxy: Proxy) -> Proxy:
    call, scale = Call(step.strength, fitted, proxy.windows), step.tool.scale
    crops = _apply(step, proxy.crops, call)
    if not step.tool.is_global or scale > 1:
        return replace(proxy.enlarged(scale), crops=crops)
    whole = replace(call, windows=proxy.windows.new_tensor([[0, 0, 1, 1]]))
    plain = crops if proxy.plain is proxy.crops else _apply(step, proxy.plain, call)
    return replace(proxy, crops=crops, plain=plain, overview=_apply(step, proxy.overview, whole))


def run_in_tiles(step: Step, fitted: Any, pixels: Tensor, device: torch.device, tile: int = TILE) -> Tensor:
    """Run a step over a whole photo, of which one tile at a time is on the device."""
    height, width = pixels.shape[-2:]
    scale, grid = step.tool.scale, math.lcm(_JPEG_GRID, step.tool.multiple)
    reach = _round_up(step.tool.reach, grid)
    output = pixels.new_empty(1, 3, height * scale, width * scale)
    for top, bottom in _spans(height, tile, grid):
        for left, right in _spans(width, tile, grid):
            y0, x0, y1, x1 = (
                max(0, top - reach),
                max(0, left - reach),
                min(height, bottom + reach),
                min(width, right + reach),
            )
            window = torch.tensor([[x0 / width, y0 / height, x1 / width, y1 / height]], device=device)
            done = _apply(step, pixels[..., y0:y1, x0:x1].to(device), Call(step.strength, fitted, window))
            kept = done[
                ..., (top - y0) * scale : (bottom - y0) * scale, (left - x0) * scale : (right - x0) * scale
            ]
            output[..., top * scale : bottom * scale, left * scale : right * scale] = kept
    return output


def _spans(side: int, tile: int, grid: int) -> list[tuple[int, int]]:
    length = _round_up(math.ceil(side / math.ceil(side / tile)), grid)
    return [(start, min(side, start + length)) for start in range(0, side, length)]


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _apply(step: Step, pixels: Tensor, call: Call) -> Tensor:
    tool, (height, width) = step.tool, pixels.shape[-2:]
    # Padding copies, so even a tool that writes into its argument spoils nothing.
    padded = F.pad(pixels, (0, -width % tool.multiple, 0, -height % tool.multiple), mode="replicate")
    stretch = pixels.new_tensor([padded.shape[-1] / width, padded.shape[-2] / height])
    corner, extent = call.windows[:, :2], call.windows[:, 2:] - call.windows[:, :2]
    expected = (len(pixels), 3, padded.shape[-2] * tool.scale, padded.shape[-1] * tool.scale)
    with _blamed_on(tool):
        output = tool.apply(padded, replace(call, windows=torch.cat([corner, corner + extent * stretch], 1)))
    if not isinstance(output, Tensor) or not output.is_floating_point():
        kind = output.dtype if isinstance(output, Tensor) else type(output).__name__
        raise ToolError(f"the tool {tool.name} returned {kind}, not a float tensor")
    if output.shape != expected:
        raise ToolError(f"the tool {tool.name} returned the shape {tuple(output.shape)}, not {expected}")
    if not output.sum(dtype=torch.float32).isfinite():
        raise ToolError(f"the tool {tool.name} returned NaN or infinite values")
    output = output[..., : height * tool.scale, : width * tool.scale].to(pixels).clamp(0, 1)
    return output if step.blend == 1 else resize(pixels, *output.shape[-2:]).lerp(output, step.blend)


@contextmanager
def _blamed_on(tool: Tool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ToolError(f"the tool {tool.name} raised {type(error).__name__}: {error}") from error
