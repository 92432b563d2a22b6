"""The formats: how each is recognised, and what it can hold. Each has a module with `decode` and `encode`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

from sear.files import exif, segments
from sear.files.formats import avif, bmp, gif, heic, jpeg, jxl, png, raw, tiff, webp
from sear.files.photo import Picture, SizeCheck

HEAD = 64  # bytes that `recognise` needs


class Qualities(NamedTuple):
    """Points on a lossy encoder's own scale.

    floor: the coarsest that is chosen unasked. Phones write HEIC a little above it.
    usual, high: for a photo that was lossy or lossless in another format.
    lossless: it has such a mode, which those photos get instead.
    """

    floor: int
    usual: int
    high: int
    lossless: bool = False


@dataclass(frozen=True)
class Format:
    """holds: the fields of `Metadata` that it has room for. max_exif, max_xmp: that room, in bytes."""

    label: str
    suffixes: tuple[str, ...]
    decode: Callable[[IO[bytes], SizeCheck], Picture]
    encode: Callable[[Picture], bytes]
    holds: tuple[str, ...] = ("icc", "exif", "xmp", "dpi")
    qualities: Qualities | None = None
    deep: bool = True
    alpha: bool = True
    max_side: int = 1_000_000
    max_exif: int = 2**31
    max_xmp: int = 2**31


_BASIC = ("icc", "exif", "xmp")
_HEIF = (*_BASIC, "cicp", "video")
FORMATS = {
    "jpeg": Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
        jpeg.decode,
        jpeg.encode,
        (*_BASIC, "dpi", "gain_map", "video"),
        Qualities(80, 90, 95),
        deep=False,
        alpha=False,
        max_side=65500,
        max_exif=segments.ROOM - len(exif.PREFIX),
        max_xmp=segments.ROOM - len(jpeg.XMP_PREFIX),
    ),
    "png": Format("PNG", (".png",), png.decode, png.encode, (*_BASIC, "cicp", "dpi")),
    "tiff": Format("TIFF", (".tif", ".tiff"), tiff.decode, tiff.encode, max_side=2**31),
    "webp": Format(
        "WebP",
        (".webp",),
        webp.decode,
        webp.encode,
        _BASIC,
        Qualities(76, 90, 96, True),
        deep=False,
        max_side=16383,
    ),
    "avif": Format(
        "AVIF", (".avif",), avif.decode, avif.encode, _HEIF, Qualities(54, 76, 92), max_side=32768
    ),
    "heic": Format(
        "HEIC",
        (".heic", ".heif", ".hif"),
        heic.decode,
        heic.encode,
        _HEIF,
        Qualities(36, 56, 80),
        max_side=65535,
    ),
    "jxl": Format(
        "JPEG XL", (".jxl",), jxl.decode, jxl.encode, (*_BASIC, "cicp"), Qualities(76, 90, 96, True)
    ),
    "bmp": Format("BMP", (".bmp",), bmp.decode, bmp.encode, ("icc", "dpi"), deep=False),
    "gif": Format("GIF", (".gif",), gif.decode, gif.encode, (), deep=False, max_side=65535),
}
# Every format that is read. RAW is the one that is not written.
READERS = FORMATS | {"raw": replace(FORMATS["tiff"], label="camera RAW", decode=raw.decode)}

# Many RAW files are TIFFs whose first picture is a small preview, so here the name counts too.
RAW_SUFFIXES = frozenset(
    [
        ".3fr",
        ".arw",
        ".cr2",
        ".cr3",
        ".crw",
        ".dcr",
        ".dng",
        ".erf",
        ".iiq",
        ".kdc",
        ".mef",
        ".mos",
        ".mrw",
        ".nef",
        ".nrw",
        ".orf",
        ".pef",
        ".raf",
        ".rw2",
        ".rwl",
        ".sr2",
        ".srf",
        ".srw",
        ".x3f",
    ]
)
PHOTO_SUFFIXES = RAW_SUFFIXES.union(*(format.suffixes for format in FORMATS.values()))

_SIGNATURES = {
    "raw": rb"II\*\0....CR\x02|II(R[OS]|U\0)\x08\0|IIU\0\x18\0|MMOR\0\0"
    rb"|FUJIFILMCCD|FOVb|\0MRM|II....HEAPCCDR|....ftypcrx ",
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n\x1a\n",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftyp(avi[fs]|m[is]f1(....){1,8}avi[fs])",
    "heic": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "gif": rb"GIF8[79]a",
}


def recognise(head: bytes) -> str | None:
    """A key of `READERS` or None, from the first bytes of a file."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)
