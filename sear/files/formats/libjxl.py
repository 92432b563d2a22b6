"""JPEG XL with an embedded profile, from the libjxl that imagecodecs loads: imagecodecs ignores profiles."""

import ctypes
import importlib
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np

from sear.errors import PhotoError
from sear.files import colour

_NEEDS_BUFFER, _COLOUR, _PICTURE = 5, 0x100, 0x1000
_OF_FILE, _OF_PIXELS = 0, 1


class _Layout(ctypes.Structure):
    """Zero means native 32-bit floats in unpadded rows."""

    _fields_ = (("channels", c_int), ("type", c_int), ("order", c_int), ("align", c_size_t))


def decode(data: bytes, shape: tuple[int, int, int]) -> tuple[np.ndarray, bytes]:
    """The samples as stored, in 0..1, and the profile that describes them."""
    library = ctypes.CDLL(importlib.import_module("imagecodecs._jpegxl").__file__)
    if not hasattr(library, "JxlDecoderCreate"):  # On Windows it is linked statically.
        raise PhotoError(
            "on this system SEAR cannot read a JPEG XL's colour profile; convert it to TIFF first"
        )
    library.JxlDecoderCreate.restype = c_void_p
    decoder, samples = c_void_p(library.JxlDecoderCreate(None)), np.empty(shape, np.float32)

    def call(name: str, *arguments: object, gives: int = 0) -> None:
        if (status := getattr(library, f"JxlDecoder{name}")(decoder, *arguments)) != gives:
            raise ValueError(f"JxlDecoder{name} returned {status}")

    def profile(target: int) -> bytes:
        call("GetICCProfileSize", target, byref(size := c_size_t()))
        call("GetColorAsICCProfile", target, buffer := ctypes.create_string_buffer(size.value), size)
        return buffer.raw

    try:
        call("SetKeepOrientation", 1)
        call("SubscribeEvents", _COLOUR | _PICTURE)
        call("SetInput", data, c_size_t(len(data)))
        call("ProcessInput", gives=_COLOUR)
        icc, given = profile(_OF_FILE), profile(_OF_PIXELS)
        call("ProcessInput", gives=_NEEDS_BUFFER)
        call(
            "SetImageOutBuffer",
            byref(_Layout(shape[2])),
            c_void_p(samples.ctypes.data),
            c_size_t(samples.nbytes),
        )
        call("ProcessInput", gives=_PICTURE)
    finally:
        library.JxlDecoderDestroy(decoder)
    if given != icc:  # A lossy file comes out in linear light.
        count, space = (1, "gray") if shape[2] < 3 else (3, "rgb")
        planes = samples[..., 0] if count == 1 else samples[..., :3]
        samples[..., :count] = np.atleast_3d(
            colour.converted(planes, (given, space), (icc, space), planes.dtype)
        )
    return samples.clip(0, 1, out=samples), icc
