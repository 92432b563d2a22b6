"""Faces: worn portraits, small ones enlarged, red eyes, and the way to and from a face model.

PHOTOS holds the folders faces (aligned as in FFHQ), everyday and finished.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from benchmarks.enlargers import web_picture
from benchmarks.harness import table
from benchmarks.scans import Line, moved
from sear import Proxy, Restorer, Settings
from sear.bench import vgg
from sear.bench.cases import photos_in, read_rgb
from sear.bench.damage import degrade
from sear.bench.metrics import psnr
from sear.imaging import compress, from_bytes, to_bytes
from sear.imaging.pixels import to_tensor
from sear.models import install
from sear.models.catalogue import FACE_DETECTOR, catalogue
from sear_tools.faces import red_eye, softness
from sear_tools.faces.finding import close_view
from sear_tools.faces.restoring import SIDE, face_tool

_EYES, _FEATURES = (0.25, 0.39, 0.75, 0.55), (0.25, 0.375, 0.75, 0.8125)  # left, top, right and bottom
_HARMED = 15  # pixels
_TILTS = (0, 15, -15, 30, -30, 40)  # degrees
_YARDSTICK = "yardstick"


def _part(image: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    left, top, right, bottom = (round(edge * len(image)) for edge in box)
    return image[top:bottom, left:right]


def _faces(photos: Path) -> list[np.ndarray]:
    return [read_rgb(path) for path in photos_in(photos / "faces")]


def _sepia(face: np.ndarray) -> np.ndarray:
    grey = cv2.resize(face, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) @ [0.299, 0.587, 0.114] / 255
    return to_bytes(0.08 + 0.85 * grey[..., None] ** np.array([0.85, 1, 1.3]))


def worn(photos: Path) -> list[Line]:
    harmed, gains = [], []
    with Restorer(Settings(expect="prints", only=("scratches",), upscale=1, no_memory=True)) as restorer:
        for seed, truth in enumerate(map(_sepia, _faces(photos))):
            scan = degrade(truth, "scratches", default_rng(seed))
            result = restorer.restore(scan).image
            harmed.append(_part(moved(result, truth) & (scan == truth).all(2), _EYES).sum() > _HARMED)
            gains.append(psnr(result, truth) - psnr(scan, truth))
    return [
        (
            f"worn sepia portraits with over {_HARMED} undamaged pixels moved around the eyes; mean gain",
            f"{sum(harmed)} of {len(harmed)}; {fmean(gains):+.1f} dB",
        )
    ]


def enlarged(photos: Path) -> list[Line]:
    truths, rng = _faces(photos), default_rng(0)
    pairs = [(web_picture(truth, rng), _part(truth, _FEATURES)) for truth in truths]
    with Restorer(Settings(no_memory=True)) as restorer:
        plain, own, best = (
            fmean(
                vgg.distance("lpips-vgg", _part(restorer.restore(small, steps=tool).image, _FEATURES), truth)
                for small, truth in pairs
            )
            for tool in ("lanczos-x4", "upscale-x4", _YARDSTICK)
        )
    return [
        (
            "web pictures x4, LPIPS on the features: Lanczos; `upscale-x4`; Real-ESRGAN",
            f"{plain:.3f}; {own:.3f}; {best:.3f}",
        ),
        ("its share of Real-ESRGAN's gain", f"{(plain - own) / (plain - best):.0%}"),
    ]


def flashed(face: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """With a red glow at the darkest place of each eye, as a JPEG; and how much of each pixel that covers."""
    image, side = from_bytes(face), len(face)
    y, x = np.indices(image.shape[:2]) / side
    darkness, cover = cv2.GaussianBlur(image.mean(2), (0, 0), side / 100), np.zeros(image.shape[:2])
    radius = rng.uniform(0.011, 0.018)
    for eye in (0.377, 0.623):
        middle = np.where(np.hypot(x - eye, 1.5 * (y - 0.47)) < 0.022, darkness, 1).argmin()
        cover += ((radius - np.hypot(x - x.flat[middle], y - y.flat[middle])) * side + 0.5).clip(0, 1)
    cover *= image.min(2) < 0.7  # The catchlight stays.
    glow = rng.uniform(0.5, 0.95) * np.array([1, *rng.uniform(0.08, 0.25) + rng.uniform(0, 0.08, 2)])
    image = (image + (glow - image) * cover[..., None]).astype(np.float32)
    return to_bytes(compress(image, 95)), cover


def red_eyes(photos: Path) -> list[Line]:
    cured, strayed, faces = [], 0, _faces(photos)
    with Restorer(Settings(only=("red_eye",), upscale=1, no_memory=True)) as restorer:
        for seed, face in enumerate(faces):
            red, cover = flashed(face, default_rng(seed))
            result = restorer.restore(red).image
            for half in np.split(np.arange(len(face)), 2):
                pupil = cover[:, half] > 0.9
                had, has = (float((one[:, half][pupil] @ [1, -1, 0]).mean()) for one in (red, result))
                cured.append(has < had / 4)
            near = cv2.dilate((cover > 0).view(np.uint8), np.ones((5, 5), np.uint8)) > 0
            strayed += bool(moved(result, red)[~near].any())
    others = [read_rgb(path) for folder in ("everyday", "finished") for path in photos_in(photos / folder)]
    named, elsewhere = (
        sum(red_eye.detect(Proxy.of(to_tensor(image)), 1).severity > 0 for image in images)
        for images in (faces, others)
    )
    return [
        ("red pupils that lose three quarters of their red", f"{sum(cured)} of {len(cured)}"),
        ("those portraits with a change over two pixels from a pupil", f"{strayed} of {len(faces)}"),
        (
            "red-eye found in the sound portraits; in other photos",
            f"{named} of {len(faces)}; {elsewhere} of {len(others)}",
        ),
    ]


def group(faces: list[np.ndarray]) -> np.ndarray:
    """Six of them in two rows, ever smaller and more tilted."""
    cells = []
    for place, (face, tilt) in enumerate(zip(faces, _TILTS, strict=True)):
        turn = cv2.getRotationMatrix2D((len(face) / 2,) * 2, tilt, 1 - place / 12)
        cells.append(cv2.warpAffine(face, turn, face.shape[:2], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE))
    return np.vstack([np.hstack(cells[:3]), np.hstack(cells[3:])])


def _knowing(soft: np.ndarray, truth: np.ndarray, shift: int) -> Callable[[Tensor], Tensor]:
    """A face model that returns the truth of the face that it is given or, with a `shift`, of another."""
    faces = close_view(Proxy.of(to_tensor(soft)), SIDE)[1]
    given, true = (
        torch.cat([to_tensor(face.aligned(image, SIDE)) for face in faces]) for image in (soft, truth)
    )
    return lambda face: true.roll(shift, 0)[(given - face).square().mean((1, 2, 3)).argmin()][None]


def face_models(photos: Path) -> list[Line]:
    faces, most, gains, replaced = _faces(photos), 0, list[float](), 0
    for first in range(0, len(faces) - 5, 6):
        truth = group(faces[first : first + 6])
        soft = to_bytes(compress(cv2.GaussianBlur(from_bytes(truth), (0, 0), 1.5), 70))
        models = {"same": torch.clone, "true": _knowing(soft, truth, 0), "other": _knowing(soft, truth, 1)}
        with Restorer(
            Settings(no_memory=True), tools=[face_tool(f, name=name) for name, f in models.items()]
        ) as restorer:
            results = [restorer.restore(soft, steps=name).image for name in models]
        cells = (
            [_part(cell, _FEATURES) for row in np.vsplit(image, 2) for cell in np.hsplit(row, 3)]
            for image in (soft, truth, *results[1:])
        )
        most = max(most, int(np.abs(results[0].astype(int) - soft).max()))
        for given, clean, true, other in zip(*cells, strict=True):
            gains.append(psnr(true, clean) - psnr(given, clean))
            replaced += bool(moved(other, given).any())
    return [
        ("a face model that returns its input: greatest change, in levels", str(most)),
        (
            f"the truth, at tilts of up to {max(_TILTS)} degrees: faces that gain; least and mean gain",
            f"{sum(gain > 0 for gain in gains)} of {len(gains)}; {min(gains):+.1f}, {fmean(gains):+.1f} dB",
        ),
        ("another person: faces changed", f"{replaced} of {len(gains)}"),
    ]


def noticed(photos: Path) -> list[Line]:
    """Each face in the corner of a sharp scene, as it is and blurred by two pixels."""
    faces, scenes = _faces(photos), [read_rgb(path) for path in photos_in(photos / "everyday")]

    def is_soft(image: np.ndarray) -> bool:
        return softness.detect(Proxy.of(to_tensor(image)), 1).severity > 0

    counts = [0, 0]
    for face, large in zip(faces, scenes, strict=False):
        scene = cv2.resize(large, (768, 768), interpolation=cv2.INTER_AREA)
        for blurred, portrait in enumerate((face, cv2.GaussianBlur(face, (0, 0), 2))):
            scene[64 : 64 + len(face), 64 : 64 + len(face)] = portrait
            counts[blurred] += is_soft(scene)
    return [
        (
            "`soft_faces` found in a sharp scene: a sharp face; a blurred one",
            f"{counts[0]}; {counts[1]} of {len(faces)}",
        ),
        ("the same in everyday photos", f"{sum(map(is_soft, scenes))} of {len(scenes)}"),
    ]


_PARTS = {part.__name__: part for part in (worn, enlarged, red_eyes, face_models, noticed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("detector", type=Path, help="YuNet's weights")
    parser.add_argument("yardstick", type=Path, help="the weights of Real-ESRGAN's general model")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        install.pull(catalogue()[FACE_DETECTOR], str(given.detector))
        install.add(given.yardstick, "low_resolution", _YARDSTICK)
        lines = [line for name in given.parts for line in _PARTS[name](given.photos)]
    print(table("Faces", ("Measure", "Result"), lines).rstrip())


if __name__ == "__main__":
    main()
