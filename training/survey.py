"""Damaged scenes reduced to what the blur estimator and the diagnoser read, made once and kept on disk."""

import math

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear.imaging.proxy import Proxy
from sear_tools.blur import spectrum
from sear_tools.judging import detail
from training import faults
from training.loop import Run, cached
from training.photos import Photos
from training.scenes import Scene, any_scene

SIDE = 96
SHAPES = ("none", "shake", "trail", "line", "disk", "gaussian")


def survey(run: Run, count: int, *, held_out: bool = False) -> dict[str, Tensor]:
    photos = Photos(run.photos, held_out=held_out)
    camera = Photos(run.camera, held_out=held_out) if run.camera else photos
    name = "survey-held-out" if held_out else "survey"
    return cached(name, count, lambda rng: _row(any_scene(photos, camera, rng), rng), run)


def _row(case: Scene, rng: Generator) -> dict[str, Tensor]:
    crops = Proxy.of(torch.from_numpy(case.damaged).permute(2, 0, 1)[None]).crops
    pieces = []
    for i in range(4):
        top, left = (8 * rng.integers((side - SIDE) // 8 + 1) for side in crops.shape[-2:])
        pieces.append(crops[i % len(crops), :, top : top + SIDE, left : left + SIDE].permute(1, 2, 0))
    blurs = {fault.task: fault.blur for fault in case.faults if fault.task.endswith("blur")}
    return {
        "crops": (torch.stack(pieces) * 255).round().byte()[None],
        "spectrum": spectrum.polar_spectrum(crops).half()[None],
        "small": torch.tensor([float(case.scale > 1)]),
        "levels": torch.tensor([[case.levels.get(task, 0.0) for task in detail.TASKS]]),
        "motion": _describe(blurs, "motion_blur", case.scale),
        "defocus": _describe(blurs, "defocus_blur", case.scale),
        "log_noise": torch.tensor([_log_noise(case)]),
    }


def _describe(blurs: dict[str, faults.Blur | None], task: str, scale: int) -> Tensor:
    """Shape, size and angle. Blur over part of the frame has no one kernel, and counts as a shake."""
    blur = blurs.get(task)
    if blur is None:
        return torch.tensor([[SHAPES.index("shake" if task in blurs else "none"), 1.0, 0.0]])
    return torch.tensor([[SHAPES.index(blur.shape), blur.size / scale, blur.angle]])


def _log_noise(case: Scene) -> float:
    """Noise and compression error against the power of the sharp picture's gradients."""
    sharp, damaged = case.clean[..., 1], case.damaged[..., 1]
    sharp = cv2.resize(sharp, damaged.shape, interpolation=cv2.INTER_AREA)
    level = np.nan_to_num(case.levels.get("noise", 0.0), nan=0.5)
    sigma = float(np.interp(level, (0, 0.5, 1.5, 2.5, 3.5, 4), (0.4, 1.5, 5, 12, 28, 50)))
    sigma = math.hypot(sigma, np.interp(case.levels.get("jpeg", 0.0), (0, 0.5, 4), (0, 1.5, 7)))
    contrast = 0.25 if case.tasks & {"dark", "haze"} else 1.0
    return math.log((sigma / 255) ** 2 / (contrast * float(np.diff(sharp).var()) + 1e-4))
