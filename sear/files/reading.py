"""From a file to a `Photo`, or to one line that says why not."""

import logging
import stat
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, exif
from sear.files.formats import FORMATS, HEAD, RAW_SUFFIXES, recognise, refusals
from sear.files.photo import Photo, Picture, SizeCheck

# These libraries log about quirks of files that they go on to read. What matters becomes an error or a note.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def read_photo(
    path: Path | str, *, max_megapixels: float = 250, scale_for: Callable[[int, int], int] | None = None
) -> Photo:
    """Read a photo of any supported format, whatever its name, or raise PhotoError("<path>: <cause>").

    The pixel limit is checked from the header, and counts the enlargement `scale_for(width, height)`.
    """

    def check(width: int, height: int) -> None:
        if min(width, height) < 1:
            raise ValueError(f"its size is {width} x {height}")
        scale = scale_for(width, height) if scale_for else 1
        if (megapixels := width * height * scale**2 / 1e6) > max_megapixels:
            enlarged = f" enlarged x{scale}" if scale > 1 else ""
            raise PhotoError(
                f"{width} x {height}{enlarged} is {megapixels:.4g} megapixels, over the limit of "
                f"{max_megapixels:g}; raise it with --max-megapixels"
            )

    path = Path(path)
    try:
        return _upright(path, *_decode(path, check))
    except (PhotoError, OSError, MemoryError) as error:
        raise PhotoError(f"{path}: {cause(error)}") from error


def cause(error: BaseException) -> str:
    """An exception as part of a line, without the error number and file name that the system adds."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return " ".join(str(error).split()) or type(error).__name__


def _decode(path: Path, check: SizeCheck) -> tuple[str, Picture]:
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise PhotoError("a folder, not a photo" if stat.S_ISDIR(mode) else "not a regular file")
    with path.open("rb") as file:
        head = file.read(HEAD)
        name = recognise(head)
        if not head:
            raise PhotoError("the file is empty")
        if name == "raw" or (name in (None, "tiff") and path.suffix.lower() in RAW_SUFFIXES):
            raise refusals.camera_raw()
        if name is None:
            known = ", ".join(format.label for format in FORMATS.values())
            raise PhotoError(f"not a photo in a format that SEAR reads ({known})")
        file.seek(0)
        try:
            with warnings.catch_warnings(action="ignore"):
                return name, FORMATS[name].decode(file, check)
        except (PhotoError, MemoryError):
            raise
        except Exception as error:  # On damaged data, decoders raise nearly every built-in exception.
            raise PhotoError(
                f"damaged, truncated or unsupported {FORMATS[name].label}: {cause(error)}"
            ) from error


def _upright(path: Path, format: str, picture: Picture) -> Photo:
    samples, metadata, turn = picture.samples, picture.metadata, picture.orientation
    dpi = metadata.dpi if metadata.dpi and all(1 <= dots < 2**16 - 1 for dots in metadata.dpi) else None
    if turn > 4:
        samples, dpi = samples.transpose(1, 0, 2), dpi and (dpi[1], dpi[0])
    samples = samples[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
    metadata = replace(metadata, dpi=dpi, xmp=exif.upright_xmp(metadata.xmp) if turn > 1 else metadata.xmp)
    opacity = None
    if samples.shape[2] % 2 == 0:
        opacity = samples[..., -1].copy()
        samples = alpha.fill_hidden(samples[..., :-1], opacity)
    pixels = np.ascontiguousarray(samples[..., 0] if samples.shape[2] == 1 else samples)
    return Photo(path, format, pixels, opacity, metadata, picture.bits, picture.lossy, picture.notes)
