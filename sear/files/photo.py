"""A photo in memory: as its file stores it (`Picture`), and as the engine takes it (`Photo`)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sear.files.strokes import Strokes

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
class GainMap:
    """The second JPEG of an HDR photo. `version` is the main picture's ISO 21496-1 segment, if any."""

    jpeg: bytes = field(repr=False)
    version: bytes | None = None


@dataclass(frozen=True)
class Video:
    """The end of a motion photo: what the maker puts first, then the `clip`, which began at offset `at`."""

    lead: bytes = field(repr=False)
    clip: bytes = field(repr=False)
    at: int


@dataclass(frozen=True)
class Metadata:
    """What goes along with the pixels.

    exif: a TIFF structure, without JPEG's prefix.
    cicp: H.273 primaries and transfer, unless sRGB's.
    narrow: black and white lie at 16 and 235 of 255, as in video.
    """

    icc: bytes | None = field(default=None, repr=False)
    exif: bytes | None = field(default=None, repr=False)
    xmp: bytes | None = field(default=None, repr=False)
    dpi: tuple[float, float] | None = None
    cicp: tuple[int, int] | None = None
    extras: tuple[Extra, ...] = ()
    narrow: bool = False
    gain_map: GainMap | None = None
    video: Video | None = None


@dataclass(frozen=True)
class Picture:
    """What a decoder returns and an encoder takes.

    samples: H x W x C, uint8 or uint16 over the type's whole range; grey or RGB, then any straight alpha.
    orientation: the EXIF turn (1 to 8) that makes `samples` upright.
    bits: the precision in the file, which is 10 or 12 in some HEIC and AVIF files.
    notes: what the file holds and this picture does not.
    quality: on the format's own scale. From a decoder, None is unknown; for an encoder, it is lossless.
    chroma: the subsampling of `samples` in the file: 444, 422, 440 or 420.
    others: H x W x N, the channels of a TIFF that are neither colour nor alpha, such as infrared.
    turned: the EXIF turn that the decoder has made already.
    """

    samples: np.ndarray = field(repr=False)
    metadata: Metadata = Metadata()
    orientation: int = 1
    bits: int = 8
    lossy: bool = False
    notes: tuple[str, ...] = ()
    quality: int | None = None
    chroma: str = "444"
    others: np.ndarray | None = field(default=None, repr=False)
    turned: int = 1


@dataclass(frozen=True)
class Photo:
    """A file that has been read.

    pixels: upright; H x W (grey) or H x W x 3 (RGB); uint8 or uint16. Colour under fully
        transparent pixels is filled in from visible neighbours.
    alpha: H x W, of the same type, or None.
    format: by content: jpeg, png, tiff, webp, avif, heic, jxl, bmp, gif or raw.
    data: the file's bytes, if there was a file.
    turn: the EXIF turn that made the pixels upright. Positions in the metadata are those before it.
    strokes: what the user has painted in the review, to correct where a degradation lies.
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
    turn: int = 1
    quality: int | None = None
    chroma: str = "444"
    others: np.ndarray | None = field(default=None, repr=False)
    strokes: Strokes = field(default=(), repr=False)
