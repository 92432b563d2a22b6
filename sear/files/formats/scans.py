"""Whether a JPEG holds all of its picture. Pillow fills what is missing with grey, and says nothing."""

import bisect
import io
import re

import numpy as np
import simplejpeg
from PIL import JpegImagePlugin

from sear.files import attachments, segments
from sear.files.segments import END, SCAN, Segment

_DATA_LOST = re.compile("premature end|bad (huffman|arithmetic)|instead of RST", re.IGNORECASE)
_HUFFMAN, _ARITHMETIC, _PROGRESSIVE = (0xC0, 0xC1, 0xC2), (0xC9, 0xCA), (0xC2, 0xCA)
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_FILLER = bytes(range(1, 250, 8))
_END_MARKER = bytes([0xFF, END])


def whole(data: bytes) -> tuple[bytes, np.ndarray | None]:
    """The file, with its end marker if only that is missing. Raises if part of the picture is.

    Checking decodes it, so the samples come too, unless they are CMYK or the decoder had a warning.
    """
    parts = list(segments.split(data))
    last, ended = _last_scan(parts), parts[-1].marker == END
    # What follows a picture may end as one does, and then only seems to be part of it.
    if not ended or (last and (parts[-2] is not last or segments.START in data[_head(last) : last.end])):
        if not (end := last and _end_of(last, data, parts)):
            raise EOFError("premature end of the file")
        data = data[:end] + _END_MARKER + data[end:]
        parts = list(segments.split(data))
    frame = next((part for part in parts if part.marker in _HUFFMAN + _ARITHMETIC), None)
    try:
        space = {1: "GRAY", 4: "CMYK"}.get(frame.payload[5] if frame else 3, "RGB")
        samples = simplejpeg.decode_jpeg(data, space)
    except ValueError as warning:
        if _DATA_LOST.search(str(warning)):
            raise
        # libjpeg tells only its first warning, and a harmless one may hide another.
        if frame and frame.marker in _HUFFMAN and _runs_out(data, parts):
            raise EOFError("premature end of a scan: part of the picture is missing") from warning
        return data, None
    return data, None if space == "CMYK" else samples


def _last_scan(parts: list[Segment]) -> Segment | None:
    """The one with which each coefficient of each component has been sent to its last bit."""
    frame = next((part for part in parts if part.marker in _HUFFMAN + _ARITHMETIC), None)
    if frame is None:
        return None
    sent = set()
    for scan in (part for part in parts if part.marker == SCAN):
        first, last, bits = scan.payload[-3:] if frame.marker in _PROGRESSIVE else (0, 63, 0)
        if not bits & 0x0F:
            sent |= {(component, k) for component in scan.payload[1:-3:2] for k in range(first, last + 1)}
        if len(sent) >= 64 * frame.payload[5]:
            return scan
    return None


def _end_of(scan: Segment, data: bytes, parts: list[Segment]) -> int | None:
    """Where the last scan has given the whole picture. None if it runs out, or other bytes filled the gap."""
    start = _head(scan)
    coded = data[start : min(scan.end, attachments.trailer_start(data, start))]
    coded = coded[: len(coded.rstrip(b"\0")) + 2]  # A stopped download is often filled up with zeros.
    frame = next(part for part in parts if part.marker in _HUFFMAN + _ARITHMETIC)
    # Without the quirks that libjpeg would warn of first.
    before = [part for part in parts if part.start <= scan.start and not part.is_metadata]
    head = segments.START + b"".join(data[part.start : part.end] for part in before[:-1])
    head += segments.make(
        SCAN, scan.payload if frame.marker in _PROGRESSIVE else scan.payload[:-3] + b"\0?\0"
    )

    def decoded(bits: bytes) -> bytes | None:
        """None if they are too few, and empty if they are too many."""
        try:
            space = "CMYK" if frame.payload[5] == 4 else "RGB"
            return simplejpeg.decode_jpeg(head + bits + _END_MARKER, space).tobytes()
        except ValueError as warning:
            return None if _DATA_LOST.search(str(warning)) else b""

    if (picture := decoded(coded)) is None:
        return None
    if picture:
        return start + len(coded)
    length = bisect.bisect(range(len(coded)), False, key=lambda count: decoded(coded[:count]) is not None)
    used, rest = coded[:length], coded[length:]
    if not (picture := decoded(used)) or used[-8:] in rest or used[-24:].isascii():  # a pattern, or text
        return None
    # An encoder fills its last byte with ones, so the last zero bit must be one that the picture needs.
    last_zero = ~used[-1] & (used[-1] + 1) & 0xFF
    is_padded = not last_zero or used.endswith(b"\xff\0")
    return (
        start + length if is_padded or decoded(used[:-1] + bytes([used[-1] | last_zero])) != picture else None
    )


def _head(part: Segment) -> int:
    """Where its coded data starts."""
    return part.start + 4 + len(part.payload) if part.marker == SCAN else part.end


def _runs_out(data: bytes, parts: list[Segment]) -> bool:
    """A decoder that has all it needs ignores what follows it, so filler shows only in a hole."""
    filled = [segments.START]
    for part in parts:
        head = _head(part)
        coded = data[head : part.end].rstrip(b"\xff")
        filled.append(data[part.start : head])
        if part.marker == SCAN:
            restarts = [marker[1] & 7 for marker in _RESTART.findall(coded)]
            if any(number != index % 8 for index, number in enumerate(restarts)):
                return True
            coded += bytes([0xFF, 0xD0 + len(restarts) % 8])
            filled += [re.sub(rb"\xff+[\xd0-\xd7]", lambda found: _FILLER + found[0], coded), _FILLER]
    return _decoded(data) != _decoded(b"".join(filled))


def _decoded(data: bytes) -> bytes:
    return JpegImagePlugin.JpegImageFile(io.BytesIO(data)).tobytes()
