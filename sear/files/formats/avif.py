"""AVIF. Pillow knows its metadata but only 8 bits; imagecodecs knows 10 and 12 bits but no metadata."""

import io
import struct
from typing import IO

import imagecodecs
import numpy as np
from PIL import AvifImagePlugin

from sear.files import attachments, colour, exif
from sear.files.formats import boxes, pillow, refusals
from sear.files.photo import Extra, Metadata, Picture, SizeCheck

_LEVELS = (b"clli", b"mdcv")
_VERSION_0 = bytes(4)


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    data = file.read()
    video = attachments.find_video(data, end := boxes.still_end(data))
    data = data[:end]
    image = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    check(*image.size)
    if image.n_frames > 1:
        raise refusals.animation()
    meta = boxes.meta(data)
    properties = boxes.properties(meta)
    flags = next(body[2] for name, body in properties if name == b"av1C")
    bits, grey = 12 if flags & 0x20 else 10 if flags & 0x40 else 8, flags & 0x10
    if bits > 8:
        samples = colour.rescale(np.atleast_3d(imagecodecs.avif_decode(data)), bits, 16)
    else:
        samples = pillow.to_samples(image)
    if grey:
        samples = colour.grey_if_neutral(samples, None)
    nclx = next((body for name, body in properties if name == b"colr" and body[:4] == b"nclx"), None)
    cicp = colour.unusual_cicp(*struct.unpack_from(">HH", nclx, 4)) if nclx else None
    block = exif.bare(image.info.get("exif"))  # Pillow has put the container's rotation into it.
    levels = {name: body for name, body in reversed(properties) if name in _LEVELS}
    extras = tuple(Extra("HDR levels", int.from_bytes(name), body, False) for name, body in levels.items())
    icc, packet = image.info.get("icc_profile"), image.info.get("xmp")
    metadata = Metadata(icc, block, packet, cicp=cicp, extras=extras, video=video)
    chroma = "444" if grey else {0x0C: "420", 0x08: "422"}.get(flags & 0x0C, "444")
    notes = ("the HDR gain map is not kept",) if b"tmap" in meta[b"iinf"] else ()
    return Picture(samples, metadata, exif.orientation(block), bits, lossy=True, notes=notes, chroma=chroma)


def encode(picture: Picture) -> bytes:
    primaries, transfer = picture.metadata.cicp or ((2, 2) if picture.metadata.icc else (1, 13))
    data = imagecodecs.avif_encode(
        colour.packed(colour.rescale(picture.samples, 8 * picture.samples.itemsize, picture.bits)),
        picture.quality,
        speed=8,
        bitspersample=picture.bits,
        pixelformat="yuv" + picture.chroma.replace("440", "444") if picture.samples.shape[2] > 2 else None,
        primaries=primaries,
        transfer=transfer,
    )
    return _with_metadata(bytes(data), picture.metadata)


def _with_metadata(data: bytes, metadata: Metadata) -> bytes:
    """Add the metadata to a file from libavif, whose item 1 is the picture (ISO 23008-12)."""
    top = dict(boxes.split(data))
    meta = dict(boxes.split(top[b"meta"][4:]))
    if meta[b"iloc"][:6] != _VERSION_0 + b"\x44\0":
        raise ValueError("libavif wrote a layout that SEAR does not know")
    if metadata.icc:
        meta[b"iprp"] = _with_property(meta[b"iprp"], b"colr", b"prof" + metadata.icc)
    for extra in metadata.extras:
        meta[b"iprp"] = _with_property(meta[b"iprp"], extra.code.to_bytes(4), extra.data)
    old_start, payload = len(data) - len(top[b"mdat"]), top[b"mdat"]
    extents = [
        (item, at - old_start, size) for item, at, size in struct.iter_unpack(">H4xII", meta[b"iloc"][8:])
    ]
    for kind, block in (
        (b"ExifExif\0", metadata.exif and bytes(4) + metadata.exif),
        (b"mimeXMP\0application/rdf+xml\0", metadata.xmp),
    ):
        if block:
            item = len(extents) + 1
            extents.append((item, len(payload), len(block)))
            payload += block
            entry = boxes.make(b"infe", struct.pack(">B3xH2x", 2, item) + kind)
            meta[b"iinf"] = _VERSION_0 + item.to_bytes(2) + meta[b"iinf"][6:] + entry
            meta[b"iref"] = meta.get(b"iref", _VERSION_0) + boxes.make(
                b"cdsc", struct.pack(">HHH", item, 1, 1)
            )

    def header(start: int) -> bytes:
        rows = (struct.pack(">H2xHII", item, 1, start + at, size) for item, at, size in extents)
        meta[b"iloc"] = meta[b"iloc"][:6] + len(extents).to_bytes(2) + b"".join(rows)
        body = b"".join(boxes.make(*box) for box in meta.items())
        return boxes.make(b"ftyp", top[b"ftyp"]) + boxes.make(b"meta", _VERSION_0 + body)

    return header(len(header(0)) + 8) + boxes.make(b"mdat", payload)


def _with_property(iprp: bytes, name: bytes, body: bytes) -> bytes:
    parts = dict(boxes.split(iprp))
    links = bytearray(parts[b"ipma"])  # Byte 10 counts the properties of item 1, whose indices follow.
    links.insert(11 + links[10], len(list(boxes.split(parts[b"ipco"]))) + 1)
    links[10] += 1
    return boxes.make(b"ipco", parts[b"ipco"] + boxes.make(name, body)) + boxes.make(b"ipma", bytes(links))
