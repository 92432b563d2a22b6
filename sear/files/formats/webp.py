"""WebP. A lossy file stays lossy; everything else is written losslessly. Alpha is always exact."""

import io
from typing import IO

from PIL import WebPImagePlugin

from sear.files import colour, exif
from sear.files.formats import pillow, refusals
from sear.files.photo import Metadata, Picture, SizeCheck

QUALITY = 95


def decode(file: IO[bytes], check: SizeCheck) -> Picture:
    image = WebPImagePlugin.WebPImageFile(file)
    check(*image.size)
    if image.n_frames > 1:
        raise refusals.animation()
    metadata = Metadata(
        image.info.get("icc_profile"), exif.bare(image.info.get("exif")), image.info.get("xmp")
    )
    samples = colour.grey_if_neutral(pillow.to_samples(image), metadata.icc)
    return Picture(samples, metadata, exif.orientation(metadata.exif), lossy=_is_lossy(file))


def encode(picture: Picture) -> bytes:
    return pillow.save(
        pillow.to_image(picture.samples),
        "WEBP",
        lossless=not picture.lossy,
        quality=QUALITY if picture.lossy else 50,  # Without loss, this is the effort.
        exact=True,
        icc_profile=picture.metadata.icc,
        exif=picture.metadata.exif,
        xmp=picture.metadata.xmp,
    )


def _is_lossy(file: IO[bytes]) -> bool:
    file.seek(12)
    while (header := file.read(8)) and not header.startswith(b"VP8 "):
        size = int.from_bytes(header[4:], "little")
        file.seek(size + size % 2, io.SEEK_CUR)
    return bool(header)
