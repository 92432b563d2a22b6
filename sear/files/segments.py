"""The segments that a JPEG is made of (ITU T.81, annex B)."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

START = b"\xff\xd8"
APP0, APP1, APP2, APP13, APP14, COMMENT, SCAN, END = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE, 0xDA, 0xD9
ROOM = 65533  # bytes in one segment
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


class Segment(NamedTuple):
    """A scan's `end` lies after its coded data, which is not part of `payload`."""

    marker: int
    start: int
    end: int
    payload: bytes

    @property
    def is_metadata(self) -> bool:
        return self.marker & 0xF0 == APP0 or self.marker == COMMENT

    def is_a(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.payload.startswith(prefix)


def split(data: bytes, at: int = 0) -> Iterator[Segment]:
    """The segments of the picture that starts at `at`."""
    end = at + 2
    while found := _MARKER.search(data, end):
        start, marker = found.start(), found[0][1]
        end = start + 2 + (0 if marker == END else int.from_bytes(data[start + 2 : start + 4]))
        payload = data[start + 4 : end]
        if marker == SCAN:
            following = _MARKER.search(data, end)
            end = following.start() if following else len(data)
        yield Segment(marker, start, end, payload)
        if marker == END:
            return


def pictures(data: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each whole JPEG that lies among other data."""
    end = 0
    for found in re.finditer(rb"(?s).\xd8\xff[\xc0-\xc4\xdb\xdd\xe0-\xfe]", data):  # Minolta spoils byte 0.
        if found.start() < end:
            continue
        at, scanned = found.start() + 2, False
        for segment in split(data, found.start()):
            if data[at : segment.start].strip(b"\xff"):
                break
            at, scanned = segment.end, scanned or segment.marker == SCAN
            if scanned and segment.marker == END:
                yield found.start(), (end := at)


def make(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload
