"""BMP. Pillow writes neither alpha nor a profile, so those files get a version 5 header from here."""

import struct
from typing import IO

import numpy as np
from PIL import BmpImagePlugin

from sear.files import colour
from sear.files.formats import pillow
from sear.files.photo import Metadata, Picture, SizeCheck

_FILE_HEADER = struct.Struct("<2sI4xI")
_V5_HEADER = struct.Struct("<IiiHHIIii8x4I4s48xIII4x")
_EMBEDDED, _SRGB = b"DEBM", b"BGRs"
_DOTS_PER_METRE = 39.3701


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    image = BmpImagePlugin.BmpImageFile(file)
    check(*image.size)
    icc = _profile(file)
    samples = pillow.to_samples(image)
    if image.mode == "P":
        samples = colour.grey_if_neutral(samples, icc)
    return Picture(samples, Metadata(icc, dpi=image.info.get("dpi")))


def encode(picture: Picture) -> bytes:
    image, icc, dpi = (
        pillow.to_image(picture.samples),
        picture.metadata.icc or b"",
        picture.metadata.dpi or (0, 0),
    )
    transparent = image.has_transparency_data
    if not transparent and not icc:
        return pillow.save(image, "BMP", dpi=dpi)
    rows = np.asarray(image.convert("RGBA"))[::-1, :, [2, 1, 0, 3]].tobytes()
    header = _V5_HEADER.pack(
        *(_V5_HEADER.size, *image.size, 1, 32, 3, len(rows)),  # one plane of 32 bits, as bit fields
        *(round(dots * _DOTS_PER_METRE) for dots in dpi),
        *(0xFF0000, 0xFF00, 0xFF, 0xFF000000 if transparent else 0),
        *((_EMBEDDED, 4, _V5_HEADER.size + len(rows), len(icc)) if icc else (_SRGB, 4, 0, 0)),
    )
    start = _FILE_HEADER.size + len(header)
    return _FILE_HEADER.pack(b"BM", start + len(rows) + len(icc), start) + header + rows + icc


def _profile(file: IO[bytes]) -> bytes | None:
    file.seek(_FILE_HEADER.size)
    size, *_, space, _, offset, length = _V5_HEADER.unpack(file.read(_V5_HEADER.size).ljust(_V5_HEADER.size))
    if size != _V5_HEADER.size or space != _EMBEDDED:
        return None
    file.seek(_FILE_HEADER.size + offset)
    return file.read()[:length]
