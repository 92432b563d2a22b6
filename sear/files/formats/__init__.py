"""The formats: how each is recognised, and what it can hold. Each has a module with `decode` and `encode`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from sear.files.formats import avif, bmp, gif, heic, jpeg, png, tiff, webp
from sear.files.photo import Picture, SizeCheck

HEAD = 64  # bytes that `recognise` needs


@dataclass(frozen=True)
class Format:
    """holds: the fields of `Metadata` that it has room for. max_block: the room for EXIF, and for XMP."""

    label: str
    suffixes: tuple[str, ...]
    decode: Callable[[IO[bytes], SizeCheck], Picture]
    encode: Callable[[Picture], bytes]
    holds: tuple[str, ...] = ("icc", "exif", "xmp", "dpi")
    deep: bool = True
    alpha: bool = True
    max_side: int = 1_000_000
    max_block: int = 2**31


_MODERN = ("icc", "exif", "xmp", "cicp")
FORMATS = {
    "jpeg": Format(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
        jpeg.decode,
        jpeg.encode,
        deep=False,
        alpha=False,
        max_side=65500,
        max_block=65504,
    ),
    "png": Format("PNG", (".png",), png.decode, png.encode, (*_MODERN, "dpi")),
    "tiff": Format("TIFF", (".tif", ".tiff"), tiff.decode, tiff.encode, max_side=2**31),
    "webp": Format("WebP", (".webp",), webp.decode, webp.encode, _MODERN[:3], deep=False, max_side=16383),
    "avif": Format("AVIF", (".avif",), avif.decode, avif.encode, _MODERN, max_side=32768),
    "heic": Format("HEIC", (".heic", ".heif", ".hif"), heic.decode, heic.encode, _MODERN, max_side=65535),
    "bmp": Format("BMP", (".bmp",), bmp.decode, bmp.encode, ("icc", "dpi"), deep=False),
    "gif": Format("GIF", (".gif",), gif.decode, gif.encode, (), deep=False, max_side=65535),
}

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
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "gif": rb"GIF8[79]a",
}


def recognise(head: bytes) -> str | None:
    """A key of `FORMATS`, "raw" or None, from the first bytes of a file."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)
