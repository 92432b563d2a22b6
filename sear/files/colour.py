"""Bit depths and colour spaces. RGB and grey are never converted: their profile goes along with them."""

import contextlib

import imagecodecs
import numpy as np

# Little CMS stamps a profile with the time it was made; a fixed stamp keeps outputs reproducible.
_STAMPED = imagecodecs.cms_profile("srgb")
SRGB = _STAMPED[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + _STAMPED[36:]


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
            return _to_srgb(inks, icc, "cmyk", inks.dtype), note
    white = np.iinfo(inks.dtype).max
    rgb = (white - inks[..., :3]) * (1 - inks[..., 3:] / np.float32(white))
    return rgb.round().astype(inks.dtype), "CMYK with no usable profile was converted to sRGB by formula"


def from_lab(lab: np.ndarray) -> tuple[np.ndarray, str]:
    """TIFF's CIELAB: unsigned lightness, then signed a and b."""
    white = np.iinfo(lab.dtype).max
    chroma = lab[..., 1:].astype(f"i{lab.itemsize}") * np.float32(256 / (white + 1))
    values = np.dstack([lab[..., 0] * np.float32(100 / white), chroma])
    return _to_srgb(values, imagecodecs.cms_profile("lab4"), "lab", lab.dtype), "Lab was converted to sRGB"


def _to_srgb(values: np.ndarray, icc: bytes, space: str, dtype: np.dtype) -> np.ndarray:
    return imagecodecs.cms_transform(
        packed(values),
        icc,
        SRGB,
        colorspace=space,
        outcolorspace="rgb",
        outdtype=dtype,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
