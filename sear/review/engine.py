"""A photo that is ready for any steps, whole or in part. Importing this loads PyTorch."""

import copy
import math
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch import Tensor

from sear.execution import runner
from sear.execution.brush import brushed
from sear.execution.devices import choose_device
from sear.execution.frame import Frame
from sear.execution.trials import Trials
from sear.files import Photo
from sear.files.inputs import open_input
from sear.files.strokes import Strokes
from sear.imaging.pixels import to_array, to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.imaging.region import Box, cut
from sear.plugins.detection import located
from sear.plugins.registry import degradations
from sear.plugins.tool import Call, Step, Trajectory, scale_of, tasks_of

SKETCH = 1024  # its long side
_GLIMPSE = 112  # the side of each of its two squares
_JPEG_GRID = 16


class OpenPhoto:
    """Every picture of it uses the parameters that were fitted on its proxy, as a batch's does.

    pixels: what the tools see. That leaves out any borders, and repeats the ends of a panorama.
    """

    def __init__(self, photo: Photo, device: str) -> None:
        self.photo, self._given, self._device = photo, open_input(photo), choose_device(device)
        self._whole = to_tensor(self._given.pixels)
        self._frame, self._lock = Frame(self._whole), threading.Lock()
        self._trials = Trials(Proxy.of(self._frame.picture).to(self._device))
        self.pixels, (height, width) = self._frame.picture, photo.pixels.shape[:2]
        self._overlap = (self._whole.shape[-1] - width) // 2
        self._origin = self._frame.interior.columns.start - self._overlap, self._frame.interior.rows.start
        self._factor = min(1, SKETCH / max(height, width))
        size = max(1, round(width * self._factor)), max(1, round(height * self._factor))
        self._reduced = cv2.resize(photo.pixels, size, interpolation=cv2.INTER_AREA)
        self._brushed: tuple[Strokes, OpenPhoto] | None = None

    @torch.no_grad()
    def brushed(self, strokes: Strokes) -> "OpenPhoto":
        """The same photo with its regions corrected. The last one is kept, with what its tools fitted."""
        with self._lock:
            if self._brushed is None or self._brushed[0] != strokes:
                other = copy.copy(self)
                other._trials = Trials(brushed(self._trials.source, self._frame, self._given, strokes))
                other._brushed, self._brushed = None, (strokes, other)
            return self._brushed[1]

    @property
    def nbytes(self) -> int:
        return self._whole.nbytes + self.photo.pixels.nbytes + len(self.photo.data) + self._reduced.nbytes

    @property
    def is_small(self) -> bool:
        """Whether it is its own proxy."""
        return self._trials.source.is_whole

    @torch.no_grad()
    def sketch(self, trajectory: Trajectory) -> np.ndarray:
        """The whole frame, reduced, with the steps that change tone and colour. The others need full size."""
        steps = [i for i, step in enumerate(trajectory) if step.tool.is_global and step.tool.scale == 1]
        sketch, (height, width) = self._reduced.copy(), self.photo.pixels.shape[:2]
        box = self._within((0, 0, width, height))
        left, top, right, bottom = (round(edge * self._factor) for edge in _moved(box, *self._origin))
        if steps and (part := sketch[top:bottom, left:right]).size:
            done = self._run_within(plain := to_tensor(part), box, trajectory, steps)
            part[:] = to_array(self._frame.with_lid(done, plain, box), part)
        return sketch

    @torch.no_grad()
    def glimpse(self, trajectory: Trajectory) -> np.ndarray:
        """Two small squares from the proxy: the middle of the frame, and a busy place from close up."""
        with self._lock:
            proxy = self._trials.proxy(trajectory)
        squares = _square(proxy.overview), _square(proxy.crops[:1], _GLIMPSE // 2 * scale_of(trajectory))
        return to_array(
            torch.cat([resize(square.cpu(), _GLIMPSE, _GLIMPSE) for square in squares], -1), self._reduced
        )

    @torch.no_grad()
    def acts(self, trajectory: Trajectory) -> bool:
        """Whether its steps find anything to change."""
        with self._lock:
            source = self._trials.source
            regions = [located(degradations()[task], source) for task in tasks_of(trajectory)]
            return (
                all(r.mask.any() for r in regions if r) if any(regions) else self._trials.viable(trajectory)
            )

    @torch.no_grad()
    def window(self, trajectory: Trajectory, box: Box, go_on: Callable[[], None]) -> np.ndarray:
        """A part of the photo at full size. It is cut with the context that all the steps need.

        `go_on` is called before each tile, and may raise.
        """
        scale, plain = scale_of(trajectory), cut(self._whole, _moved(box, self._overlap, 0))
        window = resize(plain, *(side * scale for side in plain.shape[-2:])).clone()
        left, top, right, bottom = inner = self._within(box)
        if left < right and top < bottom:
            grid = math.lcm(_JPEG_GRID, *(step.tool.multiple for step in trajectory))
            reach, (height, width) = sum(step.tool.reach for step in trajectory), self.pixels.shape[-2:]
            x, y = (max(0, edge - reach) // grid * grid for edge in (left, top))
            wider = x, y, min(width, right + reach), min(height, bottom + reach)
            steps = range(len(trajectory))
            done = self._run_within(cut(self.pixels, wider), wider, trajectory, steps, go_on)
            place = _moved(inner, self._origin[0] - box[0], self._origin[1] - box[1])
            part = cut(window, place, scale)
            part.copy_(self._frame.with_lid(cut(done, _moved(inner, -x, -y), scale), part, inner))
        return to_array(window, self.photo.pixels)

    @torch.no_grad()
    def mask(self, trajectory: Trajectory) -> np.ndarray:
        """Of the whole photo, in 8 bits: where those of its steps act that are bound to a region."""
        height, width = self.photo.pixels.shape[:2]
        mask, box = np.zeros((height, width), np.uint8), self._within((0, 0, width, height))
        left, top, right, bottom = _moved(box, *self._origin)
        for step in trajectory:
            with self._lock:
                region = located(degradations()[step.tool.task], self._trials.source)
            if region:
                place = mask[top:bottom, left:right]
                np.maximum(place, (255 * cut(region.mask, box)[0, 0]).round().byte().numpy(), out=place)
        return mask

    @torch.no_grad()
    def small_whole(self, trajectory: Trajectory) -> Tensor:
        with self._lock:
            return self._trials.proxy(trajectory).crops

    @torch.no_grad()
    def last_step(self, trajectory: Trajectory, pixels: Tensor, at_tile: Callable[[float], None]) -> Tensor:
        """Run it on what the others have left. `at_tile` is told the share that is done, and may raise."""

        def tell(call: Call) -> None:
            left, top, _, bottom = call.windows[0].clamp(0, 1).tolist()
            at_tile(top + left * (bottom - top))

        watched = _watched(replace(trajectory[-1], blend=1.0), tell)
        return runner.run_in_tiles(watched, self._fitted(trajectory), pixels, self._device).cpu()

    @staticmethod
    def blended(before: Tensor, after: Tensor, share: float) -> Tensor:
        return resize(before, *after.shape[-2:]).lerp(after, share)

    def finished(self, pixels: Tensor) -> np.ndarray:
        return self._given.finished(to_array(self._frame.around(pixels), self._given.pixels))

    def _within(self, box: Box) -> Box:
        """The part of `pixels` that lies in a box of the photo."""
        left, top, right, bottom = _moved(box, -self._origin[0], -self._origin[1])
        return (
            max(0, left),
            max(0, top),
            min(self.pixels.shape[-1], right),
            min(self.pixels.shape[-2], bottom),
        )

    def _run_within(
        self,
        pixels: Tensor,
        box: Box,
        trajectory: Trajectory,
        steps: Iterable[int],
        go_on: Callable[[], None] = lambda: None,
    ) -> Tensor:
        """Run those steps of the trajectory on pixels that fill `box`."""
        height, width = self.pixels.shape[-2:]
        window = box[0] / width, box[1] / height, box[2] / width, box[3] / height
        for i in steps:
            step, fitted = _watched(trajectory[i], lambda _: go_on()), self._fitted(trajectory[: i + 1])
            pixels = runner.run_in_tiles(step, fitted, pixels, self._device, window=window)
        return pixels

    def _fitted(self, trajectory: Trajectory) -> runner.Fit:
        """For its last step."""
        with self._lock:
            return self._trials.fitted(trajectory[:-1], trajectory[-1].tool)


def _watched(step: Step, before_each_tile: Callable[[Call], None]) -> Step:
    def apply(tile: Tensor, call: Call) -> Tensor:
        before_each_tile(call)
        return step.tool.apply(tile, call)

    return replace(step, tool=replace(step.tool, apply=apply))


def _square(pixels: Tensor, most: float = math.inf) -> Tensor:
    height, width = pixels.shape[-2:]
    side = int(min(height, width, most))
    return pixels.narrow(-2, (height - side) // 2, side).narrow(-1, (width - side) // 2, side)


def _moved(box: Box, x: int, y: int) -> Box:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y
