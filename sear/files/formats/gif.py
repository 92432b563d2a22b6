"""Still GIF."""

import struct
from typing import IO

import numpy as np
from PIL import GifImagePlugin, Image

from sear.files import colour
from sear.files.formats import pillow, refusals
from sear.files.photo import Extra, Metadata, Picture, SizeCheck

_CLEAR = 255


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    check(*struct.unpack("<6xHH", file.read(10)))  # Pillow may allocate the canvas as it opens the file.
    file.seek(0)
    image = GifImagePlugin.GifImageFile(file)
    check(*image.size)
    if image.is_animated:
        raise refusals.animation()
    extras = (Extra("comments", 0, image.info["comment"]),) if image.info.get("comment") else ()
    return Picture(colour.grey_if_neutral(pillow.to_samples(image), None), Metadata(extras=extras))


def encode(picture: Picture) -> bytes:
    samples = picture.samples
    comment = next((extra.data for extra in picture.metadata.extras), None)
    transparent = samples.shape[2] % 2 == 0
    image = pillow.to_image(samples[..., :-1] if transparent else samples).convert("RGB")
    image = image.quantize(_CLEAR if transparent else 256)
    if not transparent:
        return pillow.save(image, "GIF", comment=comment)
    masked = Image.fromarray(np.where(samples[..., -1] < 128, np.uint8(_CLEAR), np.asarray(image)))
    masked.putpalette(bytes(image.getpalette() or ()).ljust(768, b"\0"))
    return pillow.save(masked, "GIF", transparency=_CLEAR, comment=comment, optimize=False)
