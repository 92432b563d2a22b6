"""Whether a photo's faces are soft, where they are, and what a face model has gained."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from sear import Finding, Proxy, Region
from sear.imaging import luma
from sear.models import ModelError, installed_restorers
from sear_tools.faces.alignment import Face
from sear_tools.faces.finding import NO_DETECTOR, array_of, close_view, find, has_detector
from sear_tools.filters import box

TASK = "soft_faces"
MOST_FACES = 24  # A face model takes seconds for each.
_JUDGED, _LEAST = 256, 64  # sides of a face's square: at which it is judged, and under which it is not
_SOFT = 0.48  # as `sharpness` measures it. The training portraits have 0.54 to 0.94.
_MOST_GAIN = 4.0  # dB


def has_model() -> bool:
    try:
        return any(model.task == TASK for model in installed_restorers())
    except ModelError:  # Some model is broken, which is said when the tools are loaded.
        return False


def sharpness(image: np.ndarray, face: Face) -> float:
    """The steepest slopes of its features, against the same after a blur. It falls to 0 as they soften."""
    side = min(_JUDGED, round(face.side))
    plane = face.aligned(image, side).mean(2)
    features = np.s_[round(0.4 * side) : round(0.8 * side), round(0.3 * side) : round(0.7 * side)]
    fine, coarse = (
        np.quantile(np.hypot(*np.gradient(cv2.GaussianBlur(plane, (0, 0), sigma)))[features], 0.98)
        for sigma in (0.7, 2.0)
    )
    return math.log((fine + 1e-4) / (coarse + 1e-4))


def detect(proxy: Proxy, scale: int) -> Finding:
    """By the sharpest of the large faces: one in the background may be out of focus on purpose."""
    if not has_detector():
        return Finding()
    image, faces = close_view(proxy, _JUDGED)
    judged = [face for face in faces if face.side >= max(_LEAST, faces[0].side / 2)]
    if not judged:
        return Finding()
    lack = _SOFT - max(sharpness(image, face) for face in judged)
    return Finding(0.99 / (1 + math.exp(min(50, -40 * lack))), min(4.0, max(1.0, 1 + 10 * lack)))


def locate(picture: Tensor, device: torch.device) -> Region:
    faces, mask = find(array_of(picture)), torch.zeros(1, 1, *picture.shape[-2:], dtype=torch.half)
    for face in faces[:MOST_FACES]:
        left, top, right, bottom = place = face.box(picture.shape[-2:])
        mask[0, 0, top:bottom, left:right][torch.from_numpy(face.oval(place) > 0)] = 1
    too_many = f"of {len(faces)} faces, the {MOST_FACES} largest are restored" * (len(faces) > MOST_FACES)
    return Region(mask, too_many if has_detector() else NO_DETECTOR)


def gain(before: Tensor, after: Tensor, mask: Tensor) -> float:
    """How much steeper the edges under the mask have become, in decibels."""

    def steepness(crops: Tensor) -> float:
        plane = box(luma(crops), 1)
        slopes = plane.diff(dim=2)[..., 1:].square() + plane.diff(dim=3)[..., 1:, :].square()
        return float((slopes.square() * mask[..., 1:, 1:]).mean().sqrt()) + 1e-7

    return min(_MOST_GAIN, 10 * math.log10(steepness(after) / steepness(before)))
