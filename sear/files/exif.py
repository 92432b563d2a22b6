"""Keeping EXIF true of a picture that has been turned upright, enlarged or restored."""

import io
import struct

from sear.files import directory, segments
from sear.files.directory import EXIF, INTEROP, LONG, RATIONAL, SHORT, Directory, Entry
from sear.files.geometry import Move

PREFIX = b"Exif\0\0"
_ORIENTATION, _UNIT, _COLOUR_SPACE, _WIDTH, _HEIGHT = 0x112, 0x128, 0xA001, 0xA002, 0xA003
_RESOLUTION, _SUBJECT = (0x11A, 0x11B), {0x9214, 0xA214}
_THUMBNAIL = ((0x201, 0x111), (0x202, 0x117))  # its offset and its length, as a JPEG and as a strip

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


def resolution(block: bytes | None) -> tuple[float, float] | None:
    """Dots per inch, unless they are the 72 that cameras write for want of any."""
    root = parse(block)
    entries = [root.entries.get(tag) for tag in _RESOLUTION] if root else []
    pairs = [entry.value for entry in entries if entry and entry.type == RATIONAL and len(entry.value) == 8]
    per_inch = root and {2: 1, 3: 2.54}.get(root.number(_UNIT) or 2)
    if not root or not per_inch or len(pairs) < 2:
        return None
    across, down = (
        per_inch * a / max(b, 1) for a, b in struct.iter_unpack(root.order + "II", b"".join(pairs))
    )
    return None if across == down == 72 else (across, down)


def marks_adobe_rgb(block: bytes | None) -> bool:
    """Cameras embed no profile for it: they name the option file R03, or use a colour space of 2."""
    root = parse(block)
    camera = root.children.get(EXIF) if root else None
    if camera is None:
        return False
    index = camera.children.get(INTEROP, Directory("<")).entries.get(1)
    space = camera.number(_COLOUR_SPACE)
    return space == 2 or (space != 1 and index is not None and index.value.startswith(b"R03"))


def essentials(turn: int, dpi: tuple[float, ...] | None = None) -> bytes | None:
    """A block with only the way up and the resolution, if there is anything to say."""
    entries = {_ORIENTATION: Entry(SHORT, struct.pack("<H", turn))} if turn > 1 else {}
    if dpi:
        entries[_UNIT] = Entry(SHORT, b"\2\0")
        for tag, dots in zip(_RESOLUTION, dpi, strict=True):
            entries[tag] = Entry(RATIONAL, struct.pack("<II", round(dots * 100), 100))
    return _serialise(Directory("<", entries)) if entries else None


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


def refreshed(block: bytes, move: Move) -> bytes | None:
    """The block for the moved picture, without the thumbnails of the unrestored one.

    It is edited in place, because maker notes hold offsets from its start.
    """
    root = parse(block)
    if root is None:
        return None
    edited, (width, height) = bytearray(block), move.after
    camera = root.children.get(EXIF, Directory(root.order))
    for part, values in (
        (root, {_ORIENTATION: 1, 256: width, 257: height}),
        (camera, {_WIDTH: width, _HEIGHT: height}),
    ):
        for tag, value in values.items():
            if part.number(tag) is not None and len(part.entries[tag].value) <= 4:
                kind, code = (SHORT, "HIH2x") if value < 2**16 else (LONG, "HII")
                struct.pack_into(root.order + code, edited, part.entries[tag].at - 6, kind, 1, value)
    for tag in _SUBJECT & camera.entries.keys() if move.moves else ():
        _move_subject(edited, root.order, camera.entries[tag], move)
    if root.next:
        edited[root.next_at : root.next_at + 4] = bytes(4)
    thumbnails = [*segments.pictures(block), _thumbnail(block, root.next)]  # Maker notes hold previews too.
    for start, end in thumbnails:
        edited[start:end] = bytes(end - start)
    start, end = thumbnails[-1]
    return bytes(edited[:start] if end == len(block) else edited)


def _move_subject(edited: bytearray, order: str, entry: Entry, move: Move) -> None:
    """A centre in pixels, then nothing, a diameter, or a width and a height."""
    count = len(entry.value) // 2
    if entry.type == SHORT and 2 <= count <= 4:
        x, y, *size = struct.unpack(f"{order}{count}H", entry.value)
        left, top, _, _ = move.box(x / move.stored[0], y / move.stored[1], 0, 0)
        size = [side * move.scale for side in size[:: -1 if move.turn > 4 else 1]]
        values = (min(max(round(v), 0), 65535) for v in (left * move.after[0], top * move.after[1], *size))
        struct.pack_into(f"{order}{count}H", edited, entry.at, *values)


def _thumbnail(block: bytes, offset: int) -> tuple[int, int]:
    """Where that of the second directory lies: a JPEG, or one strip of pixels."""
    try:
        second = directory.read(io.BytesIO(block), offset)
    except ValueError:
        return 0, 0
    start, length = (second.number(jpeg) or second.number(strip) or 0 for jpeg, strip in _THUMBNAIL)
    is_there = block.startswith(segments.START, start) or (
        second.number(259) == 1 and offset < start < len(block)
    )
    return (start, min(start + length, len(block))) if is_there else (0, 0)


def _serialise(root: Directory) -> bytes:
    file = io.BytesIO()
    directory.attach(file, root)
    return file.getvalue()
