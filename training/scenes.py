"""Whole photos with a random mix of faults, or none, as the diagnoser and the critic will meet them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from training import faults
from training.faults import Fault
from training.photos import Photos

_SIDE = 336
_ODDS = {
    "rain": 1.0,
    "haze": 0.6,
    "dark": 0.8,
    "motion": 1.6,
    "defocus": 1.3,
    "noise": 1.7,
    "lowres": 1.1,
    "jpeg": 1.1,
}
_LEVELS = (0.5, 1.5, 2.5, 3.5, 4.0)
# Where each measure of damage crosses those levels: RMS in 8-bit steps, blur in pixels, minus JPEG quality.
_SCALES = {
    "noise": (1.5, 5, 12, 28, 50),
    "rain": (2, 7, 15, 30, 50),
    "motion_blur": (0.8, 2, 3.5, 6, 10),
    "defocus_blur": (0.8, 2, 3.5, 5, 7),
    "jpeg": (-80, -60, -35, -12, -5),
}


@dataclass(frozen=True)
class Scene:
    clean: np.ndarray
    damaged: np.ndarray
    faults: list[Fault]
    levels: dict[str, float]  # of the local faults, on the continuous 0..4 scale

    @property
    def scale(self) -> int:
        return len(self.clean) // len(self.damaged)

    @property
    def tasks(self) -> set[str]:
        return {fault.task for fault in self.faults}


def scene(photos: Photos, rng: Generator) -> Scene:
    count = rng.choice(4, p=(0.16, 0.3, 0.38, 0.16))
    odds = np.array(list(_ODDS.values()))
    kinds = set(rng.choice(list(_ODDS), count, replace=False, p=odds / odds.sum()))
    camera = rng.random() < (0.55 if count == 1 else 0.3)
    if "lowres" in kinds:
        clean = photos.patch(448, rng)
    else:
        # A camera's full-size file is softer than a reduced photo, and that is no fault.
        soft = rng.random() < (0.55 if camera else 0.1)
        clean = photos.patch(_SIDE, rng, rng.uniform(1, 2.3) if soft else 1 if rng.random() < 0.7 else 0.7)
    if rng.random() < 0.08:  # nor is a shallow depth of field
        clean = faults.in_part(faults.defocus(rng), rng.uniform(0.2, 0.6), rng).render(clean)
    clean = faults.quantise(clean)

    chain, damaged, levels = _chain(kinds, camera, rng), clean, {}
    for fault in chain:
        before, damaged = damaged, faults.render(damaged, [fault])
        if fault.task in ("noise", "rain"):
            amount = float((damaged - before)[::3, ::3].std()) * 255
        else:
            amount = -fault.amount if fault.task == "jpeg" else fault.amount
        if fault.task in _SCALES:
            amount /= 3 if "lowres" in kinds and len(before) == len(clean) else 1
            levels[fault.task] = float(np.interp(amount, _SCALES[fault.task], _LEVELS))
    if "jpeg" not in kinds and rng.random() < (0.6 if camera else 0.1):
        damaged = faults.jpeg(rng, 85, 98).render(damaged)
    return Scene(clean, faults.quantise(damaged), chain, levels)


def _chain(kinds: set[str], camera: bool, rng: Generator) -> list[Fault]:
    deep = "dark" in kinds and camera and rng.random() < 0.6
    tone = [faults.haze(rng)] if "haze" in kinds else [faults.dark(rng, deep=deep)] if "dark" in kinds else []
    blur = []
    if "motion" in kinds:
        blur.append(faults.motion(rng, "shake" if camera and rng.random() < 0.5 else None))
        if rng.random() < 0.06:
            blur[0] = faults.in_part(blur[0], rng.uniform(0.6, 0.9), rng)
    if "defocus" in kinds:
        blur.append(faults.defocus(rng))
    chain = [faults.rain(rng)] if "rain" in kinds else []
    chain += tone + blur if rng.random() < 0.5 else blur + tone
    noise = []
    if deep:
        noise = [faults.camera_noise(rng, 1.2, 5)]
    elif "noise" in kinds:
        noise = [faults.camera_noise(rng) if camera else faults.white_noise(rng)]
    reduction = [faults.lowres(rng)] if "lowres" in kinds else []
    chain += reduction + noise if camera else noise + reduction
    return chain + ([faults.jpeg(rng)] if "jpeg" in kinds else [])
