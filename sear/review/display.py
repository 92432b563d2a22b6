"""Photos in a form that every browser shows: upright, in 8 bits, with their profile and transparency."""

import contextlib
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin

from sear.files import Photo, colour
from sear.files.formats import HEAD, recognise
from sear.files.reading import decode_photo

_THUMBNAIL = (560, 560)
_TINT = (0, 229, 255)
_UNREADABLE = (OSError, SyntaxError, ValueError)


def whole_file(path: Path, data: bytes, max_megapixels: float) -> bytes:
    """A file at full size, with no further loss. A JPEG that browsers show faithfully goes as it is."""
    if _plain_jpeg(data):
        return data
    photo = decode_photo(path, data, max_megapixels=max_megapixels, scale_for=None)
    return whole(photo, photo.pixels)


def whole(photo: Photo, pixels: np.ndarray) -> bytes:
    """An uncompressed PNG: on loopback, packing it would take far longer than sending it."""
    return _png(_image(photo, pixels), photo, 0)


def thumbnail(path: Path, data: bytes, max_megapixels: float) -> bytes:
    if (jpeg := _plain_jpeg(data)) and jpeg.width * jpeg.height <= max_megapixels * 1e6:
        with contextlib.suppress(*_UNREADABLE):  # SEAR's own reader then names the cause.
            jpeg.thumbnail(_THUMBNAIL, reducing_gap=1.0)  # It decodes at an eighth of the size, if it can.
            return _saved(ImageOps.exif_transpose(jpeg), "JPEG", jpeg.info.get("icc_profile"), quality=90)
    photo = decode_photo(path, data, max_megapixels=max_megapixels, scale_for=None)
    image = _image(photo, photo.pixels)
    image.thumbnail(_THUMBNAIL)
    return _compact(image, photo)


def compact(photo: Photo, pixels: np.ndarray) -> bytes:
    """A reduced picture, which may lose a little more."""
    return _compact(_image(photo, pixels), photo)


def overlay(mask: np.ndarray) -> bytes:
    """A tint that is as opaque as the 8-bit mask is bright."""
    image = Image.frombytes("P", mask.shape[::-1], mask.tobytes())
    image.putpalette(_TINT * 256)
    return _saved(image, "PNG", None, transparency=bytes(range(256)), compress_level=1)


def _compact(image: Image.Image, photo: Photo) -> bytes:
    if photo.alpha is None and not photo.metadata.cicp:
        return _saved(image, "JPEG", photo.metadata.icc, quality=90)
    return _png(image, photo, 1)


def _plain_jpeg(data: bytes) -> Image.Image | None:
    if recognise(data[:HEAD]) == "jpeg":
        with contextlib.suppress(*_UNREADABLE):
            image = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
            return image if image.mode in ("RGB", "L") else None
    return None


def _image(photo: Photo, pixels: np.ndarray) -> Image.Image:
    if photo.alpha is not None:
        pixels = np.dstack([pixels, cv2.resize(photo.alpha, pixels.shape[1::-1])])
    return Image.fromarray(colour.rescale(pixels, 8 * pixels.itemsize, 8))


def _png(image: Image.Image, photo: Photo, level: int) -> bytes:
    chunks = PngImagePlugin.PngInfo()
    if photo.metadata.cicp:
        chunks.add(b"cICP", bytes([*photo.metadata.cicp, 0, 1]))
    return _saved(image, "PNG", photo.metadata.icc, compress_level=level, pnginfo=chunks)


def _saved(image: Image.Image, format: str, icc: bytes | None, **options: object) -> bytes:
    image.save(file := io.BytesIO(), format, icc_profile=icc, **options)
    return file.getvalue()
