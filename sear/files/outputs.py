"""A result of the Python API as a file, written as the command line writes it."""

import contextlib
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from sear.errors import PhotoError, UsageError
from sear.files import alpha
from sear.files.companions import Companions
from sear.files.finding import identity
from sear.files.formats import FORMATS
from sear.files.inputs import Input
from sear.files.photo import Metadata, Photo
from sear.files.reading import cause
from sear.files.writing import encode_photo, write_output

Target = str | os.PathLike[str] | IO[bytes]
_BY_SUFFIX = {suffix[1:]: name for name, format in FORMATS.items() for suffix in format.suffixes}


def save(
    given: Input,
    image: np.ndarray,
    target: Target,
    format: str | None,
    quality: int | None,
    strip: bool | None,
) -> tuple[str, ...]:
    """What is None follows the suffix of a path, then the settings of the call, then the input."""
    if given.settings.dry_run:
        raise UsageError("a dry run makes no picture to save; make it with carry_out(source, result.ranking)")
    settings = given.settings if quality is None else replace(given.settings, quality=quality)
    strip = settings.strip_metadata if strip is None else strip
    path = Path(os.fsdecode(target)) if isinstance(target, str | os.PathLike) else None
    if path is None and not hasattr(target, "write"):
        raise UsageError(f"a result is saved to a path or an open file, not to {type(target).__name__}")
    format = _format(format or (path and path.suffix) or settings.format)
    photo, pixels = _as_photo(given, image)
    data, notes = encode_photo(photo, pixels, format=format, strip_metadata=strip, quality=settings.quality)
    if path is None:
        try:
            target.write(data)  # type: ignore[union-attr]
        except (OSError, TypeError, ValueError) as error:
            raise PhotoError(
                f"{getattr(target, 'name', '<file>')}: cannot be written: {cause(error)}"
            ) from error
        return notes
    if given.path is None:
        write_output(path, data)
        return notes
    if strip and identity(path) != identity(given.path):
        notes += tuple(Companions().remove(given.path, path))
    write_output(path, data, given.path)
    if strip:
        return notes
    with contextlib.suppress(OSError):  # For a scan, the file's date may be the only one.
        os.utime(path, ns=(time.time_ns(), given.path.stat().st_mtime_ns))
    return (*notes, *Companions().carry(given.path, path))


def _format(name: object) -> str | None:
    format = _BY_SUFFIX.get(str(name).lower().removeprefix("."))
    if name and not format:
        raise UsageError(f"SEAR cannot write {name!r}; the formats are {', '.join(FORMATS)}")
    return format


def _as_photo(given: Input, image: np.ndarray) -> tuple[Photo, np.ndarray]:
    """An array counts as a PNG with no metadata, of 16 bits if it holds floats."""
    if image.dtype.kind == "f":
        image = (image.astype(np.float32) * 65535).round().astype(np.uint16)
    pixels, opacity = alpha.taken_off(np.atleast_3d(image))
    bare = Photo(Path("<array>"), "png", pixels, opacity, Metadata(), 8 * pixels.itemsize, False, ())
    return given.photo or bare, pixels
