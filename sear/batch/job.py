"""One photo's files: reading the input, and staging the output. Only the run's own process does either."""

import contextlib
import hashlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sear.errors import PhotoError
from sear.files import geometry
from sear.files.atomic import stage
from sear.files.photo import Photo
from sear.files.reading import cause, read_file
from sear.files.strokes import Strokes
from sear.plugins.registry import degradations
from sear.settings import Settings

Item = dict[str, Any]
Ranking = list[list[str]]
_CLOCK_TICK = 2e9  # nanoseconds; FAT's is the coarsest


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path


@dataclass(frozen=True)
class Original:
    """ranking: what a dry run decided for it, which takes the place of a search.

    chosen: the user's choices, by `picture_hash`. With no ranking, one that is for this picture holds.
    strokes: those of the brush that go with the ranking.
    in_series: the batch has found it to be a frame of a burst, a bracket or a time-lapse.
    """

    path: Path
    data: bytes = field(repr=False)
    ranking: Ranking | None = None
    chosen: Mapping[str, tuple[Ranking, Strokes]] = field(default_factory=dict, repr=False)
    strokes: Strokes = field(default=(), repr=False)
    in_series: bool = False


@dataclass(frozen=True)
class Outcome:
    """The output's bytes and the result as JSON, or else an error. `seconds` leaves out any waiting."""

    data: bytes = field(default=b"", repr=False)
    account: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    seconds: float = 0.0
    picture: str | None = None


@dataclass(frozen=True)
class Content:
    """What a file held. An equal `stamp` (size, times) later means that it need not be hashed again."""

    sha256: str
    stamp: list[int] | None


@dataclass(frozen=True)
class Staged:
    """A complete output under a temporary name, which the run records and then renames."""

    path: Path
    output: Content


@dataclass(frozen=True)
class Receipt:
    """Of an input that has been read: what it held, its date in nanoseconds, and the time that took."""

    content: Content
    modified: int
    seconds: float


def fetch(job: Job, settings: Settings) -> tuple[Original, Receipt]:
    """Raises PhotoError."""
    started, before = time.perf_counter(), stamp(job.source)
    data = read_file(job.source, max_megapixels=settings.max_megapixels)
    content = Content(hashlib.sha256(data).hexdigest(), settled_stamp(job.source))
    if before is None or stamp(job.source) != before:
        raise PhotoError(f"{job.source}: it changed while it was being read")
    return Original(job.source, data), Receipt(content, before[1], time.perf_counter() - started)


def deliver(job: Job, receipt: Receipt, outcome: Outcome, settings: Settings) -> tuple[Item, Staged | None]:
    started = time.perf_counter() - receipt.seconds - outcome.seconds
    item, staged = _stage(job, receipt, outcome, settings)
    return item | {"seconds": round(time.perf_counter() - started, 3)}, staged


def _stage(job: Job, receipt: Receipt, outcome: Outcome, settings: Settings) -> tuple[Item, Staged | None]:
    if outcome.error:
        return failed(job.source, outcome.error), None
    item = {"input": str(job.source), "output": str(job.target), **outcome.account}
    if settings.dry_run:
        return item, None
    try:
        path = stage(job.target, outcome.data, like=job.source)
    except OSError as error:
        return failed(job.source, unwritable(job, error)), None
    if not settings.strip_metadata:
        with contextlib.suppress(OSError):  # For a scan, the file's date may be the only one.
            os.utime(path, ns=(time.time_ns(), receipt.modified))
    return item, Staged(path, Content(hashlib.sha256(outcome.data).hexdigest(), stamp(path)))


def failed(source: Path, error: str) -> Item:
    return {
        "input": str(source),
        "output": None,
        "status": "failed",
        "route": "none",
        "diagnosis": dict.fromkeys(degradations(), 0),
        "trajectory": [],
        "tool_calls": 0,
        "seconds": 0.0,
        "notes": [],
        "error": error,
    }


def skipped(job: Job, earlier: Item) -> Item:
    """The account of the run that did the work, with this run's cost."""
    now: Item = {"status": "skipped", "route": "none", "seconds": 0.0}
    now |= dict.fromkeys(("tool_calls", "llm_calls", "llm_tokens"), 0)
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


def picture_hash(photo: Photo) -> str:
    """Of a ninth of the stored pixels. No tag changes it, not even the orientation."""
    stored = geometry.upright(photo.pixels, geometry.inverse(photo.turn))
    return hashlib.sha256(repr(stored.shape).encode() + stored[::3, ::3].tobytes()).hexdigest()[:32]


def occupant(path: Path) -> tuple[int, ...] | None:
    """It changes when anything is saved under this name."""
    with contextlib.suppress(OSError):
        status = path.lstat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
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
