"""From a model of aligned faces to a tool for any photo.

A tile may hold only a part of a face, so the model runs once, in `fit`, on the photo as it was before any
step. Its change to each face is then added to whatever the earlier steps have made of it.
"""

import hashlib
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from sear import Call, Proxy, Tool
from sear.imaging import luma, resize, sample
from sear_tools.faces.alignment import Face
from sear_tools.faces.finding import array_of, close_view, size_of
from sear_tools.faces.softness import MOST_FACES, TASK
from sear_tools.filters import box
from sear_tools.noise.denoisers import noise_level

SIDE = 512
_COLOUR = 1 / 20  # Of a face's square. What is broader than this is colour and light, and is kept.
_LIKENESS = 40  # the side at which faces are compared
_MOST_UNLIKE = 0.24  # Of the training portraits, a blurred one's truth has up to 0.17; another person, 0.55.
_DETAIL, _NEAR = 4, 3  # radii, in pixels
_GRAIN_KEPT = 0.6
log = logging.getLogger("sear")


@dataclass(frozen=True)
class _Piece:
    """planes: the face before any step, in the present contrast; the model's change to it; and its oval.
    window: where they lie, in shares of the frame.
    """

    planes: Tensor
    window: Tensor


def face_tool(restore: Callable[[Tensor], Tensor], **limits: Any) -> Tool:
    """`restore` maps one aligned face of 512 pixels to another. `limits` are the other fields of `Tool`."""
    latest: dict[bytes, np.ndarray] = {}  # A search fits a tool anew after every sequence of steps.

    def fit(proxy: Proxy) -> tuple[list[_Piece], float]:
        nonlocal latest
        (image, faces), pieces, known, latest = close_view(proxy, 2 * SIDE), [], latest, {}
        for face in faces[:MOST_FACES]:
            square = face.aligned(image, SIDE).clip(0, 1)
            if (key := hashlib.sha256(square.tobytes()).digest()) not in known:
                known[key] = array_of(restore(_tensor(square).to(proxy.crops.device)).float().clamp(0, 1))
            latest[key] = known[key]
            change = _in_its_colours(known[key] - square)
            if unlikeness(square, change, face.side) <= _MOST_UNLIKE:
                pieces.append(_piece(proxy, image, face, change))
            else:
                log.warning("%s made another face of one, which is left as it was", limits["name"])
        return pieces, float(noise_level(proxy)[0])

    return Tool(task=TASK, fit=fit, apply=_apply, reach=2 * (_DETAIL + _NEAR) + 2, **limits)


def _tensor(image: np.ndarray) -> Tensor:
    return torch.from_numpy(image).permute(2, 0, 1)[None].contiguous()


def _in_its_colours(change: np.ndarray) -> np.ndarray:
    small = cv2.resize(change, (SIDE // 8, SIDE // 8), interpolation=cv2.INTER_AREA)
    broad = cv2.GaussianBlur(small, (0, 0), _COLOUR * len(small))
    return change - cv2.resize(broad, (SIDE, SIDE))


def unlikeness(square: np.ndarray, change: np.ndarray, side: float) -> float:
    """How much of the change is left when the face is reduced again, against the contrast of its features."""
    size = round(min(_LIKENESS, side / 3))
    features = np.s_[round(0.35 * size) : round(0.85 * size), round(0.27 * size) : round(0.73 * size)]
    had, added = (
        cv2.GaussianBlur(cv2.resize(one, (size, size), interpolation=cv2.INTER_AREA), (0, 0), 0.8)[features]
        for one in (square, change)
    )
    return math.sqrt(np.square(added).mean() / (had.var((0, 1)).mean() + 1e-5))


def _piece(proxy: Proxy, image: np.ndarray, face: Face, change: np.ndarray) -> _Piece:
    """At the size that the picture has now, unless that is far more than the model's."""
    size = size_of(proxy, proxy.crops)
    factor = min(1.0, 2 * SIDE / face.resized(image.shape, size).side)
    height, width = (round(side * factor) for side in size)
    now = face.resized(image.shape, (height, width))
    left, top, right, bottom = place = now.box((height, width))
    window = torch.tensor([left / width, top / height, right / width, bottom / height])
    across, down = image.shape[1] / width, len(image) / height
    matrix = np.array([[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    before = cv2.warpAffine(image, matrix, (right - left, bottom - top), None, flags, cv2.BORDER_REPLICATE)
    change = now.put_back(change, place)
    if _is_monochrome(before):
        change = np.repeat(change.mean(2, keepdims=True), 3, 2)  # Face models like to tint lips and eyes.
    contrast = _contrast_gained(proxy, image, face)
    planes = _tensor(np.dstack([contrast * before, contrast * change, now.oval(place)]))
    return _Piece(planes.to(proxy.crops.device), window.to(proxy.crops.device))


def _is_monochrome(image: np.ndarray) -> bool:
    """Whether its colours follow from its lightness to within a level, as in a sepia print."""
    colours = cv2.resize(image, (24, 24), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    curves = np.vander(colours.mean(1), 4)
    return bool((curves @ np.linalg.lstsq(curves, colours, rcond=None)[0] - colours).std() < 1 / 255)


def _contrast_gained(proxy: Proxy, image: np.ndarray, face: Face) -> float:
    """Around the face, by the earlier steps. The overview shows those that change tone."""
    size = proxy.overview.shape[-2:]
    left, top, right, bottom = face.resized(image.shape, size).box(size)
    before = cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)
    had, has = (
        float(one[top:bottom, left:right].mean(2).std()) for one in (before, array_of(proxy.overview))
    )
    return (has + 1e-3) / (had + 1e-3)


def _apply(pixels: Tensor, call: Call) -> Tensor:
    (pieces, grain), crops = call.fitted, []
    for crop, window in zip(pixels.split(1), call.windows, strict=True):
        result, free = crop, torch.ones_like(crop[:, :1])
        for piece in pieces:
            if (window[:2] < piece.window[2:]).all() and (window[2:] > piece.window[:2]).all():
                before, change, oval = _part(piece, window, crop).split((3, 3, 1), 1)
                result = result + free * oval * _added(crop, before, change, grain)
                free = free * (1 - oval)  # Faces may touch.
        crops.append(result)
    return pixels.lerp(torch.cat(crops), call.strength)


def _part(piece: _Piece, window: Tensor, like: Tensor) -> Tensor:
    corner, extent = piece.window[:2].repeat(2), (piece.window[2:] - piece.window[:2]).repeat(2)
    within, planes = (window - corner) / extent, piece.planes
    if (width := round(like.shape[-1] / float(within[2] - within[0]))) < planes.shape[-1] - 1:
        planes = resize(planes, max(1, width * planes.shape[-2] // planes.shape[-1]), max(1, width))
    return sample(planes, within[None], like)


def _added(now: Tensor, before: Tensor, change: Tensor, grain: float) -> Tensor:
    """The model's change, less what earlier steps have done of it, and with the photo's grain left in."""
    done, wanted = (one - box(one, _DETAIL) for one in (now - before, change))
    shared = box((done * wanted).sum(1, True), _NEAR) / (box(done.square().sum(1, True), _NEAR) + 1e-5)
    change = change - shared.clamp(0, 1) * done
    fine, fine_change = (luma(one - box(one, 1)) for one in (now, change))
    lost = (-fine_change * fine.sign()).clamp(min=0).minimum(fine.abs().clamp(max=2 * grain))
    return change + _GRAIN_KEPT * lost * fine.sign()
