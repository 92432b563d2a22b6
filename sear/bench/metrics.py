"""PSNR and SSIM of H x W x 3 arrays of 8-bit RGB, and the conventions on which papers differ."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image

from sear.errors import PhotoError

PSNR_CAP = 50.0
_WINDOW, _SIGMA, _UNIFORM_WINDOW = 11, 1.5, 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Library = Literal["skimage", "pyiqa", "pyiqa-ycbcr", "agenticir", "4kagent", "cdd-11"]
Resampler = Literal["opencv", "pillow"]


class Rules(NamedTuple):
    """source: whose figures they reproduce. reported: the PSNR and SSIM that a paper gives.

    pyiqa: SSIM rounds the planes, and counts a negative correlation as none.
    uniform: SSIM has scikit-image's default window and its sample covariance, not Wang's Gaussian.
    """

    source: str
    reported: tuple[str, ...] = ()
    pyiqa: bool = False
    full_range: bool = False
    uniform: bool = False
    resample: Resampler | None = None


_RULES = {
    "skimage": Rules("scikit-image"),
    "pyiqa": Rules("pyiqa", pyiqa=True, full_range=True),
    "pyiqa-ycbcr": Rules("pyiqa", pyiqa=True),
    "agenticir": Rules("AgenticIR", ("psnr-rgb", "ssim-y"), pyiqa=True, full_range=True, resample="pillow"),
    "4kagent": Rules("4KAgent", ("psnr-y", "ssim-y"), pyiqa=True, resample="pillow"),
    "cdd-11": Rules("CDD-11", ("psnr-rgb", "ssim-rgb"), uniform=True),
}


def luma(image: np.ndarray) -> np.ndarray:
    """Y of ITU-R BT.601, in 16..235, as restoration papers use it."""
    return image @ np.array([65.481, 128.553, 24.966], np.float32) / 255 + 16


def psnr(image: np.ndarray, truth: np.ndarray) -> float:
    """In decibels, capped so that one identical pair cannot swamp a mean."""
    error = float(np.square(image.astype(np.float32) - truth).mean(dtype=np.float64))
    return min(PSNR_CAP, 10 * math.log10(255**2 / max(error, 1e-12)))


@dataclass(frozen=True, kw_only=True)
class Convention:
    """library: whose figures PSNR and SSIM reproduce. border: the pixels that they leave out at each edge."""

    library: Library = "skimage"
    border: int = 0
    resample: Resampler = "opencv"

    @property
    def rules(self) -> Rules:
        return _RULES[self.library]

    def of(self, library: Library) -> "Convention":
        return replace(self, library=library, resample=_RULES[library].resample or self.resample)

    def psnr_y(self, image: np.ndarray, truth: np.ndarray) -> float:
        return self.psnr_rgb(self._luma(image), self._luma(truth))

    def psnr_rgb(self, image: np.ndarray, truth: np.ndarray) -> float:
        return psnr(self._inner(image), self._inner(truth))

    def ssim_y(self, image: np.ndarray, truth: np.ndarray) -> float:
        return self.ssim_rgb(self._luma(image), self._luma(truth))

    def ssim_rgb(self, image: np.ndarray, truth: np.ndarray) -> float:
        exact, local = not self.rules.pyiqa, self._local
        sample = 1 / (1 - _UNIFORM_WINDOW**-2) if self.rules.uniform else 1
        x, y = (self._inner(plane if exact else plane.round()).astype(np.float64) for plane in (image, truth))
        mean_x, mean_y = local(x), local(y)
        product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
        covariance, variances = sample * (local(x * y) - product), sample * (local(x * x + y * y) - squares)
        structure = (2 * covariance + _C2) / (variances + _C2)
        return float(
            np.mean((2 * product + _C1) / (squares + _C1) * (structure if exact else structure.clip(0)))
        )

    def at_size_of(self, image: np.ndarray, truth: np.ndarray) -> np.ndarray:
        size = truth.shape[1], len(truth)
        if self.resample == "opencv" and len(image) <= len(truth):  # OpenCV would alias in a reduction.
            return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
        return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))

    def __str__(self) -> str:
        y = "full-range luma (YIQ)" if self.rules.full_range else "BT.601 luma in 16..235 (YCbCr)"
        window = "a uniform 7-pixel" if self.rules.uniform else "an 11-pixel Gaussian"
        enlarger = "OpenCV" if self.resample == "opencv" else "Pillow"
        return (
            f"Colour space: 8-bit RGB; Y is {y}. PSNR and SSIM are as in {self.rules.source}, with {window} "
            f"window, and PSNR capped at {PSNR_CAP:g} dB. Border: {self.border} pixels left out. "
            f"Resampling to the truth's size: bicubic, by {enlarger} to enlarge and Pillow to reduce."
        )

    def _luma(self, image: np.ndarray) -> np.ndarray:
        return image @ np.array([0.299, 0.587, 0.114], np.float32) if self.rules.full_range else luma(image)

    def _inner(self, image: np.ndarray) -> np.ndarray:
        if min(image.shape[:2]) < 2 * self.border + _WINDOW:
            raise PhotoError(f"a border of {self.border} pixels leaves too little to measure")
        return image[self.border : len(image) - self.border, self.border : image.shape[1] - self.border]

    def _local(self, plane: np.ndarray) -> np.ndarray:
        """The mean in each window that lies wholly inside."""
        side = _UNIFORM_WINDOW if self.rules.uniform else _WINDOW
        size, reach = (side, side), side // 2
        means = cv2.blur(plane, size) if self.rules.uniform else cv2.GaussianBlur(plane, size, _SIGMA)
        return means[reach:-reach, reach:-reach]
