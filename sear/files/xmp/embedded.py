"""Pictures that cameras hide in XMP as text, and the extended XMP in which a JPEG holds what is so large."""

import hashlib
import struct
from dataclasses import replace
from xml.dom import minidom

from sear.files import segments
from sear.files.photo import Extra, Metadata
from sear.files.xmp.tree import GOOGLE, assign, everything, named, parsed, remove, serialised, text_of

EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_PLACE = struct.Struct(">32sII")  # the whole packet's MD5 and length, and this piece's offset
_POINTER = r"http://ns\.adobe\.com/xmp/note/HasExtendedXMP"
_OF_PICTURES = GOOGLE + "(image|depthmap)/.*"
_CONTENT = r"(?!http://www\.w3\.org/|adobe:ns:meta/).*"  # anything but the wrapping
_BASE64 = ("/9j/", "iVBORw0KGgo")  # how a JPEG and a PNG begin
_LEFT_OUT = "the pictures inside the XMP, such as a depth map and the unrestored photo, are left out"


def without_pictures(metadata: Metadata, notes: list[str]) -> Metadata:
    """They show the photo as it was. The rest of the extended XMP is kept, under its new checksum."""
    pieces = [x for x in metadata.extras if x.code == segments.APP1 and x.data.startswith(EXTENSION)]
    extras = [extra for extra in metadata.extras if extra not in pieces]
    extension = _cleaned(_joined(pieces), notes) if pieces else b""
    checksum = hashlib.md5(extension, usedforsecurity=False).hexdigest().upper()
    room = segments.ROOM - len(EXTENSION) - _PLACE.size
    for at in range(0, len(extension), room):
        head = EXTENSION + _PLACE.pack(checksum.encode(), len(extension), at)
        extras.append(replace(pieces[0], data=head + extension[at : at + room]))
    packet = metadata.xmp and _pointing(metadata.xmp, checksum if extension else None, notes)
    return replace(metadata, xmp=packet, extras=tuple(extras))


def _joined(pieces: list[Extra]) -> bytes:
    """The checksum and the length are the same in each, so sorting orders them by their offsets."""
    return b"".join(data[len(EXTENSION) + _PLACE.size :] for data in sorted(piece.data for piece in pieces))


def _cleaned(packet: bytes, notes: list[str]) -> bytes:
    """Empty if nothing else was in it."""
    if (root := parsed(packet)) is None:
        notes.append("the extended XMP is damaged: left out")
        return b""
    if not _remove_pictures(root, notes):
        return packet
    return serialised(root) if named(root, _CONTENT) else b""


def _pointing(packet: bytes, checksum: str | None, notes: list[str]) -> bytes:
    if (root := parsed(packet)) is None:
        return packet
    before = serialised(root)
    _remove_pictures(root, notes)
    if checksum is None:
        remove(root, named(root, _POINTER))
    for pointer in named(root, _POINTER):
        assign(pointer, checksum or "")
    return packet if serialised(root) == before else serialised(root)


def _remove_pictures(root: minidom.Document, notes: list[str]) -> bool:
    encoded = [field for field in everything(root) if text_of(field).startswith(_BASE64)]
    if pictures := [*encoded, *named(root, _OF_PICTURES)]:
        remove(root, pictures)
        notes += [_LEFT_OUT] * (_LEFT_OUT not in notes)
    return bool(pictures)
