"""Transparency. The engine never sees it, so it is taken off on reading and put back on writing."""

import cv2
import numpy as np

_SOFT, _HARD = 0.85, 0.97
_STEEPNESS = 1.5
_ROUNDING = 0.4  # small pixels; it takes their steps out of the outline


def taken_off(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """From H x W x C: the colour as H x W or H x W x 3, and any alpha."""
    opacity = None
    if samples.shape[2] % 2 == 0:
        opacity = samples[..., -1].copy()
        samples = _fill_hidden(samples[..., :-1], opacity)
    return np.ascontiguousarray(samples[..., 0] if samples.shape[2] == 1 else samples), opacity


def resized(plane: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """A channel that the engine never saw, at the size of its result."""
    if plane.shape == pixels.shape[:2]:
        return plane
    values = plane.astype(np.float32) if plane.dtype.kind == "f" else plane
    return cv2.resize(values, pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR).astype(plane.dtype)


def fitted(alpha: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """At the size of the result. An outline that was one pixel wide still is; shadows and fades stay soft."""
    scale = len(pixels) / len(alpha)
    if scale <= 1 or alpha.min() == alpha.max():
        return resized(alpha, pixels)
    small, near, far = alpha.astype(np.float32), np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)
    low, high = cv2.erode(small, near), cv2.dilate(small, near)
    # An edge is hard if all of the change around it happens within three pixels.
    share = cv2.dilate(high - low, near) / (cv2.dilate(small, far) - cv2.erode(small, far)).clip(1e-6)
    hardness = ((share - _SOFT) / (_HARD - _SOFT)).clip(0, 1)
    smooth = cv2.resize(small, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    middle = resized((cv2.erode(low, near) + cv2.dilate(high, near)) / 2, pixels)
    steep = middle + _STEEPNESS * scale * (cv2.GaussianBlur(smooth, (0, 0), _ROUNDING * scale) - middle)
    smooth += resized(hardness, pixels) * (steep - smooth)
    result = smooth.clip(resized(low, pixels), resized(high, pixels))
    return (result if alpha.dtype.kind == "f" else result.round()).astype(alpha.dtype)


def _fill_hidden(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Replace the colour (H x W x C) of fully transparent pixels by a smooth continuation of what is visible.

    Such pixels hold anything, often black, which a filter would smear into the visible edge.
    """
    visible = alpha > 0
    if visible.all() or not visible.any():
        return colour
    weight = visible.astype(np.float32)
    planes = (_push_pull(plane.astype(np.float32) * weight, weight) for plane in colour.transpose(2, 0, 1))
    exact = colour.dtype.kind == "f"
    return np.dstack(
        [(plane.clip(0, 1) if exact else plane.round()).astype(colour.dtype) for plane in planes]
    )


def _push_pull(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Where a pixel has no weight, take the average from ever coarser copies until one has."""
    known = weight > 0
    if known.all():
        return weighted / weight
    height, width = weight.shape
    half = ((width + 1) // 2, (height + 1) // 2)
    coarse = _push_pull(
        *(cv2.resize(plane, half, interpolation=cv2.INTER_AREA) for plane in (weighted, weight))
    )
    return np.divide(weighted, weight, out=cv2.resize(coarse, (width, height)), where=known)


def unpremultiply(samples: np.ndarray) -> np.ndarray:
    """Straight alpha from associated alpha, which is the last channel."""
    white = np.iinfo(samples.dtype).max
    colour = samples[..., :-1] * (np.float32(white) / np.maximum(samples[..., -1:], 1))
    return np.dstack([colour.round().clip(0, white).astype(samples.dtype), samples[..., -1]])


def onto_white(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    white = np.iinfo(colour.dtype).max
    return (white - (white - colour) * (alpha[..., None] / np.float32(white))).round().astype(colour.dtype)
