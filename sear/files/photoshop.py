"""Photoshop's resources, which JPEG and TIFF files carry for their IPTC captions."""

from dataclasses import replace

from sear.files import segments
from sear.files.photo import Extra

TIFF_TAG = 34377
_JPEG_PREFIX = b"Photoshop 3.0\0"
_THUMBNAILS = (1033, 1036)


def without_thumbnails(extras: tuple[Extra, ...]) -> tuple[Extra, ...]:
    """In a JPEG the resources may run on over several segments."""
    pieces = [x for x in extras if x.code == segments.APP13 and x.data.startswith(_JPEG_PREFIX)]
    joined = thinned(b"".join(piece.data.removeprefix(_JPEG_PREFIX) for piece in pieces))
    room = segments.ROOM - len(_JPEG_PREFIX)
    kept = [replace(x, data=thinned(x.data)) if x.code == TIFF_TAG else x for x in extras if x not in pieces]
    kept += [
        replace(pieces[0], data=_JPEG_PREFIX + joined[at : at + room]) for at in range(0, len(joined), room)
    ]
    return tuple(extra for extra in kept if extra.data)


def thinned(resources: bytes) -> bytes:
    """Each resource is a signature, a number, a name, a length and a value, padded to even lengths."""
    kept, at = [], 0
    while resources.startswith(b"8BIM", at) and at + 12 <= len(resources):
        value = at + 12 + (resources[at + 6] & ~1)
        length = int.from_bytes(resources[value - 4 : value])
        end = value + length + length % 2
        if int.from_bytes(resources[at + 4 : at + 6]) not in _THUMBNAILS:
            kept.append(resources[at:end])
        at = end
    return b"".join(kept) + resources[at:]
