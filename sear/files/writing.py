"""From a `Photo` and its restored pixels to a file, with a note on everything that did not fit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, attachments, colour
from sear.files.atomic import write_atomically
from sear.files.formats import FORMATS, jpeg, jxl, png
from sear.files.metadata import carried_over, stripped
from sear.files.photo import Photo, Picture
from sear.files.quality import quality_for
from sear.files.reading import cause, is_raw

_WRITTEN = {suffix for format in FORMATS.values() for suffix in format.suffixes}


def write_photo(path: Path, photo: Photo, pixels: np.ndarray, **options: Any) -> tuple[str, ...]:
    """Write `pixels` atomically with the photo's alpha and metadata, and return notes on what was lost.

    The options are those of `encode_photo`: the suffix of `path` plays no part.
    """
    data, notes = encode_photo(photo, pixels, **options)
    write_output(path, data, photo.path if photo.path.is_file() else None)
    return notes


def write_output(path: Path, data: bytes, source: Path | None = None) -> None:
    """Atomically, as privately as the input `source`, and never over it."""
    try:
        if source and source.exists() and path.exists() and path.samefile(source):
            raise PhotoError(f"{source}: SEAR never writes over an input")
        write_atomically(path, data, like=source)
    except (OSError, ValueError) as error:
        raise PhotoError(f"{path}: cannot be written: {cause(error)}") from error


def write_png(path: Path, pixels: np.ndarray) -> None:
    """Write grey or RGB pixels atomically, with no metadata."""
    write_output(path, png.encode(Picture(np.atleast_3d(pixels))))


def encode_photo(
    photo: Photo,
    pixels: np.ndarray,
    *,
    format: str | None = None,
    strip_metadata: bool = False,
    quality: int | None = None,
) -> tuple[bytes, tuple[str, ...]]:
    """The file, by default in the photo's format, and notes. Untouched pixels give the input's bytes."""
    if pixels.dtype != photo.pixels.dtype or pixels.ndim < 2 or pixels.shape[2:] != photo.pixels.shape[2:]:
        raise ValueError(
            f"{pixels.dtype} {pixels.shape} does not fit {photo.pixels.dtype} {photo.pixels.shape}"
        )
    format = _format_for(photo, format)
    target, same, notes = FORMATS[format], format == photo.format, list(photo.notes)
    untouched = same and bool(photo.data) and np.array_equal(pixels, photo.pixels)
    if untouched and not strip_metadata:
        return photo.data, ()
    if strip_metadata:
        photo = replace(photo, metadata=stripped(photo, notes))
    if untouched and format == "jpeg":
        notes = [note for note in notes if not note.startswith("CMYK")]  # It stays CMYK.
        return jpeg.stripped(photo.data, photo.metadata), tuple(notes)

    check_fits(photo, format, *pixels.shape[1::-1])
    samples, others = _samples(photo, pixels, format, notes), _others(photo, pixels, format, notes)
    metadata = carried_over(photo, pixels, format, notes)
    if format == "webp" and not same and pixels.ndim == 2:
        notes.append("WebP has no grey mode: written as three equal channels")
    if format == "gif":
        notes.append("GIF holds 256 colours and no partial transparency; --format png keeps them")
    if untouched and photo.lossy:
        notes.append("compressed again, to remove the metadata")
    try:
        quality = quality_for(photo, pixels, target, same, quality)
        picture = Picture(
            samples, metadata, bits=photo.bits, quality=quality, chroma=photo.chroma, others=others
        )
        still = target.encode(picture)
    except Exception as error:  # Each library has exceptions of its own.
        raise PhotoError(f"{photo.path}: cannot be written as {target.label}: {cause(error)}") from error
    if format == "jxl" and quality and not jxl.lossy_space(picture):
        notes.append("written without loss, which is how SEAR keeps these colours in JPEG XL")
    return attachments.with_video(still, metadata.video), tuple(notes)


def suffix_for(source: Path, format: str | None) -> str:
    """The suffix of the output of this file: its own, unless the format changes, as that of RAW does."""
    own = source.suffix
    if format is None and own.lower() not in _WRITTEN and is_raw(source):
        format = "tiff"
    if format is None or (own.lower() in FORMATS[format].suffixes and own.lower() != ".mpo"):
        return own
    return FORMATS[format].suffixes[0]


def check_fits(photo: Photo, format: str | None, width: int, height: int) -> None:
    target = FORMATS[_format_for(photo, format)]
    if max(width, height) > target.max_side:
        raise PhotoError(
            f"{photo.path}: {target.label} holds at most {target.max_side} pixels a side, not "
            f"{width} x {height}; use --format tiff"
        )


def _format_for(photo: Photo, format: str | None) -> str:
    format = format or photo.format
    return "tiff" if format == "raw" else format


def _samples(photo: Photo, pixels: np.ndarray, format: str, notes: list[str]) -> np.ndarray:
    target, samples = FORMATS[format], np.atleast_3d(pixels)
    if photo.metadata.narrow and format != "png":
        samples = colour.full_range(samples)
    if photo.alpha is not None:
        opacity = alpha.fitted(photo.alpha, pixels)
        if target.alpha:
            samples = np.dstack([samples, opacity])
        elif opacity.min() < colour.white(pixels.dtype):
            samples = alpha.onto_white(samples, opacity)
            notes.append(f"{target.label} cannot hold transparency (alpha): flattened onto white")
    if samples.dtype == np.uint16 and not target.deep:
        samples = colour.rescale(samples, 16, 8)
        notes.append(f"{target.label} cannot hold {photo.bits}-bit depth: reduced to 8 bits")
    return samples


def _others(photo: Photo, pixels: np.ndarray, format: str, notes: list[str]) -> np.ndarray | None:
    if photo.others is None:
        return None
    if format != "tiff":
        notes.append(
            f"{FORMATS[format].label} cannot hold this photo's extra channels, such as infrared: left out"
        )
        return None
    return np.dstack([alpha.resized(plane, pixels) for plane in photo.others.transpose(2, 0, 1)])
