"""A PIL image as a `Photo`, with the metadata that Pillow has read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin

from sear.errors import PhotoError
from sear.files import colour, exif
from sear.files.formats import FORMATS, jpeg, pillow
from sear.files.photo import Metadata, Photo, Picture
from sear.files.reading import as_photo, cause, check_size

_NAMES = {"mpo": "jpeg", "heif": "heic"}


def from_image(image: Image.Image, max_megapixels: float) -> Photo:
    name = getattr(image, "filename", None)
    path = Path(name if name and isinstance(name, str) else "<image>")
    try:
        check_size(*image.size, max_megapixels)
        if 0 in image.size:
            raise PhotoError("the image has no pixels")
        picture = _picture(image)
    except Exception as error:  # Pillow decodes only now, and a damaged or closed image raises anything.
        raise PhotoError(f"{path}: {cause(error)}") from error
    format = (image.format or "").lower()
    format = _NAMES.get(format, format)
    lossy = format in ("jpeg", "avif", "heic")
    return as_photo(path, format if format in FORMATS else "png", replace(picture, lossy=lossy))


def _picture(image: Image.Image) -> Picture:
    image.load()
    icc, notes = image.info.get("icc_profile") or None, []
    if image.mode.startswith("I"):
        values = np.atleast_3d(np.asarray(image))
        if values.min() < 0 or values.max() > 65535:
            raise PhotoError("an image of whole numbers must lie in 0..65535")
        samples = values.astype(np.uint16)
    elif image.mode in ("CMYK", "LAB"):
        stored = np.asarray(image)
        samples, note = colour.from_cmyk(stored, icc) if image.mode == "CMYK" else colour.from_lab(stored)
        icc, notes = colour.SRGB, [note]
    else:
        samples = pillow.to_samples(image.convert("LA") if image.mode == "La" else image)
    if image.mode == "P":
        samples = colour.grey_if_neutral(samples, icc)
    block, packet = exif.bare(image.info.get("exif")), image.info.get("xmp")
    if image.format == "TIFF" and (tags := exif.parse(exif.bare(image.getexif().tobytes()))):
        block = exif.descriptive(tags)
    packet = packet.encode() if isinstance(packet, str) else packet
    dpi = image.info.get("dpi")
    metadata = Metadata(icc, block, packet, dpi and (float(dpi[0]), float(dpi[1])))
    picture = Picture(samples, metadata, exif.orientation(block), 8 * samples.itemsize, notes=tuple(notes))
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return replace(picture, quality=jpeg.quality_of(image), chroma=jpeg.chroma_of(image))
    return picture
