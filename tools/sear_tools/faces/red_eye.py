"""Pupils that a flash has lit red: finding them, and making them dark again."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor

from sear import Call, Finding, Proxy, Region, Tool
from sear_tools.declare import classical
from sear_tools.faces.alignment import Face
from sear_tools.faces.finding import NO_DETECTOR, array_of, close_view, find, has_detector

_JUDGED, _LEAST = 384, 56  # sides of a face's square: at which it is searched, and under which it is not
# In shares of that side: how far from its landmark a pupil is looked for, and its least and greatest radius.
_AROUND, _OFF, _SMALL, _LARGE = 0.085, 0.052, 0.005, 0.032
_RED, _REDDER = 0.42, 0.22  # the least `_redness` of a pupil, and its lead over what surrounds it
_GLOW = 0.22  # Its red is this far above its green. A dark iris can be as red, but is dimmer.
_ROUND = 0.55  # It fills this share of the least circle around it.
_CATCHLIGHT = 0.6  # From here in green and blue, a pixel is the flash's own image.


def _redness(image: np.ndarray) -> np.ndarray:
    """Near 1 for pure red. Skin and brown eyes have far more green than blue, and get little."""
    red, green, blue = image[..., 0], image[..., 1], image[..., 2]
    return (red - green - 0.8 * (green - blue).clip(0) - 0.3 * (blue - green).clip(0)) / (red + 0.12)


def _pupils(image: np.ndarray, faces: list[Face]) -> Iterator[tuple[tuple[slice, slice], np.ndarray]]:
    """The place around each red one, and how much of each pixel there it covers."""
    for face in (face for face in faces if face.side >= _LEAST):
        for eye in face.landmarks[:2]:
            reach = _AROUND * face.side
            top, left = (max(0, round(middle - reach)) for middle in (eye.imag, eye.real))
            place = np.s_[top : max(0, round(eye.imag + reach)), left : max(0, round(eye.real + reach))]
            if min(image[place].shape[:2]) > 4:
                cover = _pupil(image[place], eye - complex(left, top), face.side)
                if cover is not None:
                    yield place, cover


def _pupil(patch: np.ndarray, eye: complex, side: float) -> np.ndarray | None:
    plain = _redness(patch)
    redness = cv2.GaussianBlur(plain, (0, 0), max(0.3, side / 500))
    y, x = np.indices(redness.shape) + 0.5
    near = np.where(abs(x + 1j * y - eye) < _OFF * side, redness, -1)
    peak, usual = float(near.max()), float(np.median(redness))
    if peak < max(_RED, usual + _REDDER):
        return None
    labels = cv2.connectedComponents((redness > usual + 0.55 * (peak - usual)).view(np.uint8))[1]
    points = cv2.findNonZero((labels == labels.flat[near.argmax()]).view(np.uint8))
    disc = cv2.fillConvexPoly(np.zeros(redness.shape, np.uint8), cv2.convexHull(points), 1)
    (across, down), radius = cv2.minEnclosingCircle(points)
    radius, area = radius + 0.5, int(disc.sum())
    off = abs(complex(across + 0.5, down + 0.5) - eye) / side
    least = _SMALL + off / 10  # The corner of an eye is red too, but small.
    if off > _OFF or radius > _LARGE * side or area < math.pi * max(_ROUND * radius**2, (least * side) ** 2):
        return None
    rim = 2 * max(1, round(radius / 4)) + 1
    reached = cv2.dilate(disc, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (rim, rim)))
    around = float(np.median(plain[(cv2.dilate(reached, np.ones((3, 3), np.uint8)) > reached)]))
    glow = np.quantile((patch[..., 0] - patch[..., 1])[disc > 0], 0.75)
    if peak < around + _REDDER or glow < _GLOW:
        return None
    edge = ((plain - max(around, 0.1)) / (peak - around) * 2 - 0.2).clip(0, 1)
    return np.maximum(disc, reached * edge) * ((_CATCHLIGHT - patch[..., 1:].min(2)) * 8).clip(0, 1)


def detect(proxy: Proxy, scale: int) -> Finding:
    if not has_detector():
        return Finding()
    return Finding(0.97, 2) if any(_pupils(*close_view(proxy, _JUDGED))) else Finding()


def locate(picture: Tensor, device: torch.device) -> Region:
    image, mask = array_of(picture), np.zeros(picture.shape[-2:], np.float16)
    for place, cover in _pupils(image, find(image)):
        mask[place] = np.maximum(mask[place], cover)
    return Region(torch.from_numpy(mask)[None, None], "" if has_detector() else NO_DETECTOR)


def gain(before: Tensor, after: Tensor, mask: Tensor) -> float:
    """How much less red there is under the mask, in decibels."""
    had, has = (
        float(((crops[:, :1] - crops[:, 1:2]).clamp(min=0).square() * mask).sum() / (mask.sum() + 1e-6))
        for crops in (before, after)
    )
    return 10 * math.log10((had + 0.01) / (has + 0.01))


def _darken(pixels: Tensor, call: Call) -> Tensor:
    """The glow hardly reaches green and blue, so the lesser of them is the pupil as it should be."""
    grey = pixels[:, 1:].amin(1, keepdim=True)
    glow = (pixels[:, :1] - grey).clamp(min=0)
    return pixels.lerp((grey * (1 - glow)).expand_as(pixels), min(1.0, call.strength))


def tools() -> list[Tool]:
    summary = "darkens red pupils, and keeps their catchlights"
    return [
        classical(name="red-eye", task="red_eye", summary=summary, apply=_darken, reach=0)
    ] * has_detector()
