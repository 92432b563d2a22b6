"""A photo in memory: as its file stores it (`Picture`), and as the engine takes it (`Photo`)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

# A decoder calls this with the upright width and height before it decodes. It raises if they are too large.
SizeCheck = Callable[[int, int], None]


@dataclass(frozen=True)
class Extra:
    """A block that only its own format can hold, carried verbatim: a JPEG segment, PNG chunk or TIFF tag."""

    label: str
    code: int
    data: bytes = field(repr=False)
    private: bool = True  # `strip_metadata` removes it
    implied: bool = False  # it says what viewers assume anyway, so its loss needs no note


@dataclass(frozen=True)
class Metadata:
    """exif: a TIFF structure, without JPEG's prefix. cicp: H.273 primaries and transfer, unless sRGB's."""

    icc: bytes | None = field(default=None, repr=False)
    exif: bytes | None = field(default=None, repr=False)
    xmp: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None
    cicp: tuple[int, int] | None = None
    extras: tuple[Extra, ...] = ()


@dataclass(frozen=True)
class Picture:
    """What a decoder returns and an encoder takes.

    samples: H x W x C, uint8 or uint16 over the type's whole range; grey or RGB, then any straight alpha.
    orientation: the EXIF turn (1 to 8) that makes `samples` upright.
    bits: the precision in the file, which is 10 or 12 in some HEIC and AVIF files.
    notes: what the file holds and this picture does not.
    """

    samples: np.ndarray = field(repr=False)
    metadata: Metadata = Metadata()
    orientation: int = 1
    bits: int = 8
    lossy: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Photo:
    """A file that has been read.

    pixels: upright; H x W (grey) or H x W x 3 (RGB); uint8 or uint16. Colour under fully
        transparent pixels is filled in from visible neighbours.
    alpha: H x W, of the same type, or None.
    format: by content: jpeg, png, tiff, webp, avif, heic, bmp or gif.
    data: the file's bytes.
    The other fields are those of `Picture`.
    """

    path: Path
    format: str
    pixels: np.ndarray = field(repr=False)
    alpha: np.ndarray | None = field(repr=False)
    metadata: Metadata
    bits: int
    lossy: bool
    notes: tuple[str, ...]
    data: bytes = field(default=b"", repr=False)
