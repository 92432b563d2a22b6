"""WebP, lossy or lossless. Alpha is always exact.

It is read without Pillow, whose plugin enforces Pillow's own pixel limit.
"""

import struct
from typing import IO

import imagecodecs

from sear.files import colour, exif
from sear.files.formats import pillow, refusals
from sear.files.photo import Metadata, Picture, SizeCheck


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    head = file.read(30)
    check(*_size(head))
    data = head + file.read()
    chunks = _chunks(data)
    if sum(name == b"ANMF" for name, _ in chunks) > 1:
        raise refusals.animation()
    blocks = dict(chunks)
    metadata = Metadata(blocks.get(b"ICCP"), exif.bare(blocks.get(b"EXIF")), blocks.get(b"XMP "))
    lossy = b"VP8 " in blocks
    # The lossy decoder's rounding puts the channels of a grey picture up to one level apart.
    samples = colour.grey_if_neutral(imagecodecs.webp_decode(data, index=0), metadata.icc, slack=int(lossy))
    return Picture(
        samples, metadata, exif.orientation(metadata.exif), lossy=lossy, chroma="420" if lossy else "444"
    )


def encode(picture: Picture) -> bytes:
    return pillow.save(
        pillow.to_image(picture.samples),
        "WEBP",
        lossless=picture.quality is None,
        quality=picture.quality or 50,  # Without loss, this is the effort.
        exact=True,
        icc_profile=picture.metadata.icc,
        exif=picture.metadata.exif,
        xmp=picture.metadata.xmp,
    )


def _size(head: bytes) -> tuple[int, int]:
    """From the first chunk, which is an extended, a lossless or a lossy header."""
    if head[12:16] == b"VP8X":
        return int.from_bytes(head[24:27], "little") + 1, int.from_bytes(head[27:30], "little") + 1
    if head[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", head, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", head, 26)
    return width & 0x3FFF, height & 0x3FFF


def _chunks(data: bytes) -> list[tuple[bytes, bytes]]:
    chunks, at, end = [], 12, 8 + int.from_bytes(data[4:8], "little")
    if end > len(data):
        raise EOFError("it ends too soon")
    while at + 8 <= end:
        name, size = struct.unpack_from("<4sI", data, at)
        chunks.append((name, data[at + 8 : at + 8 + size]))
        at += 8 + size + size % 2
    return chunks
