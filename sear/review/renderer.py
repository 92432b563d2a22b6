"""Any version of a photo, rendered from its input when it is asked for.

What is on the screen goes first: full renderings pause at their next tile while a preview is made.
Each prefix of a trajectory is rendered once, for whichever versions and requests need it.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sear.errors import PhotoError, SearError, UsageError
from sear.execution import machine
from sear.files import Photo
from sear.files.reading import decode_photo
from sear.plugins.tool import Trajectory, scale_of, spelled
from sear.review import toolbox
from sear.review.cache import Cache
from sear.review.gallery import Shot
from sear.review.versions import Version

if TYPE_CHECKING:
    from torch import Tensor

    from sear.imaging.region import Box
    from sear.review.engine import OpenPhoto

_PHOTOS_ROOM, _STEPS_ROOM = 400 << 20, 600 << 20  # bytes: two photos of 12 megapixels, and four steps
_COPIES = 3  # of the result's size, while a step runs and is blended


class Abandoned(SearError):
    def __init__(self) -> None:
        super().__init__("it is no longer wanted")


@dataclass(eq=False)
class Order:
    """One request for a full rendering. Setting `abandoned` stops it, unless another needs the same step."""

    abandoned: threading.Event = field(default_factory=threading.Event)
    progress: float = 0.0

    def go_on(self) -> None:
        if self.abandoned.is_set():
            raise Abandoned


@dataclass(frozen=True)
class _Work:
    id: str
    photo: "OpenPhoto"
    trajectory: Trajectory

    @property
    def needs(self) -> int:
        return _COPIES * self.photo.pixels.nbytes * scale_of(self.trajectory) ** 2

    def includes(self, photo: "OpenPhoto", prefix: Trajectory) -> bool:
        return photo is self.photo and _unblended(self.trajectory[: len(prefix)]) == prefix

    def share_at(self, step: int, done: float) -> float:
        costs = [max(each.tool.cost, 0.01) for each in self.trajectory]
        return (sum(costs[:step]) + done * costs[step]) / sum(costs)


class Renderer:
    """Any thread may use it. Full renderings run side by side, as far as half of the free memory allows."""

    def __init__(self, device: str = "auto") -> None:
        self._device = device
        self._photos: Cache[OpenPhoto] = Cache(_PHOTOS_ROOM, lambda photo: photo.nbytes)
        self._steps: Cache[Tensor] = Cache(_STEPS_ROOM, lambda pixels: pixels.nbytes)
        self._room = machine.free_memory() // 2
        self._turns = threading.Condition()
        self._orders: dict[Order, _Work] = {}
        self._previews = 0

    def sketch(self, shot: Shot, version: Version) -> tuple[Photo, np.ndarray]:
        with self._going_first(), self._opened(shot, version) as (opened, trajectory):
            return opened.photo, opened.sketch(trajectory)

    def mask(self, shot: Shot, version: Version) -> tuple[Photo, np.ndarray]:
        with self._going_first(), self._opened(shot, version) as (opened, trajectory):
            return opened.photo, opened.mask(trajectory)

    def glimpse(self, shot: Shot, version: Version) -> tuple[Photo, np.ndarray]:
        with self._opened(shot, version) as (opened, trajectory):
            return replace(opened.photo, alpha=None), opened.glimpse(trajectory)

    def acts(self, shot: Shot, version: Version) -> bool:
        with self._opened(shot, version) as (opened, trajectory):
            return opened.acts(trajectory)

    def window(self, shot: Shot, version: Version, box: "Box", order: Order) -> tuple[Photo, np.ndarray]:
        with self._going_first(), self._opened(shot, version) as (opened, trajectory):
            photo, (left, top, right, bottom) = opened.photo, box
            if not (0 <= left < right <= photo.pixels.shape[1] and 0 <= top < bottom <= len(photo.pixels)):
                raise UsageError("the box must lie within the photo")
            alpha = None if photo.alpha is None else photo.alpha[top:bottom, left:right]
            return replace(photo, alpha=alpha), opened.window(trajectory, box, order.go_on)

    def render(self, shot: Shot, version: Version, order: Order | None = None) -> tuple[Photo, np.ndarray]:
        """The input, and what `--steps` makes of it."""
        if not version.picked:
            return (photo := decoded(shot)), photo.pixels
        with self._opened(shot, version) as (opened, trajectory):
            if opened.is_small:
                return opened.photo, opened.finished(opened.small_whole(trajectory))
            with self._admitted(order or Order(), _Work(shot.id, opened, trajectory)):
                return opened.photo, opened.finished(
                    self._after(opened, (_key(shot), version.strokes), trajectory)
                )

    def progress(self) -> dict[str, float]:
        """By the photo's id, the finished share of its latest full rendering."""
        with self._turns:
            return {work.id: order.progress for order, work in self._orders.items()}

    @contextmanager
    def _opened(self, shot: Shot, version: Version) -> Iterator[tuple["OpenPhoto", Trajectory]]:
        toolbox.tools()
        from sear.execution.runner import ToolError
        from sear.review.engine import OpenPhoto

        trajectory, limit = toolbox.parsed(shot.label, version.steps), shot.settings["max_megapixels"]
        opened = self._photos.get(_key(shot), lambda: OpenPhoto(decoded(shot), self._device))
        opened = opened.brushed(version.strokes) if version.strokes else opened
        try:
            if math.prod(opened.photo.pixels.shape[:2]) * scale_of(trajectory) ** 2 > limit * 1e6:
                raise ToolError(f"the result would be over the run's limit of {limit:g} megapixels")
            yield opened, trajectory
        except ToolError as error:
            if isinstance(error.__cause__, Abandoned):
                raise error.__cause__ from None
            raise PhotoError(f"{shot.label}: cannot run {', '.join(version.steps)}: {error}") from error

    def _after(self, opened: "OpenPhoto", key: object, trajectory: Trajectory) -> "Tensor":
        """A step at any blend comes from its one result at full strength."""
        if not trajectory:
            return opened.pixels

        def run() -> "Tensor":
            before = self._after(opened, key, trajectory[:-1])
            if (blend := trajectory[-1].blend) < 1:
                return opened.blended(before, self._after(opened, key, _unblended(trajectory)), blend)
            return opened.last_step(trajectory, before, lambda done: self._at_tile(opened, trajectory, done))

        return self._steps.get((key, spelled(trajectory)), run)

    def _at_tile(self, opened: "OpenPhoto", prefix: Trajectory, done: float) -> None:
        with self._turns:
            self._turns.wait_for(lambda: not self._previews)
            waiting = {order: work for order, work in self._orders.items() if work.includes(opened, prefix)}
        if all(order.abandoned.is_set() for order in waiting):
            raise Abandoned
        for order, work in waiting.items():
            order.progress = work.share_at(len(prefix) - 1, done)

    @contextmanager
    def _going_first(self) -> Iterator[None]:
        with self._turns:
            self._previews += 1
        try:
            yield
        finally:
            with self._turns:
                self._previews -= 1
                self._turns.notify_all()

    @contextmanager
    def _admitted(self, order: Order, work: _Work) -> Iterator[None]:
        def fits() -> bool:
            others = [other.needs for other in self._orders.values() if other != work]
            return not others or sum(others) + work.needs <= self._room

        with self._turns:
            self._turns.wait_for(fits)
            self._orders[order] = work
        try:
            yield
        finally:
            with self._turns:
                del self._orders[order]
                self._turns.notify_all()


def decoded(shot: Shot) -> Photo:
    limit = shot.settings["max_megapixels"]
    return decode_photo(Path(shot.entry.source), shot.read_input(), max_megapixels=limit, scale_for=None)


def _key(shot: Shot) -> object:
    return shot.entry.source, shot.original


def _unblended(trajectory: Trajectory) -> Trajectory:
    """With the whole of its last step."""
    return (*trajectory[:-1], replace(trajectory[-1], blend=1.0))
