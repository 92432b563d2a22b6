"""From a `Photo` and its restored pixels to a file, with a note on everything that did not fit."""

from dataclasses import replace
from pathlib import Path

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
    format, notes = _format_for(photo, format), list[str]()
    target, same = FORMATS[format], format == photo.format
    untouched = np.array_equal(pixels, photo.pixels)
    if copy := _copied(photo, format, strip_metadata, untouched, notes):
        return copy, tuple(notes)
    check_fits(photo, format, *pixels.shape[1::-1])
    keeps_tone = not photo.metadata.gain_map or attachments.keeps_tone(photo.pixels, pixels)
    picture = _picture(photo, pixels, format, strip_metadata, keeps_tone, notes)
    if untouched and same and photo.data and photo.lossy:
        notes.append("compressed again, to remove the metadata")
    try:
        quality = quality_for(photo, pixels, target, same, quality)
        still = target.encode(picture := replace(picture, quality=quality))
    except Exception as error:  # Each library has exceptions of its own.
        raise PhotoError(f"{photo.path}: cannot be written as {target.label}: {cause(error)}") from error
    if format == "jxl" and quality and not jxl.lossy_space(picture):
        notes.append("written without loss, which is how SEAR keeps these colours in JPEG XL")
    return attachments.with_video(still, picture.metadata.video), tuple(notes)


def foresee_losses(
    photo: Photo, *, format: str | None, strip_metadata: bool, untouched: bool, keeps_tone: bool
) -> list[str]:
    """The notes that `encode_photo` will have on what is left out, before there are pixels to encode."""
    format, notes = _format_for(photo, format), list[str]()
    if not _copied(photo, format, strip_metadata, untouched, notes):
        _picture(photo, photo.pixels, format, strip_metadata, keeps_tone, notes)
    return notes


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


def _copied(photo: Photo, format: str, strip: bool, untouched: bool, notes: list[str]) -> bytes | None:
    """The output, if it takes no encoding."""
    if not (untouched and format == photo.format and photo.data) or (strip and format != "jpeg"):
        return None
    if not strip:
        return photo.data
    notes += [note for note in photo.notes if not note.startswith("CMYK")]  # It stays CMYK.
    return jpeg.stripped(photo.data, stripped(photo, notes))


def _picture(
    photo: Photo, pixels: np.ndarray, format: str, strip: bool, keeps_tone: bool, notes: list[str]
) -> Picture:
    notes += photo.notes
    if strip:
        photo = replace(photo, metadata=stripped(photo, notes))
    samples, others = _samples(photo, pixels, format, notes), _others(photo, pixels, format, notes)
    metadata = carried_over(photo, pixels.shape[1::-1], keeps_tone, format, notes)
    if format == "webp" != photo.format and pixels.ndim == 2:
        notes.append("WebP has no grey mode: written as three equal channels")
    if format == "gif":
        notes.append("GIF holds 256 colours and no partial transparency; --format png keeps them")
    return Picture(samples, metadata, bits=photo.bits, chroma=photo.chroma, others=others)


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
