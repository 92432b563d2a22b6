"""Full-reference measures of H x W x 3 arrays of 8-bit RGB."""

import math

import numpy as np
from skimage.metrics import structural_similarity

PSNR_CAP = 50.0


def luma(image: np.ndarray) -> np.ndarray:
    """Y of ITU-R BT.601, in 16..235, as restoration papers use it."""
    return image @ np.array([65.481, 128.553, 24.966], np.float32) / 255 + 16


def psnr(image: np.ndarray, truth: np.ndarray) -> float:
    """In decibels, capped so that one identical pair cannot swamp a mean."""
    error = float(np.square(image.astype(np.float32) - truth).mean(dtype=np.float64))
    return min(PSNR_CAP, 10 * math.log10(255**2 / max(error, 1e-12)))


def ssim(image: np.ndarray, truth: np.ndarray) -> float:
    """On luma, with the Gaussian window of Wang et al. (2004)."""
    return float(
        structural_similarity(
            luma(image), luma(truth), data_range=255, gaussian_weights=True, use_sample_covariance=False
        )
    )
