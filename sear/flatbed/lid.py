"""Telling the scanner's lid from what lies under it."""

import cv2
import numpy as np

_RIM = 0.01  # of the long side: the strip along the scan's edges in which the lid is looked for
_ALIKE, _LEAST_LID = 0.04, 0.2  # This share of that strip must be so near to one colour.
_FAINTEST, _COARSEST = 0.008, 0.06  # bounds on its grain
_GRID = 4  # The lid's shading is fitted on every so many pixels.


def colours(samples: np.ndarray) -> np.ndarray:
    """As H x W x 3, in 0..1."""
    white = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    return (samples if samples.ndim == 3 else np.dstack([samples] * 3)).astype(np.float32) / white


def contrast(image: np.ndarray) -> np.ndarray | None:
    """How far each pixel is from the lid, where 1 is just more than the lid's own grain. None: no lid shows.

    image: H x W x 3, in 0..1. The lid may have any one colour, with a smooth shading.
    """
    image = cv2.GaussianBlur(image, (0, 0), 0.7)
    coarse = image[1::_GRID, 1::_GRID]
    depth = max(1, round(_RIM * max(coarse.shape)))
    rim = np.ones(coarse.shape[:2], bool)
    rim[depth:-depth, depth:-depth] = False
    tried = coarse[rim][:: max(1, rim.sum() // 200)]
    alike = (np.abs(tried[:, None] - tried).max(2) < _ALIKE).mean(1)
    if alike.max() < _LEAST_LID:
        return None
    lid = rim & (_distance(coarse, tried[alike.argmax()]) < _ALIKE)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in coarse.shape[:2]), indexing="ij")
    terms = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    for _ in range(5):
        known = terms[lid]
        weights = np.linalg.solve(known.T @ known + np.diag([1e-6, 1, 1, 1, 1, 1]), known.T @ coarse[lid])
        shading = (terms @ weights).astype(np.float32)
        distance = _distance(coarse, shading)
        grain = max(_FAINTEST, 3 * float(np.median(distance[lid])))
        _, parts = cv2.connectedComponents((distance < grain).view(np.uint8))
        lid = np.isin(parts, np.asarray(parts)[rim]) & (distance < grain)
    if grain > _COARSEST:
        return None
    return _distance(image, cv2.resize(shading, image.shape[1::-1])) / grain


def _distance(image: np.ndarray, other: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(np.abs(image - other))
    return np.maximum(np.maximum(red, green), blue)
