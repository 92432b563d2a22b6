"""A cheap look at a file: what its header says of the shot, and a small grey picture."""

import contextlib
import io
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

import cv2
import numpy as np
from PIL import AvifImagePlugin, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from sear.files import directory, exif, geometry
from sear.files.directory import EXIF, Directory
from sear.files.formats import heic, raw
from sear.files.reading import check_size, read_format, read_photo, read_size
from sear.silence import silenced

SIDE = 256  # pixels, of a preview's long side at most
_OPENERS: dict[str, Callable[[IO[bytes]], Image.Image]] = {
    "jpeg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
    "avif": AvifImagePlugin.AvifImageFile,
}
_CAMERA, _TAKEN = (271, 272), 36867  # make and model; DateTimeOriginal
_EXPOSURE = (37521, 33434, 33437, 34855, 37380)  # the fraction of the second, time, aperture, ISO and bias
_EXPOSURE_MODE, _AUTO_BRACKET = 41986, 2


class Header(NamedTuple):
    """taken: by the camera's clock. exposure: the tags that tell the shots of one second apart."""

    format: str
    size: tuple[int, int]
    camera: tuple[bytes, ...]
    taken: datetime | None
    exposure: tuple[bytes, ...]
    is_bracketed: bool


def read_header(path: Path) -> Header | None:
    """None for a file that cannot be read. Restoring it will name the cause."""
    with contextlib.suppress(Exception), silenced():  # On damaged data, decoders raise nearly anything.
        size, root = _size_and_tags(path, format := read_format(path))
        root = root or Directory("<")
        shot = root.children.get(EXIF, root)
        camera, exposure = _values(root, *_CAMERA), _values(shot, *_EXPOSURE)
        bracketed = shot.number(_EXPOSURE_MODE) == _AUTO_BRACKET
        return Header(format, size, camera, _time(*_values(shot, _TAKEN)), exposure, bracketed)
    return None


def read_preview(path: Path, format: str, max_megapixels: float) -> np.ndarray | None:
    """As stored, not upright, in floats from 0 to 255. Only JPEG, HEIC and RAW offer a reduced picture."""
    with contextlib.suppress(Exception), silenced():
        if format == "raw":
            check_size(*raw.size_and_tags(path)[0], max_megapixels)
            if isinstance(pixels := raw.preview(path), bytes):
                pixels = _drafted(JpegImagePlugin.JpegImageFile(io.BytesIO(pixels)), max_megapixels)
        elif format in ("jpeg", "heic"):
            with _opened(path, format) as image:
                pixels = _drafted(image, max_megapixels)
        else:
            photo = read_photo(path, max_megapixels=max_megapixels)
            pixels = geometry.upright(photo.pixels, geometry.inverse(photo.turn))
        factor = min(1, SIDE / max(pixels.shape))
        small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        return np.atleast_3d(small).mean(2, dtype=np.float32) * (255 / np.iinfo(pixels.dtype).max)
    return None


def _size_and_tags(path: Path, format: str) -> tuple[tuple[int, int], Directory | None]:
    if format == "raw":
        return raw.size_and_tags(path)
    if format in (*_OPENERS, "heic"):
        with _opened(path, format) as image:
            return image.size, exif.parse(exif.bare(image.info.get("exif")))
    with path.open("rb") as file:
        return read_size(path), directory.read(file) if format == "tiff" else None


@contextlib.contextmanager
def _opened(path: Path, format: str) -> Iterator[Image.Image]:
    with path.open("rb") as file:
        yield heic.opened(file) if format == "heic" else _OPENERS[format](file)


def _drafted(image: Image.Image, max_megapixels: float) -> np.ndarray:
    check_size(*image.size, max_megapixels)
    width, height = (max(1, SIDE * side // max(image.size)) for side in image.size)
    image.draft("L", (width, height))
    return np.asarray(image.convert("L"))


def _values(tags: Directory, *numbers: int) -> tuple[bytes, ...]:
    return tuple(tags.entries[number].value if number in tags.entries else b"" for number in numbers)


def _time(text: bytes) -> datetime | None:
    """A camera whose clock was never set writes blanks or zeros."""
    try:
        return datetime.strptime(text[:19].decode(), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None
