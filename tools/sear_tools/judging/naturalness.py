"""How natural a picture's fine texture is: NIQE (Mittal, Soundararajan and Bovik, 2013), refitted.

Unlike the original it uses 32-pixel patches, so that it works on the proxy's crops.
"""

import functools
import math

import cv2
import numpy as np
import torch
from safetensors.numpy import load_file

from sear import Proxy, Scorer
from sear.imaging import luma
from sear_tools.judging.patches import judged_patches
from sear_tools.networks.store import weights_path

PATCH = 32
_SHAPES = np.arange(0.2, 6, 0.01)
# For a generalised Gaussian of each shape: the squared mean magnitude over the mean square.
_RATIOS = np.array([math.gamma(2 / a) ** 2 / (math.gamma(1 / a) * math.gamma(3 / a)) for a in _SHAPES])


def features(crops: torch.Tensor) -> np.ndarray:
    """36 statistics of locally normalised brightness for each patch. Sides are multiples of 32."""
    plane = 255 * luma(crops).flatten(0, 2).cpu().numpy()
    return np.hstack(
        [_statistics(plane, PATCH), _statistics(cv2.resize(plane, None, fx=0.5, fy=0.5), PATCH // 2)]
    )


def _statistics(plane: np.ndarray, side: int) -> np.ndarray:
    mean = cv2.GaussianBlur(plane, (7, 7), 7 / 6)
    deviation = np.sqrt(np.abs(cv2.GaussianBlur(plane * plane, (7, 7), 7 / 6) - mean * mean))
    normal = (plane - mean) / (deviation + 1)
    pairs = [normal * np.roll(normal, shift, (0, 1)) for shift in ((0, 1), (1, 0), (1, 1), (1, -1))]
    tiled = np.stack([normal, *pairs]).reshape(5, -1, side, plane.shape[1] // side, side)
    values = tiled.transpose(0, 1, 3, 2, 4).reshape(5, -1, side * side)

    # Each set of values is fitted with an asymmetric generalised Gaussian, by its moments.
    below, above = np.minimum(values, 0), np.maximum(values, 0)
    energies = [np.einsum("fpi,fpi->fp", half, half) + 1e-6 for half in (below, above)]
    negative = (values < 0).sum(2)
    left, right = np.sqrt(energies[0] / (negative + 1)), np.sqrt(energies[1] / (side * side - negative + 1))
    skew = left / right
    ratio = (above.sum(2) - below.sum(2)) ** 2 / (side * side * (energies[0] + energies[1]))
    shape = np.interp(ratio * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2, _RATIOS, _SHAPES)
    offset = (right - left) * np.sqrt(np.interp(shape, _SHAPES, _RATIOS))
    return np.vstack([shape, (left[:1] + right[:1]) / 2, offset[1:], left[1:], right[1:]]).T


@functools.cache
def _pristine() -> dict[str, np.ndarray]:
    return load_file(weights_path("naturalness"))


def niqe(source: Proxy, candidate: Proxy) -> float:
    """The distance from the statistics of clean photos."""
    rows = features(judged_patches(candidate, candidate.crops, PATCH))
    gap, spread = rows.mean(0) - _pristine()["mean"], np.cov(rows.T, bias=True) if len(rows) > 1 else 0
    return math.sqrt(
        gap @ np.linalg.solve((_pristine()["covariance"] + spread) / 2 + 1e-6 * np.eye(len(gap)), gap)
    )


SCORERS = [
    Scorer(name="niqe", score=niqe, higher_is_better=False, version="2"),
    # A small voice on a log scale: it settles near-ties against plastic smoothness, and no more.
    Scorer(
        name="naturalness",
        score=lambda s, c: math.log(niqe(s, c) + 2),
        higher_is_better=False,
        unit=3,
        version="2",
    ),
]
