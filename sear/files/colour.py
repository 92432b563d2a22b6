"""Bit depths and colour spaces. RGB and grey are never converted: their profile goes along with them."""

import contextlib
from typing import Any

import imagecodecs
import numpy as np


def profile(name: str, **parts: Any) -> bytes:
    """Little CMS stamps a profile with the time it was made; a fixed stamp keeps outputs reproducible."""
    stamped = imagecodecs.cms_profile(name, **parts)
    return stamped[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + stamped[36:]


SRGB, ADOBE_RGB = profile("srgb"), profile("adobergb")


def white(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def srgb_from_linear(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def linear_from_srgb(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def full_range(samples: np.ndarray) -> np.ndarray:
    """From video's narrow range."""
    top, unit = white(samples.dtype), 256 ** (samples.itemsize - 1)
    table = (np.arange(top + 1) - 16 * unit) * top / (219 * unit)
    return table.round().clip(0, top).astype(samples.dtype)[samples]


def rescale(samples: np.ndarray, bits: int, to: int) -> np.ndarray:
    """Change the bit depth, so that white stays white."""
    dtype = np.uint8 if to <= 8 else np.uint16
    if bits == to:
        return samples.astype(dtype, copy=False)
    return np.linspace(0, 2**to - 1, 2**bits).round().astype(dtype)[samples]


def packed(samples: np.ndarray) -> np.ndarray:
    """Contiguous as imagecodecs means it: unlike numpy, it minds the stride of an axis of length 1."""
    return samples.ravel().reshape(samples.shape)


def profile_space(icc: bytes | None) -> str | None:
    """What a profile describes: "RGB", "GRAY" or "CMYK"."""
    return icc[16:20].decode("latin-1").strip() if icc else None


def unusual_cicp(primaries: int, transfer: int) -> tuple[int, int] | None:
    """None for the H.273 code points that viewers show as sRGB."""
    return None if primaries in (1, 2) and transfer in (1, 2, 6, 13) else (primaries, transfer)


def grey_if_neutral(samples: np.ndarray, icc: bytes | None, slack: int = 0) -> np.ndarray:
    """For WebP and palettes, which store a grey picture as three equal channels."""
    if icc or samples.shape[2] < 3:
        return samples
    red, green, blue = (samples[..., channel] for channel in range(3))
    if any((np.maximum(green, other) - np.minimum(green, other)).max() > slack for other in (red, blue)):
        return samples
    return samples[..., 1::2]  # green, and any alpha


def from_cmyk(inks: np.ndarray, icc: bytes | None) -> tuple[np.ndarray, str]:
    """sRGB, and a note on how it was reached."""
    if icc and profile_space(icc) == "CMYK":
        with contextlib.suppress(imagecodecs.CmsError):
            note = "CMYK was converted to sRGB through its profile, which is not kept"
            return to_srgb(inks, icc, "cmyk", inks.dtype), note
    top = white(inks.dtype)
    rgb = (top - inks[..., :3]) * (1 - inks[..., 3:] / np.float32(top))
    return rgb.round().astype(inks.dtype), "CMYK with no usable profile was converted to sRGB by formula"


def from_lab(lab: np.ndarray) -> tuple[np.ndarray, str]:
    """TIFF's CIELAB: unsigned lightness, then signed a and b."""
    top = white(lab.dtype)
    chroma = lab[..., 1:].astype(f"i{lab.itemsize}") * np.float32(256 / (top + 1))
    values = np.dstack([lab[..., 0] * np.float32(100 / top), chroma])
    return to_srgb(values, imagecodecs.cms_profile("lab4"), "lab", lab.dtype), "Lab was converted to sRGB"


def to_srgb(values: np.ndarray, icc: bytes, space: str, dtype: np.dtype) -> np.ndarray:
    return converted(values, (icc, space), (SRGB, "rgb"), dtype)


def converted(
    values: np.ndarray, old: tuple[bytes, str], new: tuple[bytes, str], dtype: np.dtype
) -> np.ndarray:
    """From one profile to another, each given with the name of its channels."""
    return imagecodecs.cms_transform(
        packed(values),
        old[0],
        new[0],
        colorspace=old[1],
        outcolorspace=new[1],
        outdtype=dtype,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
