"""What `restore` is given, as the pixels that the engine works on."""

import contextlib
import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from sear.errors import PhotoError
from sear.files import alpha, panorama
from sear.files.images import from_image
from sear.files.photo import Photo
from sear.files.reading import cause, check_size, decode_photo, read_photo
from sear.settings import Settings

Source = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | np.ndarray | Photo
)


@dataclass(frozen=True)
class Input:
    """A source that has been opened.

    pixels: H x W or H x W x 3, without alpha, and with `overlap` columns of a panorama repeated at each end.
    photo: the file or PIL image that they came from, if any. path: that file, if it is on disk.
    layout: the caller's own H x W x C pixels, if they have channels that `pixels` has not.
    """

    pixels: np.ndarray = field(repr=False)
    photo: Photo | None = None
    path: Path | None = None
    layout: np.ndarray | None = field(default=None, repr=False)
    overlap: int = 0
    settings: Settings = field(default_factory=Settings, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """The picture's own width and height."""
        return self.pixels.shape[1] - 2 * self.overlap, self.pixels.shape[0]

    def finished(self, restored: np.ndarray) -> np.ndarray:
        """The engine's pixels, in the layout that the caller gets back."""
        if self.layout is not None and np.array_equal(restored, self.pixels):
            return self.layout.copy()
        if self.overlap:
            restored = panorama.unwrapped(restored, self.overlap * len(restored) // len(self.pixels))
        if self.layout is None:
            return restored
        opacity = [] if self.layout.shape[2] % 2 else [alpha.fitted(self.layout[..., -1], restored)]
        return np.dstack([restored, *opacity])


def open_input(source: Source, settings: Settings | None = None) -> Input:
    """Raises PhotoError for anything that is no picture."""
    settings = settings or Settings()
    if isinstance(source, Image.Image) and source.mode == "F":
        source = np.asarray(source)
    if isinstance(source, np.ndarray):
        array = _checked(source, settings.max_megapixels)
        if array.shape[2:] in ((), (3,)):
            return Input(array, settings=settings)
        return Input(alpha.taken_off(array)[0], layout=array.copy(), settings=settings)
    photo, layout = _photo(source, settings.max_megapixels), None
    if isinstance(source, Image.Image) and photo.alpha is not None:
        layout = np.dstack([photo.pixels, photo.alpha])
    overlap = panorama.overlap_for(photo)
    pixels = panorama.wrapped(photo.pixels, overlap) if overlap else photo.pixels
    path = photo.path.absolute() if os.path.isfile(photo.path) else None  # noqa: PTH113
    return Input(pixels, photo, path, layout, overlap, settings)


def _photo(source: object, max_megapixels: float) -> Photo:
    if isinstance(source, Photo):
        return source
    if isinstance(source, str | os.PathLike):
        return read_photo(os.fsdecode(source), max_megapixels=max_megapixels)
    if isinstance(source, Image.Image):
        return from_image(source, max_megapixels)
    if isinstance(source, bytes | bytearray | memoryview):
        return decode_photo(Path("<bytes>"), bytes(source), max_megapixels=max_megapixels, scale_for=None)
    if not hasattr(source, "read"):
        raise PhotoError(
            "a source is a path, bytes, an open file, a PIL image or a NumPy array, "
            f"not {type(source).__name__}"
        )
    name = getattr(source, "name", None)
    path = Path(name if isinstance(name, str) else "<file>")
    return decode_photo(path, _contents(source, path), max_megapixels=max_megapixels, scale_for=None)


def _contents(file: object, path: Path) -> bytes:
    """From its start, as Pillow reads, since an upload has often been written or sniffed just before."""
    try:
        with contextlib.suppress(AttributeError, OSError):  # A stream has no start to go back to.
            file.seek(0)  # type: ignore[attr-defined]
        data = None if isinstance(file, io.TextIOBase) else file.read()  # type: ignore[attr-defined]
    except Exception as error:  # The object is the caller's, and may raise anything.
        raise PhotoError(f"{path}: cannot be read: {cause(error)}") from error
    if not isinstance(data, bytes | bytearray):
        raise PhotoError(f"{path}: reading it gives no bytes; open a file with mode 'rb'")
    return bytes(data)


def _checked(array: np.ndarray, max_megapixels: float) -> np.ndarray:
    """A plain array. Subclasses change what indexing and arithmetic mean, or hide values from checks."""
    if isinstance(array, np.matrix | np.ma.MaskedArray):
        plain = "np.asarray(...)" if isinstance(array, np.matrix) else "its .filled(...)"
        raise PhotoError(f"an image is a plain array, not a {type(array).__name__}; pass {plain}")
    array = np.asarray(array)
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or array.size == 0:
        shape = " x ".join(map(str, array.shape)) or "one number"
        raise PhotoError(f"an image array is H x W, H x W x 3 (RGB) or H x W x 4 (RGBA), not {shape}")
    if array.dtype.kind != "f" and array.dtype.str[1:] not in ("u1", "u2"):
        raise PhotoError(f"an image array holds uint8, uint16 or floats, not {array.dtype}")
    check_size(array.shape[1], array.shape[0], max_megapixels)
    if array.dtype.kind == "f" and not (array.min() >= 0 and array.max() <= 1):
        raise PhotoError("an image array of floats must lie in 0..1, without NaN")
    return array.astype(array.dtype.newbyteorder("="), copy=False)
