"""One photo, from its file's bytes to its output's. It touches no file, so it runs the same anywhere."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.files.reading import cause, decode_photo
from sear.files.writing import check_fits, encode_photo
from sear.result import Result
from sear.settings import Settings

Restore = Callable[[np.ndarray], Result]


@dataclass(frozen=True)
class Original:
    path: Path
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Outcome:
    """The output's bytes and the result as JSON, or else an error. `seconds` leaves out any waiting."""

    data: bytes = field(default=b"", repr=False)
    account: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    seconds: float = 0.0


class PhotoTask:
    """A photo on its way through three stages, each of which may run in another thread."""

    def __init__(self, original: Original, settings: Settings, restore: Restore) -> None:
        self._original, self._settings, self._restore = original, settings, restore
        self._error: str | None = None
        self._seconds = 0.0

    def advance(self, stage: Callable[["PhotoTask"], None]) -> None:
        """Whatever goes wrong fails this photo alone, unless it would go wrong for every photo."""
        if self._error:
            return
        started = time.perf_counter()
        try:
            stage(self)
        except (UsageError, StoreError):
            raise
        except Exception as error:
            self._error = explain(self._original.path, error)
        self._seconds += time.perf_counter() - started

    def outcome(self) -> Outcome:
        if self._error:
            return Outcome(error=self._error, seconds=self._seconds)
        return Outcome(self._data, self._account, seconds=self._seconds)

    def decode(self) -> None:
        original, settings = self._original, self._settings
        self._photo = photo = decode_photo(
            original.path, original.data, max_megapixels=settings.max_megapixels, scale_for=settings.scale_for
        )
        height, width = photo.pixels.shape[:2]
        scale = settings.scale_for(width, height)
        check_fits(photo, settings.format or photo.format, width * scale, height * scale)

    def compute(self) -> None:
        # The original is needed intact, to tell whether anything changed.
        self._result = self._restore(self._photo.pixels.copy())

    def encode(self) -> None:
        settings = self._settings
        self._data, notes = encode_photo(
            self._photo, self._result.image, format=settings.format, strip_metadata=settings.strip_metadata
        )
        self._account = self._result.to_json()
        self._account["notes"] += notes


STAGES = (PhotoTask.decode, PhotoTask.compute, PhotoTask.encode)


def restore_photo(original: Original, settings: Settings, restore: Restore) -> Outcome:
    task = PhotoTask(original, settings, restore)
    for stage in STAGES:
        task.advance(stage)
    return task.outcome()


def explain(source: Path, error: Exception) -> str:
    """One line that names the file and the cause."""
    logging.getLogger("sear").debug("%s failed", source, exc_info=error)
    if isinstance(error, PhotoError) and str(error).startswith(f"{source}: "):
        return str(error)
    expected = isinstance(error, SearError | OSError | MemoryError)
    return f"{source}: {cause(error)}" if expected else f"{source}: {type(error).__name__}: {cause(error)}"
