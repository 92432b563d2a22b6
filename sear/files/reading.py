"""From a file to a `Photo`, or to one line that says why not."""

import io
import logging
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, exif, geometry
from sear.files.formats import HEAD, RAW_SUFFIXES, READERS, jpeg, raw, recognise
from sear.files.photo import Photo, Picture, SizeCheck
from sear.silence import silenced

# These libraries log about quirks of files that they go on to read. What matters becomes an error or a note.
for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


ScaleFor = Callable[[int, int], int]
_LARGE_FILE = 1 << 24  # bytes; a smaller one is not worth parsing twice
# A file that is larger than the one and packed tighter than the other is blank, or made to fill the memory.
_ANY_FILE, _PIXELS_A_BYTE = 40_000_000, 2000


class _Measured(PhotoError):
    """Stops a decoder once it has told the width and height."""


def read_photo(path: Path | str, *, max_megapixels: float = 250, scale_for: ScaleFor | None = None) -> Photo:
    """Read a photo of any supported format, whatever its name, or raise PhotoError("<path>: <cause>").

    The pixel limit is checked from the header, and counts the enlargement `scale_for(width, height)`.
    """
    data = read_file(Path(path), max_megapixels=max_megapixels)
    return decode_photo(Path(path), data, max_megapixels=max_megapixels, scale_for=scale_for)


def read_file(path: Path, *, max_megapixels: float) -> bytes:
    """The first half of `read_photo`: the bytes, unless the file plainly holds no photo, or a huge one."""
    with _named(path), _opened(path) as file:
        name = _format_of(path, file)
        if (length := path.stat().st_size) > _LARGE_FILE:
            _limit(length, max_megapixels, None)(*_measure(name, file))
        return path.read_bytes()


def decode_photo(path: Path, data: bytes, *, max_megapixels: float, scale_for: ScaleFor | None) -> Photo:
    """The second half, which needs no file: `path` is only a name."""
    with _named(path):
        name = _format_of(path, file := io.BytesIO(data))
        return replace(
            as_photo(path, name, _decode(name, file, _limit(len(data), max_megapixels, scale_for))), data=data
        )


def read_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header."""
    with _named(path), _opened(path) as file:
        return _measure(_format_of(path, file), file)


class Shape(NamedTuple):
    """size: the upright width and height. turn: the EXIF turn that makes the stored picture so."""

    format: str
    size: tuple[int, int]
    turn: int


def read_shape(path: Path) -> Shape:
    """A JPEG or a RAW is not decoded for it."""
    with _named(path), _opened(path) as file:
        name = _format_of(path, file)
        size = _measure(name, file)
        if name not in ("jpeg", "raw"):
            picture = _decode(name, file, lambda width, height: None)
            return Shape(name, size, max(picture.orientation, picture.turned))
        file.seek(0)
        with silenced():
            return Shape(name, size, jpeg.turn_of(file) if name == "jpeg" else raw.turn_of(file))


def read_format(path: Path) -> str:
    with _named(path), _opened(path) as file:
        return _format_of(path, file)


def is_raw(path: Path) -> bool:
    """By its content; by its name if it cannot be read."""
    try:
        return read_format(path) == "raw"
    except PhotoError:
        return path.suffix.lower() in RAW_SUFFIXES


def cause(error: BaseException) -> str:
    """An exception as part of a line, without the error number and file name that the system adds."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return " ".join(str(error).split()) or type(error).__name__


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except (PhotoError, OSError, MemoryError) as error:
        raise PhotoError(f"{path}: {cause(error)}") from error


def _opened(path: Path) -> IO[bytes]:
    if "\0" in str(path):
        raise PhotoError("not a possible file name")
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
        raise PhotoError("a folder, not a photo" if stat.S_ISDIR(mode) else "not a regular file")
    return path.open("rb")


def _format_of(path: Path, file: IO[bytes]) -> str:
    head = file.read(HEAD)
    name = recognise(head)
    if not head:
        raise PhotoError("the file is empty")
    if name in (None, "tiff") and (path.suffix.lower() in RAW_SUFFIXES or raw.is_in_tiff(file)):
        return "raw"
    if name is None:
        known = ", ".join(format.label for format in READERS.values())
        raise PhotoError(f"not a photo in a format that SEAR reads ({known})")
    return name


def check_size(width: int, height: int, max_megapixels: float, scale: int = 1) -> None:
    if (megapixels := width * height * scale**2 / 1e6) > max_megapixels:
        enlarged = f" enlarged x{scale}" if scale > 1 else ""
        raise PhotoError(
            f"{width} x {height}{enlarged} is {megapixels:.4g} megapixels, over the limit of "
            f"{max_megapixels:g}; raise it with --max-megapixels"
        )


def _limit(length: int, max_megapixels: float, scale_for: ScaleFor | None) -> SizeCheck:
    def check(width: int, height: int) -> None:
        if min(width, height) < 1:
            raise ValueError(f"its size is {width} x {height}")
        check_size(width, height, max_megapixels, scale_for(width, height) if scale_for else 1)
        if width * height > max(_ANY_FILE, length * _PIXELS_A_BYTE):
            raise PhotoError(
                f"it declares {width} x {height} pixels, more than {length} bytes hold of any photo"
            )

    return check


def _measure(name: str, file: IO[bytes]) -> tuple[int, int]:
    def stop(width: int, height: int) -> None:
        raise _Measured(width, height)

    try:
        height, width = _decode(name, file, stop).samples.shape[:2]
    except _Measured as measured:
        width, height = measured.args
    return width, height


def _decode(name: str, file: IO[bytes], check: SizeCheck) -> Picture:
    file.seek(0)
    try:
        with silenced():
            return READERS[name].decode(file, check)
    except (PhotoError, MemoryError):
        raise
    except Exception as error:  # On damaged data, decoders raise nearly every built-in exception.
        raise PhotoError(
            f"damaged, truncated or unsupported {READERS[name].label}: {cause(error)}"
        ) from error


def as_photo(path: Path, format: str, picture: Picture) -> Photo:
    """Upright, and with its alpha apart."""
    metadata, turn = picture.metadata, max(picture.orientation, picture.turned)
    dpi = metadata.dpi
    if not dpi or dpi[0] < 1.5 or abs(dpi[0] - 72) < 0.5:  # Encoders write these for want of any.
        dpi = exif.resolution(metadata.exif) or dpi
    dpi = dpi if dpi and all(1 < dots < 2**16 - 1 for dots in dpi) else None
    chroma = picture.chroma
    if turn > 4:
        dpi, chroma = dpi and (dpi[1], dpi[0]), {"422": "440", "440": "422"}.get(chroma, chroma)
    pixels, opacity = alpha.taken_off(
        np.ascontiguousarray(geometry.upright(picture.samples, picture.orientation))
    )
    others = None if picture.others is None else geometry.upright(picture.others, picture.orientation)
    return Photo(
        *(
            path,
            format,
            pixels,
            opacity,
            replace(metadata, dpi=dpi),
            picture.bits,
            picture.lossy,
            picture.notes,
        ),
        turn=turn,
        quality=picture.quality,
        chroma=chroma,
        others=others,
    )
