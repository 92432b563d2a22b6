"""Scans into one file for each print. The same scan gives the same bytes, so a rerun needs no record."""

import contextlib
import itertools
import math
import os
import time
import unicodedata
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sear.batch import job as jobs
from sear.batch.inputs import Inputs, mirror_folders
from sear.batch.job import Item, Job
from sear.batch.record import locked, unusable
from sear.errors import PhotoError, UsageError
from sear.files import xmp
from sear.files.atomic import discard, stage, sweep
from sear.files.finding import Source, is_folder
from sear.files.photo import Photo
from sear.files.reading import cause, decode_photo
from sear.files.writing import encode_photo
from sear.flatbed import Rectangle, find_prints
from sear.settings import Settings

_WHOLE = "no edge of a print was found, so it is written whole"


class Split:
    """The scans in `inputs`, bound for the folder `output`. Nothing is written before `run`."""

    def __init__(self, inputs: Sequence[Path], output: Path, settings: Settings) -> None:
        if os.path.lexists(output) and not is_folder(output):
            raise UsageError(f"{output}: the output must be a folder, and this is a file")
        self._inputs, self._output, self._settings = Inputs(inputs, output), output, settings

    def __len__(self) -> int:
        return len(self._inputs.sources)

    def run(self) -> Generator[Item, None, None]:
        """Yield each scan's JSON object, once its prints are in place."""
        try:
            self._inputs.make_output(self._output)
        except OSError as error:
            raise unusable(self._output, error) from error
        with locked(self._output, wait=True):
            for source, stem in zip(self._inputs.sources, _stems(self._inputs.sources), strict=True):
                try:
                    item = self._split(source, self._output / stem)
                except (PhotoError, OSError, MemoryError) as error:
                    said = str(error) if isinstance(error, PhotoError) else f"{source.path}: {cause(error)}"
                    item = {"status": "failed", "prints": [], "notes": [], "error": said}
                yield {"input": str(source.path), **item}

    def _split(self, source: Source, stem: Path) -> Item:
        if source.error:
            raise PhotoError(source.error)
        original, receipt = jobs.fetch(Job(source.path, stem), self._settings)
        scan = decode_photo(
            source.path, original.data, max_megapixels=self._settings.max_megapixels, scale_for=None
        )
        format, suffix = ("tiff", ".tif") if scan.format in ("tiff", "raw") else ("png", ".png")
        found, (height, width) = find_prints(scan.pixels), scan.pixels.shape[:2]
        places, notes = found or [Rectangle(0, 0, 0, width, height)], [] if found else [_WHOLE]
        *targets, surplus = (Path(f"{stem}-{n + 1}{suffix}") for n in range(len(places) + 1))
        # All are checked before any is written, so that a folder never mixes the prints of two scans.
        files = {}
        for place, target in zip(places, targets, strict=True):
            if data := self._due(_cut(scan, place, notes) if found else scan, format, target, notes):
                files[target] = data, jobs.occupant(target)
        with contextlib.suppress(OSError):  # Writing will name the cause.
            mirror_folders(source, self._output)
        sweep(stem.parent)
        for target, (data, occupant) in files.items():
            self._write(Job(source.path, target), data, occupant, receipt.modified)
        if os.path.lexists(surplus):
            notes.append(f"{surplus} is not of this scan, and was left alone")
        prints = [_described(place, target) for place, target in zip(places, targets, strict=True)]
        return {
            "status": "split" if files else "skipped",
            "prints": prints,
            "notes": list(dict.fromkeys(notes)),
        }

    def _due(self, photo: Photo, format: str, target: Path, notes: list[str]) -> bytes | None:
        """The print's file, unless it is there already. Raises PhotoError if another is."""
        strip, there = self._settings.strip_metadata, jobs.digest(target)
        if self._inputs.include(target):
            reason = "is an input or lies among them, and SEAR never writes over an input; use another folder"
            raise PhotoError(f"{photo.path}: the output {target} {reason}")
        data, losses = encode_photo(photo, photo.pixels, format=format, strip_metadata=strip)
        notes += losses
        if self._settings.overwrite or not os.path.lexists(target):
            return data
        if there and target.read_bytes() == data:
            return None
        if (
            there
            and target.read_bytes()
            == encode_photo(photo, photo.pixels, format=format, strip_metadata=not strip)[0]
        ):
            return data
        raise PhotoError(f"{photo.path}: {target} exists, and is not this print; --overwrite replaces it")

    def _write(self, job: Job, data: bytes, occupant: object, modified: int) -> None:
        try:
            staged = stage(job.target, data, like=job.source)
            try:
                if not self._settings.strip_metadata:
                    with contextlib.suppress(OSError):  # The file's date may be the scan's only one.
                        os.utime(staged, ns=(time.time_ns(), modified))
                if not self._settings.overwrite and jobs.occupant(job.target) != occupant:
                    raise PhotoError(f"{job.source}: {job.target} was saved just now, and was left alone")
                staged.replace(job.target)
            finally:
                discard(staged)
        except OSError as error:
            raise PhotoError(jobs.unwritable(job, error)) from error


def _stems(sources: Sequence[Source]) -> Iterator[Path]:
    """Each scan's place and name in the output. Of two that would share them, the second gets a number."""
    taken = set()
    for source in sources:
        own = source.relative.parent / source.relative.stem
        for stem in itertools.chain([own], (Path(f"{own}-{number}") for number in itertools.count(2))):
            if (key := unicodedata.normalize("NFC", str(stem).casefold())) not in taken:
                taken.add(key)
                yield stem
                break


def _cut(scan: Photo, place: Rectangle, notes: list[str]) -> Photo:
    metadata = replace(scan.metadata, xmp=scan.metadata.xmp and xmp.without_places(scan.metadata.xmp, notes))
    alpha, others = (
        None if planes is None else place.straightened(planes) for planes in (scan.alpha, scan.others)
    )
    return replace(
        scan, pixels=place.straightened(scan.pixels), alpha=alpha, others=others, metadata=metadata, data=b""
    )


def _described(place: Rectangle, target: Path) -> Item:
    width, height = (round(side) for side in place.size)
    angle, corners = round(math.degrees(place.angle), 2), place.corners.round(1).tolist()
    return {"output": str(target), "width": width, "height": height, "angle": angle, "corners": corners}
