"""HEIC, through pillow-heif. It is an extra because its wheels bundle x265, which is under the GPL."""

import io
from types import ModuleType
from typing import IO

import numpy as np

from sear.errors import PhotoError
from sear.files import alpha, colour, exif
from sear.files.formats import boxes, refusals
from sear.files.photo import Metadata, Picture, SizeCheck

QUALITY = 80  # On x265's scale, this is finer than JPEG's 95.
_LOSSLESS = -1


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    data = file.read()
    if dict(boxes.split(data))[b"ftyp"][:4] in (b"msf1", b"hevc", b"hevx"):
        raise refusals.animation()
    heif = _library().open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check(*heif.size)
    if len(heif) > 1:
        raise refusals.several(len(heif), "pictures")
    info, bits = heif.info, max(8, heif.info["bit_depth"])
    samples = colour.rescale(np.atleast_3d(np.array(heif)), bits, 16 if bits > 8 else 8)
    if heif.premultiplied_alpha:
        samples = alpha.unpremultiply(samples)
    nclx = info.get("nclx_profile")
    cicp = nclx and colour.unusual_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
    # libheif has applied the container's rotation, which EXIF and XMP only repeat.
    xmp = exif.upright_xmp(info.get("xmp"))
    metadata = Metadata(info.get("icc_profile"), exif.bare(info.get("exif")), xmp, cicp=cicp)
    auxiliary = info.get("depth_images") or any("alpha" not in kind for kind in info.get("aux", ()))
    notes = ("depth maps, mattes and HDR gain maps are not kept",) if auxiliary else ()
    return Picture(samples, metadata, bits=bits, lossy=True, notes=notes)


def encode(picture: Picture) -> bytes:
    metadata, bits = picture.metadata, picture.bits
    height, width, channels = picture.samples.shape
    primaries, transfer = metadata.cicp or (1, 13)
    file = io.BytesIO()
    _library().encode(
        ("L", "LA", "RGB", "RGBA")[channels - 1] + (f";{bits}" if bits > 8 else ""),
        (width, height),
        colour.rescale(picture.samples, 8 * picture.samples.itemsize, bits).tobytes(),
        file,
        quality=QUALITY if channels % 2 else _LOSSLESS,  # Alpha has no quality of its own.
        chroma=444,
        bit_depth=bits,
        tile_size=2048 if max(width, height) > 8192 else 0,
        icc_profile=metadata.icc,
        exif=metadata.exif and exif.PREFIX + metadata.exif,
        xmp=metadata.xmp,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=6,
        full_range_flag=1,
    )
    return file.getvalue()


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise PhotoError("HEIC needs the heic extra, which is one library: pip install pillow-heif") from None
    return pillow_heif
