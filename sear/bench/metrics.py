"""PSNR and SSIM of H x W x 3 arrays of 8-bit RGB, and the conventions on which papers differ."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from sear.errors import PhotoError

PSNR_CAP = 50.0
_WINDOW, _SIGMA = 11, 1.5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Library = Literal["skimage", "pyiqa", "pyiqa-ycbcr"]
Resampler = Literal["opencv", "pillow"]


def luma(image: np.ndarray) -> np.ndarray:
    """Y of ITU-R BT.601, in 16..235, as restoration papers use it."""
    return image @ np.array([65.481, 128.553, 24.966], np.float32) / 255 + 16


def psnr(image: np.ndarray, truth: np.ndarray) -> float:
    """In decibels, capped so that one identical pair cannot swamp a mean."""
    error = float(np.square(image.astype(np.float32) - truth).mean(dtype=np.float64))
    return min(PSNR_CAP, 10 * math.log10(255**2 / max(error, 1e-12)))


def ssim(image: np.ndarray, truth: np.ndarray) -> float:
    """On luma, with the Gaussian window of Wang et al. (2004)."""
    return Convention().ssim_y(image, truth)


@dataclass(frozen=True, kw_only=True)
class Convention:
    """library: whose figures PSNR and SSIM reproduce. border: the pixels that they leave out at each edge."""

    library: Library = "skimage"
    border: int = 0
    resample: Resampler = "opencv"

    def psnr_y(self, image: np.ndarray, truth: np.ndarray) -> float:
        return self.psnr_rgb(self._luma(image), self._luma(truth))

    def psnr_rgb(self, image: np.ndarray, truth: np.ndarray) -> float:
        return psnr(self._inner(image), self._inner(truth))

    def ssim_y(self, image: np.ndarray, truth: np.ndarray) -> float:
        return self.ssim_rgb(self._luma(image), self._luma(truth))

    def ssim_rgb(self, image: np.ndarray, truth: np.ndarray) -> float:
        """pyiqa rounds the planes, and counts a negative correlation as none."""
        exact = self.library == "skimage"
        x, y = (self._inner(plane if exact else plane.round()).astype(np.float64) for plane in (image, truth))
        mean_x, mean_y = _local(x), _local(y)
        product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
        structure = (2 * (_local(x * y) - product) + _C2) / (_local(x * x + y * y) - squares + _C2)
        return float(
            np.mean((2 * product + _C1) / (squares + _C1) * (structure if exact else structure.clip(0)))
        )

    def at_size_of(self, image: np.ndarray, truth: np.ndarray) -> np.ndarray:
        size = truth.shape[1], len(truth)
        if self.resample == "opencv" and len(image) <= len(truth):  # OpenCV would alias in a reduction.
            return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
        return np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))

    def __str__(self) -> str:
        y = "full-range luma (YIQ)" if self.library == "pyiqa" else "BT.601 luma in 16..235 (YCbCr)"
        library = "scikit-image" if self.library == "skimage" else "pyiqa"
        enlarger = "OpenCV" if self.resample == "opencv" else "Pillow"
        return (
            f"Colour space: 8-bit RGB; Y is {y}. PSNR and SSIM are as in {library}, with an 11-pixel "
            f"Gaussian window, and PSNR capped at {PSNR_CAP:g} dB. Border: {self.border} pixels left out. "
            f"Resampling to the truth's size: bicubic, by {enlarger} to enlarge and Pillow to reduce."
        )

    def _luma(self, image: np.ndarray) -> np.ndarray:
        return image @ np.array([0.299, 0.587, 0.114], np.float32) if self.library == "pyiqa" else luma(image)

    def _inner(self, image: np.ndarray) -> np.ndarray:
        if min(image.shape[:2]) < 2 * self.border + _WINDOW:
            raise PhotoError(f"a border of {self.border} pixels leaves too little to measure")
        return image[self.border : len(image) - self.border, self.border : image.shape[1] - self.border]


def _local(plane: np.ndarray) -> np.ndarray:
    """The mean in each window that lies wholly inside."""
    reach = _WINDOW // 2
    return cv2.GaussianBlur(plane, (_WINDOW, _WINDOW), _SIGMA)[reach:-reach, reach:-reach]
