"""JPEG XL. imagecodecs does the pixels; their description and the metadata are handled here."""

import contextlib
from typing import IO

import imagecodecs
import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, colour, exif
from sear.files.formats import boxes, jxl_header, libjxl
from sear.files.formats.jxl_header import SRGB
from sear.files.photo import Metadata, Picture, SizeCheck

_CONTAINER = boxes.make(b"JXL ", b"\r\n\x87\n") + boxes.make(b"ftyp", b"jxl \0\0\0\0jxl ")
# The colour spaces that can be written with loss, and the way from each to linear sRGB.
_TO_SRGB = {
    SRGB: np.eye(3, dtype=np.float32),
    (12, 13): np.array(
        [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09828]], np.float32
    ),
}


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    data = file.read()
    header = jxl_header.read(_codestream(data))
    check(*(header.width, header.height)[:: -1 if header.turn > 4 else 1])
    if not 0 < header.bits <= 16:
        raise PhotoError("its samples are floating-point or deeper than 16 bits, which SEAR does not read")
    bits, icc = 8 if header.bits <= 8 else 16, None
    shape = (header.height, header.width, (1 if header.grey else 3) + header.alpha)
    if header.cicp:
        stored = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True)
        stored = stored[0] if header.others and shape[2] == 1 else stored
        samples = colour.rescale(stored.reshape(shape), header.bits, bits)
    else:
        values, icc = libjxl.decode(data, shape)
        samples = (values * (2**bits - 1)).round().astype(f"u{bits // 8}")
    if header.premultiplied:
        samples = alpha.unpremultiply(samples)
    blocks = _blocks(data)
    block = blocks.get(b"Exif", b"")
    cicp = header.cicp and colour.unusual_cicp(*header.cicp)
    metadata = Metadata(
        icc, exif.bare(block[4 + int.from_bytes(block[:4]) :]), blocks.get(b"xml "), cicp=cicp
    )
    notes = ("depth maps, other channels and HDR gain maps are not kept",) * bool(
        header.others or b"jhgm" in blocks
    )
    lossy = header.xyb or b"jbrd" in blocks  # The latter marks a repacked JPEG.
    return Picture(samples, metadata, header.turn, max(8, header.bits), lossy, notes)


def encode(picture: Picture) -> bytes:
    """imagecodecs calls 8-bit samples sRGB and all others linear, so the header is written anew."""
    samples, metadata, bits = picture.samples, picture.metadata, picture.bits
    space = lossy_space(picture) if picture.quality and picture.quality < 100 else None
    if space is None:
        stored = colour.rescale(samples, 8 * samples.itemsize, bits)
        stream = jxl_header.relabelled(_coded(stored, bits=bits), bits, metadata.icc or metadata.cicp or SRGB)
    elif space == SRGB and bits == 8:
        stream = _coded(samples, picture.quality)
    else:
        stream = jxl_header.relabelled(_coded(_linear(samples, space), picture.quality), bits, space)
    parts = {
        b"jxll": not jxl_header.read(stream).small_buffers and b"\x0a",  # level 10
        b"Exif": metadata.exif and bytes(4) + metadata.exif,
        b"xml ": metadata.xmp,
    }
    head = b"".join(boxes.make(name, body) for name, body in parts.items() if body)
    return _CONTAINER + head + boxes.make(b"jxlc", stream) if head else stream


def lossy_space(picture: Picture) -> tuple[int, int] | None:
    """The code points under which the picture can be written with loss, if it can."""
    samples, icc, space = picture.samples, picture.metadata.icc, picture.metadata.cicp or SRGB
    if icc:
        space = next((known for known in _TO_SRGB if _describes(icc, known)), (0, 0))
    plain = space == SRGB and picture.bits == 8
    return space if plain or (space in _TO_SRGB and samples.shape[2] % 2) else None


def _describes(icc: bytes, space: tuple[int, int]) -> bool:
    cube = np.indices((6, 6, 6), np.uint8).reshape(3, 36, 6).transpose(1, 2, 0) * np.uint8(40) + np.uint8(30)
    expected = colour.srgb_from_linear(_linear(cube, space).clip(0, 1)) * 255
    with contextlib.suppress(imagecodecs.CmsError):
        return bool(np.abs(colour.to_srgb(cube, icc, "rgb", cube.dtype) - expected).mean() < 0.6)
    return False


def _linear(samples: np.ndarray, space: tuple[int, int]) -> np.ndarray:
    table = colour.linear_from_srgb(np.linspace(0, 1, colour.white(samples.dtype) + 1, dtype=np.float32))
    return table[samples] @ _TO_SRGB[space].T if samples.shape[2] == 3 else table[samples]


def _coded(samples: np.ndarray, quality: int | None = None, bits: int | None = None) -> bytes:
    planes = colour.packed(
        samples[..., 0] if samples.shape[2] == 1 else samples[None]
    )  # Four axes are unambiguous.
    effort, kind = 5 if quality else 3, "gray" if samples.shape[2] < 3 else "rgb"
    data = imagecodecs.jpegxl_encode(planes, quality, effort=effort, photometric=kind, bitspersample=bits)
    return _codestream(bytes(data))


def _codestream(data: bytes) -> bytes:
    if data.startswith(jxl_header.SIGNATURE):
        return data
    return b"".join(
        body[4 * (name == b"jxlp") :] for name, body in boxes.split(data) if name in (b"jxlc", b"jxlp")
    )


def _blocks(data: bytes) -> dict[bytes, bytes]:
    """The boxes of a container, of which the metadata may be compressed."""
    blocks = {}
    for name, body in () if data.startswith(jxl_header.SIGNATURE) else boxes.split(data):
        if name == b"brob" and body[:4] in (b"Exif", b"xml "):
            name, body = body[:4], bytes(imagecodecs.brotli_decode(body[4:]))
        blocks[name] = body
    return blocks
