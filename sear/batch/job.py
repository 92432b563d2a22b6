"""One photo, from reading to a staged output. It shares no state, so it can run in any process."""

import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sear.diagnosis import DEGRADATIONS
from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.files.atomic import stage
from sear.files.reading import cause, read_photo
from sear.files.writing import check_fits, encode_photo
from sear.result import Result
from sear.settings import Settings

Restore = Callable[[np.ndarray], Result]
Item = dict[str, Any]
_CLOCK_TICK = 2e9  # nanoseconds; FAT's is the coarsest


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


@dataclass(frozen=True)
class Content:
    """What a file held. An equal `stamp` (size, times) later means that it need not be hashed again."""

    sha256: str
    stamp: list[int] | None


@dataclass(frozen=True)
class Staged:
    """A complete output under a temporary name, which the run records and then renames."""

    path: Path
    source: Content
    output: Content


def restore_file(job: Job, settings: Settings, restore: Restore) -> tuple[Item, Staged | None]:
    """Whatever goes wrong fails this photo alone, unless it would go wrong for every photo."""
    started = time.perf_counter()
    try:
        item, staged = _attempt(job, settings, restore)
    except (UsageError, StoreError):
        raise
    except Exception as error:
        logging.getLogger("sear").debug("%s failed", job.source, exc_info=True)
        expected = isinstance(error, SearError | OSError | MemoryError)
        reason = cause(error) if expected else f"{type(error).__name__}: {cause(error)}"
        named = isinstance(error, PhotoError) and str(error).startswith(f"{job.source}: ")
        item, staged = failed(job.source, str(error) if named else f"{job.source}: {reason}"), None
    return item | {"seconds": round(time.perf_counter() - started, 3)}, staged


def _attempt(job: Job, settings: Settings, restore: Restore) -> tuple[Item, Staged]:
    before = stamp(job.source)
    photo = read_photo(job.source, max_megapixels=settings.max_megapixels, scale_for=settings.scale_for)
    source = Content(digest(job.source) or "", settled_stamp(job.source))
    if stamp(job.source) != before:  # The hash would not be that of the pixels.
        raise PhotoError("it changed while it was being read")
    height, width = photo.pixels.shape[:2]
    scale = settings.scale_for(width, height)
    check_fits(photo, settings.format or photo.format, width * scale, height * scale)
    result = restore(photo.pixels.copy())  # The original is needed intact, to tell whether anything changed.
    data, notes = encode_photo(
        photo, result.image, format=settings.format, strip_metadata=settings.strip_metadata
    )
    item = {"input": str(job.source), "output": str(job.target), **result.to_json()}
    item["notes"] += notes
    try:
        path = stage(job.target, data)
    except OSError as error:
        raise PhotoError(unwritable(job, error)) from error
    if not settings.strip_metadata:
        with contextlib.suppress(OSError):  # For a scan, the file's date may be the only one.
            os.utime(path, ns=(time.time_ns(), job.source.stat().st_mtime_ns))
    return item, Staged(path, source, Content(hashlib.sha256(data).hexdigest(), stamp(path)))


def failed(source: Path, error: str) -> Item:
    return {
        "input": str(source),
        "output": None,
        "status": "failed",
        "route": "none",
        "diagnosis": dict.fromkeys(DEGRADATIONS, 0),
        "trajectory": [],
        "tool_calls": 0,
        "seconds": 0.0,
        "notes": [],
        "error": error,
    }


def skipped(job: Job, earlier: Item) -> Item:
    """The account of the run that did the work, with this run's cost."""
    now = {"status": "skipped", "route": "none", "tool_calls": 0, "seconds": 0.0}
    return earlier | {"input": str(job.source), "output": str(job.target)} | now


def unwritable(job: Job, error: OSError) -> str:
    return f"{job.source}: cannot write {job.target}: {cause(error)}"


def digest(path: Path) -> str | None:
    """None for anything but a readable file."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def settled_stamp(path: Path) -> list[int] | None:
    """None while the file is so new that it could change again without its times changing."""
    with contextlib.suppress(OSError):
        status = path.stat()
        if time.time_ns() - status.st_ctime_ns > _CLOCK_TICK:
            return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def stamp(path: Path) -> list[int] | None:
    """Size and modification time, which survive a rename."""
    with contextlib.suppress(OSError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns]
    return None
