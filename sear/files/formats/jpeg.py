"""JPEG, with its CMYK and multi-picture (MPO) kinds."""

import io
import re
import struct
from collections.abc import Iterator
from typing import IO

import numpy as np
import simplejpeg
from PIL import JpegImagePlugin

from sear.files import colour, exif
from sear.files.formats import pillow
from sear.files.photo import Extra, Metadata, Picture, SizeCheck

QUALITY = 95
_APP0, _APP1, _APP2, _APP13, _APP14, _APP15, _COMMENT, _END = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xEF, 0xFE, 0xD9
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_EXTRAS = (
    ("IPTC", _APP13, b""),
    ("comments", _COMMENT, b""),
    ("extended XMP", _APP1, b"http://ns.adobe.com/xmp/extension/"),
)
_NEEDED_TO_DISPLAY = ((_APP0, b"JFIF\0"), (_APP2, b"ICC_PROFILE\0"), (_APP14, b"Adobe"))


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    image = JpegImagePlugin.JpegImageFile(file)
    block, icc = exif.bare(image.info.get("exif")), image.info.get("icc_profile")
    turn = exif.orientation(block)
    check(*image.size[:: -1 if turn > 4 else 1])
    file.seek(0)
    data = file.read()
    _check_scans(data)
    segments = list(_segments(data))
    notes = list(_appended(data, segments))
    if image.mode == "CMYK":
        image.load()
        samples, note = colour.from_cmyk(np.asarray(image), icc)
        icc = colour.SRGB
        notes.append(note)
    else:
        samples = pillow.to_samples(image)
    extras = tuple(
        Extra(label, code, data[start + 4 : end])
        for marker, start, end in segments
        for label, code, prefix in _EXTRAS
        if marker == code and data.startswith(prefix, start + 4)
    )
    dpi = image.info.get("dpi") if image.info.get("jfif_unit") else None  # Pillow invents one otherwise.
    metadata = Metadata(icc, block, image.info.get("xmp"), dpi, extras=extras)
    return Picture(samples, metadata, turn, lossy=True, notes=tuple(notes))


def encode(picture: Picture) -> bytes:
    metadata = picture.metadata
    data = pillow.save(
        pillow.to_image(picture.samples),
        "JPEG",
        quality=QUALITY,
        subsampling="4:4:4" if picture.samples.shape[2] == 3 else None,
        icc_profile=metadata.icc,
        exif=metadata.exif and exif.PREFIX + metadata.exif,
        xmp=metadata.xmp,
        dpi=metadata.dpi,
    )
    tables = next(start for marker, start, _ in _segments(data) if marker < _APP0)
    extras = b"".join(_segment(extra.code, extra.data) for extra in metadata.extras)
    return data[:tables] + extras + data[tables:]


def stripped(data: bytes) -> bytes:
    """The same compressed picture, with no metadata except its profile and the way up."""
    turn = exif.orientation(exif.bare(JpegImagePlugin.JpegImageFile(io.BytesIO(data)).info.get("exif")))
    kept = [
        data[start:end]
        for marker, start, end in _segments(data)
        if not (_APP0 <= marker <= _APP15 or marker == _COMMENT)
        or any(marker == code and data.startswith(prefix, start + 4) for code, prefix in _NEEDED_TO_DISPLAY)
    ]
    if turn > 1:
        kept.insert(kept[0][1] == _APP0, _segment(_APP1, exif.PREFIX + exif.only_orientation(turn)))
    return b"\xff\xd8" + b"".join(kept)


def _check_scans(data: bytes) -> None:
    """Pillow hides libjpeg's warnings, and so returns a half-grey picture for a file with a hole in it."""
    try:
        simplejpeg.decode_jpeg(data, "CMYK" if _is_cmyk(data) else "GRAY", min_width=1, min_height=1)
    except ValueError as warning:
        if re.search("premature end|bad (huffman|arithmetic)|instead of RST", str(warning), re.IGNORECASE):
            raise


def _is_cmyk(data: bytes) -> bool:
    return simplejpeg.decode_jpeg_header(data)[2] in ("CMYK", "YCCK")


def _appended(data: bytes, segments: list[tuple[int, int, int]]) -> Iterator[str]:
    """Notes on what follows the main picture."""
    after = segments[-1][2]
    if data.find(b"\xff\xd8\xff", after) >= 0 and any(
        data.startswith(b"MPF\0", s + 4) for _, s, _ in segments
    ):
        yield "only the main picture is kept, not the others in the file (stereo view, preview or gain map)"
    if re.compile(rb"ftyp(mp4|iso|qt)").search(data, after):
        yield "the video of this motion photo is not kept"


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each segment of the main picture. A scan includes its coded data."""
    end = 2
    while found := _MARKER.search(data, end):
        start, marker = found.start(), found[0][1]
        end = start + 2 + (0 if marker == _END else int.from_bytes(data[start + 2 : start + 4]))
        if marker == 0xDA:
            following = _MARKER.search(data, end)
            end = following.start() if following else len(data)
        yield marker, start, end
        if marker == _END:
            return


def _segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload
