"""Any version of a photo, rendered from its input when it is asked for."""

import math
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sear.errors import PhotoError, SearError
from sear.files import Photo
from sear.files.reading import decode_photo
from sear.review.cache import Cache
from sear.review.gallery import Shot

if TYPE_CHECKING:
    from sear.plugins.registry import Registry
    from sear.plugins.tool import Tool

_ROOM = 400 << 20  # bytes: eleven versions of 12 megapixels


class Abandoned(SearError):
    """Nobody waits for this picture any more."""


class Renderer:
    """One photo at a time, so that memory stays that of a batch. PyTorch loads with the first."""

    def __init__(self) -> None:
        self._rendered = Cache[np.ndarray](_ROOM, lambda pixels: pixels.nbytes)
        self._lock = threading.Lock()
        self._tools: Registry[Tool] | None = None

    def render(
        self, shot: Shot, steps: tuple[str, ...], abandoned: threading.Event | None = None
    ) -> tuple[Photo, np.ndarray]:
        """The input, and what `--steps` makes of it. Setting `abandoned` stops at the next tile."""
        abandoned, limit = abandoned or threading.Event(), shot.settings["max_megapixels"]
        with self._lock:
            _go_on(abandoned)
            source = Path(shot.entry.source)
            photo = decode_photo(source, shot.read_input(), max_megapixels=limit, scale_for=None)
            if not steps:
                return photo, photo.pixels
            key = shot.entry.source_content and shot.entry.source_content.sha256, steps
            try:
                return photo, self._rendered.get(key, lambda: self._run(photo, steps, limit, abandoned))
            except (SearError, ValueError) as error:
                raise PhotoError(f"{shot.label}: cannot run {', '.join(steps)}: {error}") from error

    def _run(
        self, photo: Photo, steps: tuple[str, ...], max_megapixels: float, abandoned: threading.Event
    ) -> np.ndarray:
        import torch

        from sear.execution.devices import choose_device
        from sear.execution.evaluator import Evaluator
        from sear.imaging.pixels import to_array, to_tensor
        from sear.plugins.registry import Registry
        from sear.plugins.tool import Step, Tool, scale_of

        tools = self._tools = self._tools or Registry(Tool)
        trajectory = tuple(Step.parse(text, lambda name: _heeding(tools[name], abandoned)) for text in steps)
        if math.prod(photo.pixels.shape[:2]) * scale_of(trajectory) ** 2 > max_megapixels * 1e6:
            raise PhotoError(f"the result would be over the run's limit of {max_megapixels:g} megapixels")
        with torch.no_grad():
            evaluator = Evaluator(to_tensor(photo.pixels), (), choose_device("auto"))
            return to_array(evaluator.run_at_full_size(trajectory), photo.pixels)


def _heeding(tool: "Tool", abandoned: threading.Event) -> "Tool":
    def apply(*arguments: Any) -> Any:
        _go_on(abandoned)
        return tool.apply(*arguments)

    return replace(tool, apply=apply)


def _go_on(abandoned: threading.Event) -> None:
    if abandoned.is_set():
        raise Abandoned("the picture is no longer wanted")
