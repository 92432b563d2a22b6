"""Finding the faces in a photo, with YuNet (Wu, Peng and Yu, 2023) if it is installed."""

import functools
import math
import threading
from pathlib import Path

import cv2
import numpy as np
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from sear import Proxy
from sear.models import is_installed, weights_of
from sear_tools.faces.alignment import Face

DETECTOR = "yunet"
NO_DETECTOR = f"no face can be found without the detector; run `sear models pull {DETECTOR}`"
# It finds faces of about 10 to 300 pixels, so a photo is searched with each of these numbers of pixels.
_AREAS = (500_000, 50_000)
_POSSIBLE, _SURE = 0.5, 0.8  # its scores: at first sight, and in the face's own square
_CHECKED = 128  # the side of that square
_SMALLEST = 16  # the least side of a picture, and of a face's square in it
_SUBJECT = 0.1  # The square of a subject's face has this share of the frame's long side, or more.
_lock = threading.Lock()  # The detector holds the size of the picture that it is working on.
_seen = WeakTensorKeyDictionary()


def has_detector() -> bool:
    return is_installed(DETECTOR)


def array_of(picture: Tensor) -> np.ndarray:
    """One picture, as H x W x 3."""
    return picture[0].permute(1, 2, 0).cpu().numpy()


def find(image: np.ndarray) -> list[Face]:
    """The largest first, in RGB of floats or whole numbers. Without the detector there are none."""
    if not has_detector() or min(image.shape[:2]) < _SMALLEST:
        return []
    faces, seen = list[Face](), image
    for area in _AREAS:
        if faces and image[..., 0].size <= 2 * area:
            break
        seen = _as_bytes(seen, min(2.0, math.sqrt(area / seen[..., 0].size)))
        for rough in _detect(seen, _POSSIBLE):
            face = rough.resized(seen.shape, image.shape)
            is_new = all(abs(face.at(0.5 + 0.5j) - old.at(0.5 + 0.5j)) > 0.2 * old.side for old in faces)
            if is_new and face.side >= _SMALLEST and (checked := _checked(face, image)):
                faces.append(checked)
    return sorted(faces, key=lambda face: -face.side)


def faces_in(samples: Tensor) -> list[tuple[int, int, int, int]]:
    """The boxes of the features of those that the photo is about. Without the detector there are none."""
    if not has_detector():
        return []
    faces, shape = find(array_of(samples)), samples.shape[-2:]
    least = max(_SUBJECT * max(shape), faces[0].side / 2 if faces else 0)
    return [face.box(shape, 0.6) for face in faces if face.side >= least]


def size_of(proxy: Proxy, crops: Tensor) -> tuple[int, int]:
    """The height and width of the whole picture of which `crops` are pieces."""
    left, top, right, bottom = proxy.windows[0].tolist()
    return round(crops.shape[-2] / (bottom - top)), round(crops.shape[-1] / (right - left))


def close_view(proxy: Proxy, side: int) -> tuple[np.ndarray, list[Face]]:
    """The photo before any step, and its faces. It is reduced as far as leaves each face's square `side`."""
    if proxy.original not in _seen:
        view = proxy.view(4 * _AREAS[0])
        _seen[proxy.original] = view.shape[-2:], find(array_of(view))
    shape, faces = _seen[proxy.original]
    if not faces:
        return array_of(proxy.overview), []
    image = array_of(proxy.view(round(math.prod(shape) * (side / faces[-1].side) ** 2) + 1))
    return image, [face.resized(shape, image.shape) for face in faces]


def _checked(face: Face, image: np.ndarray) -> Face | None:
    """Looked at again in its own square, where it is upright: the landmarks of a tilted face are rough."""
    for least in (_POSSIBLE, _SURE):
        again = _detect(_as_bytes(face.aligned(image, _CHECKED), 1), least)
        again = [one for one in again if abs(one.at(0.5 + 0.5j) / _CHECKED - (0.5 + 0.5j)) < 0.2]
        if not again:
            return None
        face = Face(face.at(0) + face.top_edge * again[0].landmarks / _CHECKED)
    left, top, right, bottom = face.box(image.shape, 0.5)
    return face if min(right - left, bottom - top) > 2 else None


def _as_bytes(image: np.ndarray, factor: float) -> np.ndarray:
    size = [max(1, round(side * factor)) for side in image.shape[1::-1]]
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
    white = 1 if image.dtype.kind == "f" else 256**image.itemsize - 1
    return cv2.convertScaleAbs(image, alpha=255 / white)


def _detect(image: np.ndarray, least: float) -> list[Face]:
    """The surest first."""
    with _lock:
        detector = _detector(weights_of(DETECTOR))
        detector.setInputSize(image.shape[1::-1])
        rows = detector.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
    return [
        Face(row[4:14:2] + 1j * row[5:14:2]) for row in (() if rows is None else rows) if row[14] >= least
    ]


@functools.cache
def _detector(path: Path) -> cv2.FaceDetectorYN:
    log = cv2.utils.logging  # OpenCV 5 warns that it ignores a choice of device, though none is made.
    level = log.setLogLevel(log.LOG_LEVEL_ERROR)
    try:
        weights, nothing = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
        return cv2.FaceDetectorYN.create("onnx", weights, nothing, (_CHECKED, _CHECKED), _POSSIBLE)
    finally:
        log.setLogLevel(level)
