"""The one place where tools run: padding, tiling, the device and the checks on what comes back."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.errors import PhotoError, SearError
from sear.execution.activity import at_work
from sear.execution.room import free_memory, is_out_of_memory
from sear.imaging import detail
from sear.imaging.proxy import Proxy, resize
from sear.imaging.region import Box, Region
from sear.imaging.samples import floats
from sear.plugins.degradation import Degradation
from sear.plugins.detection import located
from sear.plugins.registry import degradations
from sear.plugins.tool import Call, Step, Tool

# On a CPU, smaller tiles lose more to their overlap than they gain from the cache.
TILE = 768
_TILES = (1536, TILE, 512, 384, 256, 128)
_BYTES_A_PIXEL = 800  # while the built-in denoiser runs; other tools are taken to scale with their cost
_BLOCK_GRID = 16  # Tiles start where a compressed file's blocks do.
Window = tuple[float, float, float, float]  # left, top, right and bottom, in shares of the frame
_WHOLE: Window = (0, 0, 1, 1)


class ToolError(SearError):
    """A tool raised, or returned something that is no picture."""


class OutOfMemory(PhotoError):
    """It says nothing of the tool's worth, so no other tool takes its place."""

    def __init__(self, tool: Tool) -> None:
        super().__init__(f"the tool {tool.name} ran out of memory; close other programs or use fewer workers")


class _Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def of(self, pixels: Tensor, scale: int = 1) -> Tensor:
        return pixels[..., self.top * scale : self.bottom * scale, self.left * scale : self.right * scale]


class Fit(NamedTuple):
    """parameters: what the tool's `fit` returned. region: where it may act, if not everywhere.
    reduction: the factor by which the picture was reduced for it, and is to be for the tool.
    """

    parameters: Any = None
    region: Region | None = None
    reduction: int = 1


def fit(tool: Tool, proxy: Proxy, kind: Degradation | None = None) -> Fit:
    """`kind` is the tool's degradation, if that is not installed."""
    kind = kind or degradations().get(tool.task)
    region = located(kind, proxy) if kind else None
    with _blamed_on(tool):
        return Fit(tool.fit(proxy) if tool.fit else None, region, proxy.reduction)


def run_on_proxy(step: Step, fitted: Fit, proxy: Proxy, *, unscored: bool = False) -> Proxy:
    """An `unscored` step changes `plain` as well, so that the scorers do not see it."""
    crops, scale = _apply(step, fitted, proxy.crops, proxy.windows), step.tool.scale
    if not (step.tool.is_global or unscored) or scale > 1:
        return replace(proxy.enlarged(scale), crops=crops)
    whole = proxy.windows.new_tensor([_WHOLE])
    same = torch.equal(proxy.plain, proxy.crops)
    plain = crops if same else _apply(step, fitted, proxy.plain, proxy.windows)
    # Dust would pass for the whitest white with the tools that read the overview.
    shows = step.tool.is_global or fitted.region
    overview = _apply(step, fitted, proxy.overview, whole) if shows else proxy.overview
    return replace(proxy, crops=crops, plain=plain, overview=overview)


def run_trajectory(steps: Iterable[tuple[Step, Fit]], photo: Tensor, device: torch.device) -> Tensor:
    """Run steps, each with what was fitted for it, over a whole photo, which is left as it is.

    They share one working copy. It stays on the device while it fits there, and so may the result.
    A step that looks at each pixel alone needs no pass of its own: it takes the tiles of the one before.
    """
    passes: list[list[tuple[Step, Fit]]] = []
    for step, fitted in steps:
        alone = (step.tool.reach, step.tool.multiple, step.tool.scale, fitted.reduction) != (0, 1, 1, 1)
        if not passes or alone or passes[-1][0][1].reduction > 1:
            passes.append([])
        passes[-1].append((step, fitted))
    pixels = photo
    for first, *others in passes:
        pixels = run_in_tiles(*first, pixels, device, in_place=pixels is not photo, then=others)
    return floats(pixels)


def run_in_tiles(
    step: Step,
    fitted: Fit,
    pixels: Tensor,
    device: torch.device,
    tile: int | None = None,
    *,
    in_place: bool = False,
    window: Window = _WHOLE,
    then: Sequence[tuple[Step, Fit]] = (),
) -> Tensor:
    """Run a step over a photo, or a `window` of it, in tiles of a given side or that fit the memory."""
    scale, reach = step.tool.scale, _reach(step.tool)
    output = pixels if in_place and scale == 1 else _canvas(pixels, scale, device)
    if fitted.reduction > 1:
        before = detail.reduced(pixels, fitted.reduction)
        after = run_in_tiles(step, fitted._replace(reduction=1), before, device, tile, window=window)
        detail.add_enlarged(pixels, after.cpu().sub_(before), fitted.reduction, output)
        return output
    finished: deque[tuple[_Box, Tensor]] = deque()
    run = partial(_run_tile, [(step, fitted), *then], pixels, device, window)
    for box, done in _tiles(step.tool, run, pixels, tile or tile_for(step.tool, device)):
        finished.append((box, done.to(output.device)))
        # In place, a tile waits until no later one needs what it will overwrite.
        while finished and (output is not pixels or finished[0][0].bottom <= box.top - reach):
            place, part = finished.popleft()
            place.of(output, scale).copy_(part)
    for place, part in finished:
        place.of(output, scale).copy_(part)
    return output


def with_context(box: Box, steps: Sequence[tuple[Step, Fit]], pixels: Tensor) -> Box:
    """The part of `pixels` on which the steps give the same within `box` as they do on the whole."""
    grid = math.lcm(_BLOCK_GRID, *(step.tool.multiple * fitted.reduction for step, fitted in steps))
    reach = sum((step.tool.reach + detail.RIM * (f.reduction > 1)) * f.reduction for step, f in steps)
    left, top = (max(0, edge - reach) // grid * grid for edge in box[:2])
    return left, top, min(pixels.shape[-1], box[2] + reach), min(pixels.shape[-2], box[3] + reach)


def tile_for(tool: Tool, device: torch.device) -> int:
    """One of a few sides, so that it seldom changes with what else is running."""
    room = free_memory(device) / 2 / (_BYTES_A_PIXEL * min(max(tool.cost, 0.25), 8))
    sides = _TILES[1:] if device.type == "cpu" else _TILES
    return next((side for side in sides if (side + 2 * tool.reach) ** 2 <= room), sides[-1])


def _canvas(pixels: Tensor, scale: int, device: torch.device) -> Tensor:
    """Room for a step's output: on the device if that leaves most of it to the tiles, or else on the host."""
    shape = (1, pixels.shape[-2] * scale, pixels.shape[-1] * scale, 3)
    fits = math.prod(shape) * 4 < free_memory(device) / 4
    for place in (device, "cpu") if fits else ("cpu",):
        try:
            return pixels.new_empty(shape, dtype=torch.float32, device=place).permute(0, 3, 1, 2)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
    raise MemoryError


def _tiles(
    tool: Tool, run: Callable[[_Box], Tensor], pixels: Tensor, tile: int
) -> Iterator[tuple[_Box, Tensor]]:
    """Each tile's place and result, from the top down. When memory runs out, the rest are halved."""
    waiting = _split([_Box(0, 0, *pixels.shape[-2:])], tile, _grid(tool))
    while waiting:
        try:
            done = run(waiting[0])
        except (OutOfMemory, RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            box = waiting[0]
            side = min(tile, max(box.bottom - box.top, box.right - box.left))
            if side <= _TILES[-1]:
                raise OutOfMemory(tool) from error
            tile = max(side // 2, _TILES[-1])
            waiting = _split(waiting, tile, _grid(tool))
        else:
            yield waiting.popleft(), done


def _run_tile(
    steps: Sequence[tuple[Step, Fit]], pixels: Tensor, device: torch.device, window: Window, box: _Box
) -> Tensor:
    (height, width), ((step, fitted), *others) = pixels.shape[-2:], steps
    (x, y), reach = window[:2], _reach(step.tool)
    across, down = (window[2] - x) / width, (window[3] - y) / height

    def place(part: _Box) -> Tensor:
        edges = [x + part.left * across, y + part.top * down, x + part.right * across, y + part.bottom * down]
        return torch.tensor([edges], device=device)

    top, left = max(0, box.top - reach), max(0, box.left - reach)
    wider = _Box(top, left, min(height, box.bottom + reach), min(width, box.right + reach))
    done = _apply(step, fitted, floats(wider.of(pixels)).to(device), place(wider))
    done = _Box(box.top - top, box.left - left, box.bottom - top, box.right - left).of(done, step.tool.scale)
    for later in others:
        done = _apply(*later, done, place(box))
    return done


def _split(boxes: Iterable[_Box], tile: int, grid: int) -> deque[_Box]:
    return deque(
        sorted(
            _Box(top, left, bottom, right)
            for box in boxes
            for top, bottom in _spans(box.top, box.bottom, tile, grid)
            for left, right in _spans(box.left, box.right, tile, grid)
        )
    )


def _spans(start: int, end: int, tile: int, grid: int) -> list[tuple[int, int]]:
    length = _round_up(math.ceil((end - start) / math.ceil((end - start) / tile)), grid)
    return [(first, min(end, first + length)) for first in range(start, end, length)]


def _grid(tool: Tool) -> int:
    return math.lcm(_BLOCK_GRID, tool.multiple)


def _reach(tool: Tool) -> int:
    return _round_up(tool.reach, _grid(tool))


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def _apply(step: Step, fitted: Fit, pixels: Tensor, windows: Tensor) -> Tensor:
    mask = fitted.region.within(windows, pixels) if fitted.region else None
    if mask is not None and not mask.any():
        return pixels.clone()
    output = run_tool(step.tool, pixels, Call(step.strength, fitted.parameters, windows, mask))
    output = output if mask is None else pixels.lerp(output, mask)
    return output if step.blend == 1 else resize(pixels, *output.shape[-2:]).lerp(output, step.blend)


def run_tool(tool: Tool, pixels: Tensor, call: Call) -> Tensor:
    """Apply a tool to pixels of any size: they are padded as it needs, and its result is checked and clamped.

    One tool's `apply` calls another through this. `call.fitted` must be what the other's `fit` returned.
    """
    height, width = pixels.shape[-2:]
    # Padding copies, so even a tool that writes into its argument spoils nothing.
    rim = (0, -width % tool.multiple, 0, -height % tool.multiple)
    padded = F.pad(pixels, rim, "replicate")
    mask = None if call.mask is None else F.pad(call.mask, rim, "replicate")
    stretch = pixels.new_tensor([padded.shape[-1] / width, padded.shape[-2] / height])
    corner, extent = call.windows[:, :2], call.windows[:, 2:] - call.windows[:, :2]
    call = replace(call, windows=torch.cat([corner, corner + extent * stretch], 1), mask=mask)
    expected = (len(pixels), 3, padded.shape[-2] * tool.scale, padded.shape[-1] * tool.scale)
    with _blamed_on(tool, padded[:, 0].numel() / 1e6):
        output = tool.apply(padded, call)
    if not isinstance(output, Tensor) or not output.is_floating_point():
        kind = output.dtype if isinstance(output, Tensor) else type(output).__name__
        raise ToolError(f"the tool {tool.name} returned {kind}, not a float tensor")
    if output.shape != expected:
        raise ToolError(f"the tool {tool.name} returned the shape {tuple(output.shape)}, not {expected}")
    if not output.sum(dtype=torch.float32).isfinite():
        raise ToolError(f"the tool {tool.name} returned NaN or infinite values")
    return output[..., : height * tool.scale, : width * tool.scale].to(pixels).clamp(0, 1)


@contextmanager
def _blamed_on(tool: Tool, megapixels: float = 0) -> Iterator[None]:
    try:
        with at_work(tool, megapixels):
            yield
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error):
            raise OutOfMemory(tool) from error
        raise ToolError(f"the tool {tool.name} raised {type(error).__name__}: {error}") from error
