"""HEIC, through pillow-heif. It is an extra because its wheels bundle x265, which is under the GPL."""

import io
import json
import math
from types import ModuleType
from typing import IO

import numpy as np
from PIL import Image

from sear.errors import PhotoError
from sear.files import alpha, attachments, colour, exif
from sear.files.formats import boxes, refusals
from sear.files.photo import Extra, Metadata, Picture, SizeCheck
from sear.installer import pip_command

_LOSSLESS = -1
_TILE = 512  # as phones write, for their hardware decoders
_MAX_TILES = 900  # libheif reads at most 1,000 items
_LEVELS = (
    "content_light_level",
    "mastering_display_colour_volume",
    "ambient_viewing_environment",
    "nominal_diffuse_white_luminance",
)


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    data = file.read()
    video = attachments.find_video(data, end := boxes.still_end(data))
    data = data[:end]
    if dict(boxes.split(data))[b"ftyp"][:4] in (b"msf1", b"hevc", b"hevx"):
        raise refusals.animation()
    heif = _library().open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check(*heif.size)
    meta, notes = boxes.meta(data), []
    properties = dict(boxes.properties(meta))
    if len(heif) > 1:
        if b"ster" not in dict(boxes.split(meta.get(b"grpl", b""))):
            raise refusals.several(len(heif), "pictures")
        notes.append("only the primary picture of this spatial photo is kept, not its views for each eye")
    info, bits = heif.info, max(8, heif.info["bit_depth"])
    samples = colour.rescale(np.atleast_3d(np.array(heif)), bits, 16 if bits > 8 else 8)
    if heif.premultiplied_alpha:
        samples = alpha.unpremultiply(samples)
    nclx = info.get("nclx_profile")
    cicp = nclx and colour.unusual_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
    levels = {name: info[name] for name in _LEVELS if info.get(name) is not None}
    extras = (Extra("HDR levels", 0, json.dumps(levels).encode(), False),) if levels else ()
    block = exif.bare(info.get("exif"))
    metadata = Metadata(
        info.get("icc_profile"), block, info.get("xmp"), cicp=cicp, extras=extras, video=video
    )
    auxiliary = info.get("depth_images") or any("alpha" not in kind for kind in info.get("aux", ()))
    if auxiliary or b"tmap" in meta[b"iinf"]:
        notes.append("depth maps, mattes and HDR gain maps are not kept")
    # libheif has applied the container's rotation, which EXIF only repeats.
    turned = exif.orientation(block) if properties.keys() & {b"irot", b"imir"} else 1
    chroma = str(info.get("chroma") or 420)
    return Picture(samples, metadata, bits=bits, lossy=True, notes=tuple(notes), chroma=chroma, turned=turned)


def encode(picture: Picture) -> bytes:
    metadata, bits = picture.metadata, picture.bits
    height, width, channels = picture.samples.shape
    primaries, transfer = metadata.cicp or (1, 13)
    tile = _TILE
    while math.ceil(width / tile) * math.ceil(height / tile) > _MAX_TILES:
        tile *= 2
    file = io.BytesIO()
    _library().encode(
        ("L", "LA", "RGB", "RGBA")[channels - 1] + (f";{bits}" if bits > 8 else ""),
        (width, height),
        colour.rescale(picture.samples, 8 * picture.samples.itemsize, bits).tobytes(),
        file,
        quality=picture.quality if channels % 2 else _LOSSLESS,  # Alpha has no quality of its own.
        chroma=picture.chroma.replace("440", "444"),
        bit_depth=bits,
        tile_size=tile,
        icc_profile=metadata.icc,
        exif=metadata.exif and exif.PREFIX + metadata.exif,
        xmp=metadata.xmp,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=6,
        full_range_flag=1,
        **(json.loads(metadata.extras[0].data) if metadata.extras else {}),
    )
    return file.getvalue()


def opened(file: IO[bytes]) -> Image.Image:
    """Not yet decoded. Its `draft` picks an embedded thumbnail."""
    return _library().HeifImageFile(file)


def _library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise PhotoError(
            f"HEIC needs the heic extra, which is one library: {pip_command('pillow-heif')}"
        ) from None
    return pillow_heif
