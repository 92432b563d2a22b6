"""The boxes that AVIF, HEIC and JPEG XL files are made of (ISO 14496-12)."""

import struct
from collections.abc import Iterator


def split(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and body of each box at this level."""
    at = 0
    while at + 8 <= len(data):
        name, (skip, size) = data[at + 4 : at + 8], _extent(data, at)
        if name == b"mdat" and at + size > len(data):  # libheif would just do without the missing items.
            raise EOFError("it ends too soon")
        yield name, data[at + skip : at + size]
        at += max(size, skip)


def make(name: bytes, body: bytes) -> bytes:
    return (len(body) + 8).to_bytes(4) + name + body


def still_end(data: bytes) -> int:
    """Where the picture's boxes end, and a motion photo's video or a maker's trailer begins."""
    at = 0
    while at + 8 <= len(data) and data[at + 4 : at + 8] not in (b"mpvd", b"sefd", b"ftyp" if at else None):
        at += max(_extent(data, at)[1], 8)
    return min(at, len(data))


def properties(described: dict[bytes, bytes]) -> list[tuple[bytes, bytes]]:
    return list(split(dict(split(described[b"iprp"]))[b"ipco"]))


def meta(data: bytes) -> dict[bytes, bytes]:
    """The boxes that describe a file's pictures."""
    return dict(split(dict(split(data))[b"meta"][4:]))


def _extent(data: bytes, at: int) -> tuple[int, int]:
    """The lengths of a box's header, and of the whole box."""
    (size,) = struct.unpack_from(">I", data, at)
    return (16, int.from_bytes(data[at + 8 : at + 16])) if size == 1 else (8, size or len(data) - at)
