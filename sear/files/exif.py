"""Keeping EXIF and XMP true of a picture that has been turned upright, enlarged or restored."""

import io
import re
import struct

from sear.files import directory
from sear.files.directory import EXIF, LONG, SHORT, Directory, Entry

PREFIX = b"Exif\0\0"
_ORIENTATION, _THUMBNAIL, _THUMBNAIL_LENGTH, _WIDTH, _HEIGHT = 0x112, 0x201, 0x202, 0xA002, 0xA003

# The tags of a first directory that describe the photo, and not how its pixels are stored: document and
# camera names, dates, authorship, colorimetry, rating, and the title and keywords that Windows writes.
_DESCRIPTIVE = {269, 270, 271, 272, 285, 301, 305, 306, 315, 316, 318, 319, 18246, 18249, 33432, 36867}
_DESCRIPTIVE.update(range(40091, 40096))


def bare(block: bytes | None) -> bytes | None:
    """A block without the prefixes that containers put before its TIFF header."""
    while block and block.startswith(PREFIX):
        block = block.removeprefix(PREFIX)
    return block or None


def parse(block: bytes | None) -> Directory | None:
    """None if there is no block, or it is too damaged to read."""
    try:
        return directory.read(io.BytesIO(block or b""))
    except ValueError:
        return None


def orientation(block: bytes | None) -> int:
    root = parse(block)
    turn = root and root.number(_ORIENTATION)
    return turn if turn and turn <= 8 else 1


def only_orientation(turn: int) -> bytes:
    return _serialise(Directory("<", {_ORIENTATION: Entry(SHORT, struct.pack("<H", turn))}))


def descriptive(root: Directory) -> bytes | None:
    """An EXIF block from what the first directory of a TIFF file, or of another block, says of the photo."""
    entries = {tag: entry for tag, entry in root.entries.items() if tag in _DESCRIPTIVE}
    return _serialise(Directory(root.order, entries, root.children)) if entries or root.children else None


def without_bulk(block: bytes) -> bytes | None:
    """The block without its largest values, such as maker notes."""
    root = parse(block)
    if root is None:
        return None
    for part in (root, *root.children.values()):
        part.entries = {tag: entry for tag, entry in part.entries.items() if len(entry.value) <= 4096}
    return descriptive(root)


def refreshed(block: bytes, width: int, height: int) -> bytes | None:
    """The block for an upright picture of this size, without the thumbnail of the unrestored one.

    It is edited in place, because maker notes hold offsets from its start.
    """
    root = parse(block)
    if root is None:
        return None
    edited = bytearray(block)
    camera = root.children.get(EXIF, Directory(root.order))
    for part, values in (
        (root, {_ORIENTATION: 1, 256: width, 257: height}),
        (camera, {_WIDTH: width, _HEIGHT: height}),
    ):
        for tag, value in values.items():
            if part.number(tag) is not None and len(part.entries[tag].value) <= 4:
                kind, code = (SHORT, "HIH2x") if value < 2**16 else (LONG, "HII")
                struct.pack_into(root.order + code, edited, part.entries[tag].at - 6, kind, 1, value)
    if root.next:
        edited[root.next_at : root.next_at + 4] = bytes(4)
        start, end = _thumbnail(block, root.next)
        edited[start:end] = bytes(end - start) if end < len(block) else b""
    return bytes(edited)


def _thumbnail(block: bytes, offset: int) -> tuple[int, int]:
    try:
        second = directory.read(io.BytesIO(block), offset)
    except ValueError:
        return 0, 0
    start, length = second.number(_THUMBNAIL) or 0, second.number(_THUMBNAIL_LENGTH) or 0
    return (start, min(start + length, len(block))) if block.startswith(b"\xff\xd8", start) else (0, 0)


def _serialise(root: Directory) -> bytes:
    file = io.BytesIO()
    directory.attach(file, root)
    return file.getvalue()


def upright_xmp(xmp: bytes | None) -> bytes | None:
    return xmp and re.sub(rb"""(tiff:Orientation\s*(?:=\s*["']|>)\s*)[2-8]""", rb"\g<1>1", xmp)
