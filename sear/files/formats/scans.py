"""Whether a JPEG holds all of its picture. Pillow fills what is missing with grey, and says nothing."""

import io
import re

import numpy as np
import simplejpeg
from PIL import JpegImagePlugin

from sear.files import segments
from sear.files.segments import END, SCAN, Segment

_DATA_LOST = re.compile("premature end|bad (huffman|arithmetic)|instead of RST", re.IGNORECASE)
_HUFFMAN, _ARITHMETIC, _PROGRESSIVE = (0xC0, 0xC1, 0xC2), (0xC9, 0xCA), (0xC2, 0xCA)
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_FILLER = bytes(range(1, 250, 8))


def whole(data: bytes) -> tuple[bytes, np.ndarray | None]:
    """The file, with its end marker if only that is missing. Raises if part of the picture is.

    Checking decodes it, so the samples come too, unless they are CMYK or the decoder had a warning.
    """
    parts = list(segments.split(data))
    if unended := parts[-1].marker != END:
        if not _has_every_scan(parts):
            raise EOFError("premature end of the file")
        # A download that stopped is often filled up with zeros, which would pass for data.
        data = data[: len(data.rstrip(b"\0")) + 2] + bytes([0xFF, END])
        parts = list(segments.split(data))
    frame = next((part for part in parts if part.marker in _HUFFMAN + _ARITHMETIC), None)
    try:
        space = {1: "GRAY", 4: "CMYK"}.get(frame.payload[5] if frame else 3, "RGB")
        samples = simplejpeg.decode_jpeg(data, space)
    except ValueError as warning:
        if _DATA_LOST.search(str(warning)) or (unended and "before marker 0xd9" in str(warning)):
            raise
        # libjpeg tells only its first warning, and a harmless one may hide another.
        if frame and frame.marker in _HUFFMAN and _runs_out(data, parts):
            raise EOFError("premature end of a scan: part of the picture is missing") from warning
        return data, None
    return data, None if space == "CMYK" else samples


def _has_every_scan(parts: list[Segment]) -> bool:
    """Whether each coefficient of each component has been sent to its last bit."""
    frame = next(part for part in parts if part.marker in _HUFFMAN + _ARITHMETIC)
    sent = set()
    for header in (part.payload for part in parts if part.marker == SCAN):
        first, last, bits = header[-3:] if frame.marker in _PROGRESSIVE else (0, 63, 0)
        if not bits & 0x0F:
            sent |= {(component, k) for component in header[1:-3:2] for k in range(first, last + 1)}
    return len(sent) >= 64 * frame.payload[5]


def _runs_out(data: bytes, parts: list[Segment]) -> bool:
    """A decoder that has all it needs ignores what follows it, so filler shows only in a hole."""
    filled = [segments.START]
    for part in parts:
        head = part.start + 4 + len(part.payload) if part.marker == SCAN else part.end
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
