"""What phones put after the picture: the gain map of an HDR photo, and the video of a motion photo."""

import re
import struct

import cv2
import numpy as np

from sear.files import colour, segments
from sear.files.photo import GainMap, Metadata, Video
from sear.files.xmp import Item

ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"
_GAIN_MAP = re.compile(rb"hdr-gain-map|hdrgainmap|" + ISO_GAIN_MAP, re.IGNORECASE)
_MOVIE = re.compile(rb"(?s)\0\0\0.ftyp(?!hei|mif|avif)")
_MEAN_SHIFT, _LOCAL_SHIFT = 0.01, 0.05  # of white: the change of tone under which a gain map stays valid


def find_video(data: bytes, after: int) -> Video | None:
    """The video that lies beyond `after`, where the picture ends."""
    found = _MOVIE.search(data, after)
    if not found:
        return None
    at = found.start()
    if data.startswith(b"mpvd", after + 4) or data.startswith(b"sefd", after + 4):
        start = after
    else:
        start = max(after, min(at, _samsung_trailer(data)))
    return Video(data[start:at], data[at:], at)


def trailer_start(data: bytes, after: int) -> int:
    """Where a video, another JPEG or Samsung's data starts beyond `after`; or else the end of the file."""
    video = _MOVIE.search(data, after)
    starts = (video.start() if video else -1, data.find(segments.START, after), _samsung_trailer(data))
    return min((start for start in starts if start >= after), default=len(data))


def _samsung_trailer(data: bytes) -> int:
    """Where it starts. It ends with an index, whose rows count backwards from the index."""
    index = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    rows = data[index + 12 : -8]
    if not data.endswith(b"SEFT") or not data.startswith(b"SEFH", index) or len(rows) % 12:
        return len(data)
    return index - max((back for (back,) in struct.iter_unpack("<4xI4x", rows)), default=0)


def with_video(still: bytes, video: Video | None) -> bytes:
    """Offsets count from the end of the file, except one of Samsung's, which is put right."""
    if video is None:
        return still
    old, new = (b"mpv2" + at.to_bytes(4) for at in (video.at, len(still) + len(video.lead)))
    return still + video.lead.replace(old, new) + video.clip.replace(old, new)


def find_gain_map(trailer: bytes, version: bytes | None) -> tuple[GainMap | None, int]:
    """The gain map among the pictures that follow a JPEG, and the number of the others."""
    pictures = [trailer[start:end] for start, end in segments.pictures(trailer)]
    for picture in pictures:
        if any(part.is_metadata and _GAIN_MAP.search(part.payload) for part in segments.split(picture)):
            return GainMap(picture, version), len(pictures) - 1
    return None, len(pictures)


def keeps_tone(before: np.ndarray, after: np.ndarray) -> bool:
    """A gain map multiplies the pixels, so it outlives a change of detail or size, but none of tone."""
    cells = (max(1, min(32, before.shape[1] // 16)), max(1, min(32, before.shape[0] // 16)))
    old, new = (cv2.resize(side, cells, interpolation=cv2.INTER_AREA) for side in (before, after))
    shift = np.abs(old.astype(np.float32) - new) / colour.white(before.dtype)
    return bool(shift.mean() <= _MEAN_SHIFT and shift.max() <= _LOCAL_SHIFT)


def items(metadata: Metadata, mime: str) -> list[Item]:
    """The parts of the file, in their order, as its XMP lists them."""
    gain_map, video = metadata.gain_map, metadata.video
    gap = len(video.lead) if video else 0
    listed = [Item("Primary", mime, padding=0 if gain_map else gap)]
    if gain_map:
        listed.append(Item("GainMap", "image/jpeg", len(gain_map.jpeg), gap))
    if video:
        kind = "video/quicktime" if video.clip.startswith(b"qt", 8) else "video/mp4"
        listed.append(Item("MotionPhoto", kind, len(video.clip)))
    return listed
