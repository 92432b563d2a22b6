"""The boxes that AVIF and HEIC files are made of (ISO 14496-12)."""

import struct
from collections.abc import Iterator


def split(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and body of each box at this level."""
    at = 0
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        skip = 16 if size == 1 else 8
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data) - at
        if name == b"mdat" and at + size > len(data):  # libheif would just do without the missing items.
            raise EOFError("it ends too soon")
        yield name, data[at + skip : at + size]
        at += max(size, skip)


def make(name: bytes, body: bytes) -> bytes:
    return (len(body) + 8).to_bytes(4) + name + body
