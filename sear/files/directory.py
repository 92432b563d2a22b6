"""TIFF directories, the structure of both EXIF blocks and TIFF files.

Values stay as bytes. Pillow decodes and re-encodes them, which turns non-ASCII names into question marks
and moves maker notes away from the offsets that they contain.
"""

import io
import struct
from dataclasses import dataclass, field
from typing import IO

SHORT, LONG, RATIONAL = 3, 4, 5
EXIF, GPS, INTEROP = 0x8769, 0x8825, 0xA005
_CHILDREN = {None: (EXIF, GPS), EXIF: (INTEROP,)}
_SIZES = {
    1: 1,
    2: 1,
    3: 2,
    4: 4,
    5: 8,
    6: 1,
    7: 1,
    8: 2,
    9: 4,
    10: 8,
    11: 4,
    12: 8,
    13: 4,
    16: 8,
    18: 8,
    129: 1,
}


@dataclass(frozen=True)
class Entry:
    """`at` is where the value lay when it was read."""

    type: int
    value: bytes
    at: int = 0


@dataclass
class Directory:
    """`order` is "<" or ">". `next` is the following directory's offset, which lay at `next_at`."""

    order: str
    entries: dict[int, Entry] = field(default_factory=dict)
    children: dict[int, "Directory"] = field(default_factory=dict)
    next: int = 0
    next_at: int = 0

    def number(self, tag: int) -> int | None:
        """The value of a tag that holds one unsigned integer."""
        entry = self.entries.get(tag)
        if entry is None or entry.type not in (1, 3, 4, 13, 16, 18) or len(entry.value) != _SIZES[entry.type]:
            return None
        return int.from_bytes(entry.value, "little" if self.order == "<" else "big")


def read(file: IO[bytes], offset: int | None = None, parent: int | None = None) -> Directory:
    """The first directory, or the one at `offset`. Damaged entries are left out, as viewers do."""
    budget = size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(16)
    if len(head) < 8 or head[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        raise ValueError("not a TIFF structure")
    order, big = "<" if head[:2] == b"II" else ">", b"+" in head[:4]
    word, counter = (struct.Struct(order + code) for code in ("QQ" if big else "IH"))
    row = struct.Struct(order + ("HHQQ" if big else "HHII"))
    if offset is None:
        (offset,) = word.unpack_from(head.ljust(16, b"\0"), word.size)
    if not 8 <= offset <= size - counter.size:
        raise ValueError("a directory lies outside the file")
    file.seek(offset)
    count = min(counter.unpack(file.read(counter.size))[0], (size - file.tell()) // row.size, 4096)
    start, table, link = file.tell(), file.read(count * row.size), file.read(word.size)
    directory = Directory(order)
    if len(link) == word.size:
        directory.next, directory.next_at = word.unpack(link)[0], start + len(table)
    for index, (tag, kind, items, pointer) in enumerate(row.iter_unpack(table)):
        length = _SIZES.get(kind, 0) * items
        at = pointer if length > word.size else start + (index + 1) * row.size - word.size
        if 0 < length <= min(size - at, budget):
            budget -= length
            file.seek(at)
            directory.entries[tag] = Entry(kind, file.read(length), at)
    for tag in _CHILDREN.get(parent, ()):
        child = directory.number(tag)
        directory.entries.pop(tag, None)
        if child and 8 <= child <= size - counter.size:
            directory.children[tag] = read(file, child, tag)
    return directory


def attach(file: IO[bytes], directory: Directory) -> None:
    """Append a directory to a classic TIFF structure, or to an empty file, and make it the first."""
    if not file.seek(0, io.SEEK_END):
        file.write(bytes(8))
    offset = _append(file, directory)
    file.seek(0)
    file.write(
        (b"II*\0" if directory.order == "<" else b"MM\0*") + struct.pack(directory.order + "I", offset)
    )


def _append(file: IO[bytes], directory: Directory) -> int:
    def pack(code: str, *values: int) -> bytes:
        return struct.pack(directory.order + code, *values)

    def place(data: bytes) -> int:
        file.write(bytes(file.tell() % 2))
        file.write(data)
        return file.tell() - len(data)

    pointers = {
        tag: Entry(LONG, pack("I", _append(file, child))) for tag, child in directory.children.items()
    }
    rows = [
        pack("HHI", tag, entry.type, len(entry.value) // _SIZES[entry.type])
        + (entry.value.ljust(4, b"\0") if len(entry.value) <= 4 else pack("I", place(entry.value)))
        for tag, entry in sorted((directory.entries | pointers).items())
    ]
    return place(pack("H", len(rows)) + b"".join(rows) + bytes(4))
