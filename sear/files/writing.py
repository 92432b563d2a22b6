"""From a `Photo` and its restored pixels to a file, with a note on everything that did not fit."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, colour, exif
from sear.files.atomic import write_atomically
from sear.files.formats import FORMATS, RAW_SUFFIXES, Format, jpeg, png
from sear.files.photo import Metadata, Photo, Picture
from sear.files.reading import cause

_LABELS = {
    "icc": "ICC profile",
    "exif": "EXIF",
    "xmp": "XMP",
    "dpi": "print resolution",
    "cicp": "wide-gamut or HDR signalling",
}


def write_photo(
    path: Path, photo: Photo, pixels: np.ndarray, *, format: str | None = None, strip_metadata: bool = False
) -> tuple[str, ...]:
    """Write `pixels` atomically with the photo's alpha and metadata, and return notes on what was lost.

    The format is the photo's own unless `format` is given: the suffix of `path` plays no part.
    """
    if path.exists() and photo.path.exists() and path.samefile(photo.path):
        raise PhotoError(f"{photo.path}: SEAR never writes over an input")
    data, notes = encode_photo(photo, pixels, format=format, strip_metadata=strip_metadata)
    _write(path, data)
    return notes


def write_png(path: Path, pixels: np.ndarray) -> None:
    """Write grey or RGB pixels atomically, with no metadata."""
    _write(path, png.encode(Picture(np.atleast_3d(pixels))))


def encode_photo(
    photo: Photo,
    pixels: np.ndarray,
    *,
    format: str | None = None,
    strip_metadata: bool = False,
    quality: int | None = None,
) -> tuple[bytes, tuple[str, ...]]:
    """The file that `write_photo` writes, and its notes. Untouched pixels give the input's own bytes."""
    if pixels.dtype != photo.pixels.dtype or pixels.ndim < 2 or pixels.shape[2:] != photo.pixels.shape[2:]:
        raise ValueError(
            f"{pixels.dtype} {pixels.shape} does not fit {photo.pixels.dtype} {photo.pixels.shape}"
        )
    format = format or photo.format
    same = format == photo.format
    untouched = same and np.array_equal(pixels, photo.pixels)
    if untouched and not strip_metadata:
        return photo.data, ()
    if untouched and format == "jpeg":
        notes = [note for note in photo.notes if not note.startswith("CMYK")]  # It stays CMYK.
        return jpeg.stripped(photo.data), tuple(notes)

    target, notes = FORMATS[format], list(photo.notes)
    height, width = pixels.shape[:2]
    check_fits(photo, format, width, height)
    samples = _samples(photo, pixels, target, notes)
    metadata = _stripped(photo.metadata) if strip_metadata else photo.metadata
    metadata = _metadata(metadata, target, same, (width, height), notes)
    if format == "webp" and not same and pixels.ndim == 2:
        notes.append("WebP has no grey mode: written as three equal channels")
        if colour.profile_space(metadata.icc) == "GRAY":
            notes.append("WebP cannot hold a grey ICC profile: left out")
            metadata = replace(metadata, icc=None)
    if format == "gif":
        notes.append("GIF holds 256 colours and no partial transparency; --format png keeps them")
    if untouched and photo.lossy:
        notes.append("compressed again, to remove the metadata")
    try:
        return target.encode(Picture(samples, metadata, bits=photo.bits, lossy=same and photo.lossy)), tuple(
            notes
        )
    except Exception as error:  # Each library has exceptions of its own.
        raise PhotoError(f"{photo.path}: cannot be written as {target.label}: {cause(error)}") from error


def suffix_for(source: Path, format: str | None) -> str:
    """The suffix of the output of this file: its own, unless the format changes, as that of RAW does."""
    own = source.suffix
    if format is None and own.lower() in RAW_SUFFIXES:
        format = "tiff"
    if format is None or (own.lower() in FORMATS[format].suffixes and own.lower() != ".mpo"):
        return own
    return FORMATS[format].suffixes[0]


def check_fits(photo: Photo, format: str | None, width: int, height: int) -> None:
    target = FORMATS[format or photo.format]
    if max(width, height) > target.max_side:
        raise PhotoError(
            f"{photo.path}: {target.label} holds at most {target.max_side} pixels a side, not "
            f"{width} x {height}; use --format tiff"
        )


def _samples(photo: Photo, pixels: np.ndarray, target: Format, notes: list[str]) -> np.ndarray:
    samples, opacity = np.atleast_3d(pixels), photo.alpha
    if opacity is not None:
        opacity = cv2.resize(opacity, pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        if target.alpha:
            samples = np.dstack([samples, opacity])
        elif opacity.min() < np.iinfo(pixels.dtype).max:
            samples = alpha.onto_white(samples, opacity)
            notes.append(f"{target.label} cannot hold transparency (alpha): flattened onto white")
    if samples.dtype == np.uint16 and not target.deep:
        samples = colour.rescale(samples, 16, 8)
        notes.append(f"{target.label} cannot hold {photo.bits}-bit depth: reduced to 8 bits")
    return samples


def _stripped(metadata: Metadata) -> Metadata:
    """Only what it takes to show the picture correctly."""
    return replace(metadata, exif=None, xmp=None, extras=tuple(x for x in metadata.extras if not x.private))


def _metadata(
    metadata: Metadata, target: Format, same: bool, size: tuple[int, int], notes: list[str]
) -> Metadata:
    block = metadata.exif and exif.refreshed(metadata.exif, *size)
    if metadata.exif and not block:
        notes.append("the EXIF is damaged: left out")
    if block and len(block) > target.max_block:
        block = exif.without_bulk(block)
        notes.append(f"{target.label} cannot hold EXIF this large: its longest values are left out")
    fields: dict[str, Any] = {name: getattr(metadata, name) for name in _LABELS} | {"exif": block}
    lost = [name for name, value in fields.items() if value and name not in target.holds]
    lost += [name for name in ("exif", "xmp") if len(fields[name] or b"") > target.max_block]
    labels = [
        _LABELS[name] for name in lost if not (name == "cicp" and metadata.icc)
    ]  # A profile says it too.
    labels += [extra.label for extra in metadata.extras if not same and not extra.implied]
    if labels:
        notes.append(f"{target.label} cannot hold this photo's {', '.join(dict.fromkeys(labels))}: left out")
    return Metadata(**(fields | dict.fromkeys(lost)), extras=metadata.extras if same else ())


def _write(path: Path, data: bytes) -> None:
    try:
        write_atomically(path, data)
    except OSError as error:
        raise PhotoError(f"{path}: cannot be written: {cause(error)}") from error
