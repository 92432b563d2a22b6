"""One photo, from its file's bytes to its output's. It touches no file, so it runs the same anywhere."""

import contextlib
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2

from sear.batch.estimate import seconds_for
from sear.batch.job import Original, Outcome, Ranking, picture_hash
from sear.batch.plans import FORESEEN
from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.execution.room import is_out_of_memory
from sear.files import attachments
from sear.files.photo import Metadata, Photo
from sear.files.reading import cause, decode_photo
from sear.files.writing import check_fits, encode_photo, foresee_losses
from sear.restorer import Restorer
from sear.result import Result
from sear.settings import Settings

Engine = Callable[[Photo, Ranking | None, bool], Result]  # The last is `Original.in_series`.
_THUMBNAIL = (256, 256)


class PhotoTask:
    """A photo on its way through three stages, each of which may run in another thread."""

    def __init__(self, original: Original, settings: Settings, engine: Engine) -> None:
        self._original, self._settings, self._engine = original, settings, engine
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
        except (Exception, SystemExit) as error:
            self._error = explain(self._original.path, error)
        self._seconds += time.perf_counter() - started

    def outcome(self) -> Outcome:
        if self._error:
            return Outcome(error=self._error, seconds=self._seconds)
        return Outcome(self._data, self._account, seconds=self._seconds, picture=self._picture)

    def decode(self) -> None:
        original, settings = self._original, self._settings
        self._photo = photo = decode_photo(
            original.path, original.data, max_megapixels=settings.max_megapixels, scale_for=settings.scale_for
        )
        height, width = photo.pixels.shape[:2]
        scale = settings.scale_for(width, height)
        check_fits(photo, settings.format, width * scale, height * scale)
        self._picture = picture_hash(photo)

    def compute(self) -> None:
        original = self._original
        given = original.ranking, original.strokes
        ranking, strokes = given if original.ranking else original.chosen.get(self._picture, given)
        self._result = self._engine(replace(self._photo, strokes=strokes), ranking, original.in_series)
        if self._settings.dry_run:
            self._losses = self._foreseen(list(self._result.trajectory))

    def encode(self) -> None:
        settings, photo, result = self._settings, self._photo, self._result
        megapixels = photo.pixels.shape[0] * photo.pixels.shape[1] / 1e6
        self._data, self._account = b"", result.to_json() | {"megapixels": round(megapixels, 6)}
        if self._original.in_series:
            self._account["series"] = True
        if settings.dry_run:
            self._account |= {
                "dry_run": True,
                "estimated_seconds": seconds_for(result.trajectory, megapixels),
            }
            self._account["notes"] += [FORESEEN + loss for loss in self._losses]
            return
        self._data, notes = encode_photo(
            photo,
            result.image,
            format=settings.format,
            strip_metadata=settings.strip_metadata,
            quality=settings.quality,
        )
        self._account["notes"] += notes

    def _foreseen(self, steps: list[str]) -> list[str]:
        """What writing will leave out. A thumbnail shows whether a gain map outlasts the steps."""
        photo, settings, keeps_tone = self._photo, self._settings, True
        if steps and photo.metadata.gain_map:
            small = cv2.resize(photo.pixels, _THUMBNAIL, interpolation=cv2.INTER_AREA)
            with contextlib.suppress(PhotoError):
                restored = self._engine(replace(photo, pixels=small, metadata=Metadata()), [steps], False)
                keeps_tone = attachments.keeps_tone(small, restored.image)
        return foresee_losses(
            photo,
            format=settings.format,
            strip_metadata=settings.strip_metadata,
            untouched=not steps,
            keeps_tone=keeps_tone,
        )


STAGES = (PhotoTask.decode, PhotoTask.compute, PhotoTask.encode)


def engine_of(restorer: Restorer) -> Engine:
    def engine(photo: Photo, ranking: Ranking | None, in_series: bool) -> Result:
        if ranking is None:
            return restorer.restore(photo, series="always") if in_series else restorer.restore(photo)
        try:
            return restorer.carry_out(photo, ranking)
        except UsageError as error:  # A tool has been removed since, which other photos may not need.
            remedy = "choose again in the review, or plan anew with --dry-run --overwrite"
            raise PhotoError(f"its plan cannot be carried out: {error}; {remedy}") from error

    return engine


def restore_photo(original: Original, settings: Settings, engine: Engine) -> Outcome:
    task = PhotoTask(original, settings, engine)
    for stage in STAGES:
        task.advance(stage)
    return task.outcome()


def explain(source: Path, error: BaseException) -> str:
    """One line that names the file and the cause."""
    logging.getLogger("sear").debug("%s failed", source, exc_info=error)
    if isinstance(error, PhotoError) and str(error).startswith(f"{source}: "):
        return str(error)
    if isinstance(error, SearError | OSError):
        return f"{source}: {cause(error)}"
    if is_out_of_memory(error):
        return f"{source}: not enough memory"
    return f"{source}: {type(error).__name__}: {cause(error)}"
