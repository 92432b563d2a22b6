"""PNG. libpng does the pixels, since Pillow cuts 16-bit colour to 8 bits; the metadata is handled here."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import imagecodecs
import numpy as np

from sear.files import colour, exif, photoshop
from sear.files.formats import refusals
from sear.files.photo import Extra, Metadata, Picture, SizeCheck

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_END = 33
_PALETTE = 3
_INCH = 0.0254
_XMP = b"XML:com.adobe.xmp"
_MAX_INFLATED = 64 << 20
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_DISPLAY_CHUNKS = {
    b"gAMA": "gamma",
    b"cHRM": "chromaticities",
    b"sRGB": "rendering intent",
    b"mDCV": "HDR levels",
    b"cLLI": "HDR levels",
    b"pHYs": "pixel aspect ratio",
}
_SRGB_VALUES = {b"gAMA": [45455], b"cHRM": [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000]}


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    head = file.read(_HEADER_END)
    name, width, height, _, colour_type = struct.unpack_from(">4sIIBB", head, 12)
    if name != b"IHDR":
        raise ValueError("it does not start with a header chunk")
    check(width, height)
    chunks = list(_chunks(head + file.read()))
    if any(name == b"acTL" and int.from_bytes(body[:4]) > 1 for name, body in chunks):
        raise refusals.animation()
    plain = _SIGNATURE + b"".join(_chunk(name, body) for name, body in chunks if name in _PIXEL_CHUNKS)
    samples = np.atleast_3d(imagecodecs.png_decode(plain))
    metadata = _metadata(chunks)
    if colour_type == _PALETTE:
        samples = colour.grey_if_neutral(samples, metadata.icc)
    return Picture(samples, metadata, exif.orientation(metadata.exif), 8 * samples.itemsize)


def encode(picture: Picture) -> bytes:
    metadata = picture.metadata
    chunks = [(extra.code.to_bytes(4), extra.data) for extra in metadata.extras]
    if metadata.cicp:
        chunks.append((b"cICP", bytes([*metadata.cicp, 0, not metadata.narrow])))
    if metadata.icc:
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(dots / _INCH) for dots in metadata.dpi), 1)))
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append((b"iTXt", _XMP + bytes(5) + metadata.xmp))
    samples = colour.packed(picture.samples)
    # The buffer that imagecodecs guesses is too small for noise in a sliver.
    room = samples.nbytes * 9 // 8 + 2 * len(samples) + 1024
    data = bytes(imagecodecs.png_encode(samples, level=4, out=room))
    return data[:_HEADER_END] + b"".join(_chunk(*chunk) for chunk in chunks) + data[_HEADER_END:]


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    end, name = len(_SIGNATURE), b""
    while name != b"IEND":
        start, end = end + 4, end + 12 + int.from_bytes(data[end : end + 4])
        if end > len(data):
            raise EOFError("it ends too soon")
        name, body = data[start : start + 4], data[start + 4 : end - 4]
        if zlib.crc32(body, zlib.crc32(name)) == int.from_bytes(data[end - 4 : end]):
            yield name, body
        elif name in _PIXEL_CHUNKS:
            raise ValueError(f"its {name.decode()} chunk has a wrong checksum")


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(body, zlib.crc32(name)).to_bytes(4)


def _metadata(chunks: list[tuple[bytes, bytes]]) -> Metadata:
    fields: dict[str, Any] = {}
    extras = []
    for name, body in chunks:
        code, keyword = int.from_bytes(name), body[:80].partition(b"\0")[0]
        with contextlib.suppress(ValueError, IndexError, zlib.error, struct.error):  # As viewers do.
            if name == b"iCCP":
                fields["icc"] = _inflate(body[len(keyword) + 2 :])
            elif name == b"eXIf":
                fields["exif"] = exif.bare(body)
            elif name == b"cICP":
                fields["narrow"] = not body[3]
                fields["cicp"] = colour.unusual_cicp(body[0], body[1]) if body[3] else (body[0], body[1])
            elif name == b"pHYs" and body[8]:
                fields["dpi"] = tuple(dots * _INCH for dots in struct.unpack_from(">II", body))
            elif name in _TEXT_CHUNKS and keyword == _XMP:
                fields["xmp"] = _text(name, body)
            elif name in _TEXT_CHUNKS and keyword in (b"Raw profile type exif", b"Raw profile type APP1"):
                fields.setdefault("exif", exif.bare(_raw_profile(_text(name, body))))
            elif name in _TEXT_CHUNKS and keyword == b"Raw profile type xmp":
                fields.setdefault("xmp", _raw_profile(_text(name, body)))
            elif name in _TEXT_CHUNKS and keyword == b"Raw profile type 8bim":
                kept = photoshop.thinned(_raw_profile(_text(name, body)))
                text = b"\0\n8bim\n%8d\n%b\n" % (len(kept), kept.hex("\n", -36).encode())
                extras.append(Extra("text", int.from_bytes(b"tEXt"), keyword + text))
            elif name in (*_TEXT_CHUNKS, b"tIME"):
                extras.append(Extra("text", code, body, implied=name == b"tIME"))
            elif name in _DISPLAY_CHUNKS:
                extras.append(Extra(_DISPLAY_CHUNKS[name], code, body, False, _is_assumed(name, body)))
    return Metadata(**fields, extras=tuple(extras))


def _is_assumed(name: bytes, body: bytes) -> bool:
    if name in _SRGB_VALUES:
        return np.allclose(np.frombuffer(body, ">u4"), _SRGB_VALUES[name], atol=100)
    return name == b"sRGB" or (name == b"pHYs" and body[:4] == body[4:8])


def _text(name: bytes, body: bytes) -> bytes:
    rest = body.partition(b"\0")[2]
    if name == b"iTXt":
        text = rest[2:].split(b"\0", 2)[2]
        return _inflate(text) if rest[0] else text
    return _inflate(rest[1:]) if name == b"zTXt" else rest


def _raw_profile(text: bytes) -> bytes:
    """The way ImageMagick, GIMP and darktable store a block: its name, its length, then hexadecimal."""
    return bytes.fromhex(b"".join(text.split()[2:]).decode())


def _inflate(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, _MAX_INFLATED)
    if not inflater.eof:
        raise ValueError("a compressed chunk is cut short or too large")
    return inflated
