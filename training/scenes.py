"""Whole photos with a random mix of faults, or none, as the diagnoser and the critic will meet them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import kernels
from training import faults, good, handheld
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
_TANGLES = (
    *["motion+lowres"] * 4,
    *["motion+defocus+noise", "defocus+lowres", "dark+noise"] * 2,
    *["motion+noise", "haze+noise", "dark+defocus+jpeg", "rain+noise+lowres", "rain+haze"],
    *["motion+jpeg", "motion+jpeg", "defocus+jpeg", "noise+jpeg", "rain+lowres"],
)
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
    levels: dict[str, float]  # of the local faults, on the continuous 0..4 scale; NaN where nobody knows

    @property
    def scale(self) -> int:
        return len(self.clean) // len(self.damaged)

    @property
    def tasks(self) -> set[str]:
        return {fault.task for fault in self.faults}


def any_scene(photos: Photos, camera: Photos, rng: Generator) -> Scene:
    """Of every kind, damaged or not."""
    kind = rng.choice(7, p=(0.34, 0.14, 0.22, 0.08, 0.08, 0.08, 0.06))
    make = (scene, tangled_scene, good_scene, enlarged_scene, soft_scene, grainy_scene, camera_scene)[kind]
    return make(camera if make is camera_scene else photos, rng)


def mixture(rng: Generator) -> set[str]:
    count = rng.choice(4, p=(0.16, 0.3, 0.38, 0.16))
    odds = np.array(list(_ODDS.values()))
    return set(rng.choice(list(_ODDS), count, replace=False, p=odds / odds.sum()))


def tangle(rng: Generator) -> set[str]:
    """Faults that hide or amplify each other, which random mixing draws too seldom to learn from."""
    kinds = set(_TANGLES[rng.integers(len(_TANGLES))].split("+"))
    return kinds | {kind for kind in ("haze", "dark") if rng.random() < 0.08}


def scene(photos: Photos, rng: Generator) -> Scene:
    kinds = mixture(rng)
    return _scene(photos, kinds, rng.random() < (0.55 if len(kinds) == 1 else 0.3), rng)


def tangled_scene(photos: Photos, rng: Generator) -> Scene:
    return _scene(photos, tangle(rng), rng.random() < 0.08, rng)


def snapshot_scene(photos: Photos, rng: Generator) -> Scene:
    """A snapshot that was shaken, out of focus or rained on, and then sharpened and saved by its camera."""
    clean = photos.patch(_SIDE, rng, rng.uniform(0.7, 1.3))
    unsure = {}
    if rng.random() < 0.25:
        unsure = {"dark": math.nan}
        clean = good.low_key(clean, rng) if rng.random() < 0.3 else faults.dark(rng).render(clean)
    clean = faults.quantise(clean.clip(0, 1))
    fault = (handheld.shake, handheld.missed_focus, handheld.downpour)[rng.choice(3, p=(0.58, 0.3, 0.12))](
        rng
    )
    damaged, levels = measured(clean, [fault])
    return Scene(clean, developed(damaged, rng), [fault], levels | unsure)


def developed(image: np.ndarray, rng: Generator) -> np.ndarray:
    """With no more grain, sharpening and compression than any snapshot has."""
    image = faults.render(image, [faults.camera_noise(rng, 0.2, 2.2)] * (rng.random() < 0.8))
    image = good.sharpened(image, rng) if rng.random() < 0.2 else image
    return faults.quantise(faults.render(image, [faults.jpeg(rng, 72, 98)] * (rng.random() < 0.65)))


def _scene(photos: Photos, kinds: set[str], camera: bool, rng: Generator) -> Scene:
    if "lowres" in kinds:
        clean = photos.patch(448, rng)
    elif rng.random() < 0.1:
        clean = good.crisp(photos, _SIDE, rng)
    else:
        # A camera's full-size file is softer than a reduced photo, and that is no fault.
        soft = rng.random() < (0.55 if camera else 0.1)
        clean = photos.patch(_SIDE, rng, rng.uniform(1, 2.3) if soft else 1 if rng.random() < 0.7 else 0.7)
    if rng.random() < 0.08:  # nor is a shallow depth of field
        clean = faults.in_part(faults.defocus(rng), rng.uniform(0.2, 0.6), rng).render(clean)
    clean = faults.quantise(clean)

    chain = chain_of(kinds, camera, rng)
    damaged, levels = measured(clean, chain)
    if "jpeg" not in kinds and rng.random() < (0.6 if camera else 0.1):
        damaged = faults.jpeg(rng, 85, 98).render(damaged)
    return Scene(clean, faults.quantise(damaged), chain, levels)


def measured(clean: np.ndarray, chain: list[Fault]) -> tuple[np.ndarray, dict[str, float]]:
    """The damaged picture, and the level of each local fault."""
    damaged, levels = clean, {}
    reduced = any(fault.task == "low_resolution" for fault in chain)
    for fault in chain:
        before, damaged = damaged, faults.render(damaged, [fault])
        if fault.task in ("noise", "rain"):
            amount = _spread(damaged - before)
        else:
            amount = -fault.amount if fault.task == "jpeg" else fault.amount
        if fault.task in _SCALES:
            levels[fault.task] = _level(
                fault.task, amount / (3 if reduced and len(before) == len(clean) else 1)
            )
    return damaged, levels


def good_scene(photos: Photos, rng: Generator) -> Scene:
    """No fault, in a picture that is easily accused of one."""
    kind = rng.random()
    clean = good.crisp(photos, _SIDE, rng) if kind < 0.35 else photos.patch(_SIDE, rng, rng.uniform(0.7, 1.3))
    if kind > 0.35:
        clean = (good.drawn if kind < 0.8 else good.low_key if kind < 0.9 else good.misty)(clean, rng)
    if rng.random() < 0.4:
        clean = faults.render(clean, [faults.camera_noise(rng, 0.3, 1.3)])
    clean = faults.quantise(clean)
    saved = faults.render(clean, [faults.jpeg(rng, 74, 97)] * (rng.random() < 0.7))
    return Scene(clean, faults.quantise(saved), [], {})


def enlarged_scene(photos: Photos, rng: Generator) -> Scene:
    clean = faults.quantise(photos.patch(_SIDE, rng, 1 if rng.random() < 0.7 else rng.uniform(1, 1.6)))
    saved = faults.render(good.enlarged(clean, rng), [faults.jpeg(rng, 78, 97)] * (rng.random() < 0.4))
    return Scene(clean, faults.quantise(saved), [], {})


def grainy_scene(photos: Photos, rng: Generator) -> Scene:
    """Mild grain in a sharp, busy picture, where only the calm places give it away."""
    clean = (
        good.crisp(photos, _SIDE, rng)
        if rng.random() < 0.3
        else photos.patch(_SIDE, rng, rng.uniform(1, 1.6))
    )
    grain = faults.camera_noise(rng, 1.8, 6)
    damaged = faults.render(clean, [grain])
    levels = {"noise": _level("noise", _spread(damaged - clean))}
    damaged = faults.render(damaged, [faults.jpeg(rng, 90, 99)] * (rng.random() < 0.7))
    return Scene(clean, faults.quantise(damaged), [grain], levels)


def web_scene(photos: Photos, rng: Generator) -> Scene:
    """A small picture as the web has them."""
    clean = faults.quantise(photos.patch(384, rng, 0.75))  # Reduced, it is as crisp as a photo can be.
    factor = 2 if rng.random() < 0.2 else 4
    chain = faults.web(rng, factor)
    return Scene(
        clean, faults.quantise(faults.render(clean, chain)), [f for f in chain if rng.random() < 0.6], {}
    )


def small_snapshot_scene(photos: Photos, rng: Generator) -> Scene:
    """A small picture whose blur is many of its own pixels wide, which no enlarger undoes."""
    clean = faults.quantise(photos.patch(640, rng))
    blur = (handheld.shake, faults.motion, handheld.missed_focus)[rng.choice(3, p=(0.5, 0.25, 0.25))](rng)
    chain = [faults.lowres(rng), blur]
    return Scene(clean, developed(faults.render(clean, chain), rng), chain, {})


def camera_scene(camera: Photos, rng: Generator) -> Scene:
    """A piece of a camera's own file. How grainy it is nobody knows, unless more grain is added."""
    clean = camera.patch(_SIDE, rng)
    if rng.random() < 0.7:
        return Scene(clean, faults.quantise(clean), [], {"noise": math.nan})
    grain = faults.camera_noise(rng, 4, 14)
    damaged = faults.render(clean, [grain, faults.jpeg(rng, 85, 98)])
    return Scene(
        clean, faults.quantise(damaged), [grain], {"noise": _level("noise", _spread(damaged - clean))}
    )


def _spread(change: np.ndarray) -> float:
    return float(change[::3, ::3].std()) * 255


def _level(task: str, amount: float) -> float:
    return float(np.interp(amount, _SCALES[task], _LEVELS))


def soft_scene(photos: Photos, rng: Generator) -> Scene:
    """A detail of a camera's full-size file: grainy, and as soft as its lens and depth of field made it."""
    clean = photos.patch(_SIDE, rng, rng.uniform(1.2, 3.2))
    if rng.random() < 0.7:
        lens = faults.Blur("gaussian", 0, 0, kernels.gaussian_kernel(rng.uniform(0.7, 2.4)))
        clean = faults.blurred("defocus_blur", lens).render(clean)
    if rng.random() < 0.5:
        clean = faults.in_part(faults.defocus(rng), rng.uniform(0.3, 0.8), rng).render(clean)
    # Some of a camera's sharpening, and a trace of grain, belong to the picture.
    clean = clean + (clean - cv2.GaussianBlur(clean, (0, 0), 1.2)) * rng.uniform(0, 0.8)
    clean = faults.render(clean.clip(0, 1), [faults.camera_noise(rng, 0.2, 1.2)])
    chain = [faults.camera_noise(rng, 2, 10)] if rng.random() < 0.85 else []
    damaged = faults.render(clean, chain + [faults.jpeg(rng, 80, 98)] * (rng.random() < 0.6))
    levels = {"noise": _level("noise", _spread(damaged - clean))} if chain else {}
    return Scene(clean, faults.quantise(damaged), chain, levels)


def chain_of(kinds: set[str], camera: bool, rng: Generator) -> list[Fault]:
    deep = "dark" in kinds and camera and rng.random() < 0.6
    tone = [faults.haze(rng)] if "haze" in kinds else [faults.dark(rng, deep=deep)] if "dark" in kinds else []
    blur = []
    if "motion" in kinds:
        blur.append(faults.motion(rng, "shake" if camera and rng.random() < 0.5 else None))
        if rng.random() < 0.06:
            blur[0] = faults.in_part(blur[0], rng.uniform(0.6, 0.9), rng)
        elif rng.random() < (0.3 if camera else 0.06):
            blur[0] = faults.uneven_motion(rng)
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
