"""Whole photos, good and bad, small and large, as the diagnoser will meet them."""

import copy
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sear import Proxy
from sear.imaging import from_bytes
from sear.imaging.pixels import to_tensor
from training import ageing, faults, frames, good, graphics, handheld, scenes, wear
from training.faults import Fault, log_uniform
from training.photos import Photos

_TONES = {"fine": 0.5, "moody": 0.05, "dark": 0.15, "haze": 0.11, "fading": 0.12, "colour_cast": 0.07}
# How often a look-alike has no fault, grain, a shake and rain
_FAULTS_WITH: dict[object, tuple[float, ...]] = {
    good.close_up: (0.3, 0.55, 0.12, 0.03),
    good.unedited: (0.15, 0.15, 0.45, 0.25),
    good.low_key: (0.5, 0.15, 0.35, 0),
}


@dataclass(frozen=True)
class Shot:
    """levels: of each fault of detail that it has, from 0.5 to 4; NaN where nobody knows if it has."""

    proxy: Proxy
    scale: int
    levels: dict[str, float]


def shot(photos: Photos, camera: Photos, rng: Generator) -> Shot:
    kind = rng.random()
    if kind < 0.2:
        return _large(photos, camera, rng)
    if kind < 0.5:
        return _mixed(photos, rng)
    return _snapshot(photos, rng)


def look_alike(photos: Photos, rng: Generator) -> Shot:
    """Its tones are unusual, which is no evidence of a fault of detail."""
    image, levels = _with_odd_tones(_square(framed(photos, rng)), rng)
    return Shot(Proxy.of(to_tensor(image)), 1, levels)


def streaked(photos: Photos, rng: Generator) -> Shot:
    """Streaks that belong to the scene, or real rain, or both."""
    image, kind = framed(photos, rng), rng.random()
    if kind < 0.75:
        image = graphics.starry(image, rng, falling=True) if kind < 0.33 else graphics.striped(image, rng)
    image, levels = scenes.measured(image.astype(np.float32), [handheld.downpour(rng)] * (kind > 0.68))
    return Shot(Proxy.of(to_tensor(scenes.developed(image, rng))), 1, levels)


def _with_odd_tones(image: np.ndarray, rng: Generator) -> tuple[np.ndarray, dict[str, float]]:
    makers = good.close_up, good.on_a_backdrop, good.low_key, good.foggy, graphics.starry, good.unedited
    make = makers[rng.choice(len(makers), p=(0.34, 0.08, 0.15, 0.07, 0.11, 0.25))]
    image = make(ageing.grey(image, rng) if rng.random() < 0.15 else image, rng).astype(np.float32)
    if make is good.close_up:
        image = good.unedited(image, rng)
    odds = _FAULTS_WITH.get(make, (0.8, 0.2, 0, 0))
    fault = (None, faults.camera_noise, handheld.shake, handheld.downpour)[rng.choice(4, p=odds)]
    image, levels = scenes.measured(image, [fault(rng)] if fault else [])
    return scenes.developed(image, rng), levels


def framed(photos: Photos, rng: Generator, sides: tuple[int, int] = (400, 560)) -> np.ndarray:
    """Most of a photo, with a slightly different exposure each time."""
    image = photos.images[rng.integers(len(photos.images))]
    height, width = (round(side * min(1.0, rng.uniform(0.6, 1.2))) // 4 * 4 for side in image.shape[:2])
    top, left = rng.integers(len(image) - height + 1), rng.integers(image.shape[1] - width + 1)
    image = image[top : top + height, left : left + width]
    if (factor := rng.uniform(*sides) / math.sqrt(height * width)) < 0.9:
        size = [round(side * factor) // 4 * 4 for side in (width, height)]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    image = from_bytes(cv2.flip(image, 1) if rng.random() < 0.5 else image)
    return cv2.pow(image, rng.uniform(0.9, 1.1))


def _square(image: np.ndarray) -> np.ndarray:
    side = min(image.shape[:2])
    top, left = ((size - side) // 2 for size in image.shape[:2])
    return np.ascontiguousarray(image[top : top + side, left : left + side])


def _toned(image: np.ndarray, tone: str, rng: Generator) -> np.ndarray:
    grey = tone != "colour_cast" and rng.random() < (0.4 if tone == "fading" else 0.05)
    image = ageing.grey(image, rng) if grey else image
    if tone == "fading":
        image = ageing.faded(image, rng, neutral=grey)
    elif tone == "moody":
        image = (good.low_key, good.foggy)[rng.integers(2)](_square(image), rng)
    elif tone != "fine":
        image = frames.spoiled(_square(image) if tone == "dark" else image, tone, rng)[0]
    if grey and rng.random() < (0.75 if tone == "fading" else 0.3):
        image = ageing.toned(image, rng, stained=tone == "fading")
    return image.clip(0, 1).astype(np.float32)


def _snapshot(photos: Photos, rng: Generator) -> Shot:
    """At most one fault of tone and one of detail, as most real photos have."""
    image, tone = framed(photos, rng), rng.choice(list(_TONES), p=list(_TONES.values()))
    local = rng.choice(8, p=(0.44, 0.09, 0.06, 0.14, 0.06, 0.06, 0.06, 0.09))
    if local == 3:  # Rain comes with a dull sky, and its veil is no haze.
        tone = "fine" if rng.random() < 0.8 else "dark"
        image = faults.render(image * rng.uniform(0.6, 1), [faults.distant_haze(rng)] * (rng.random() < 0.45))
    elif local == 5:
        image, tone = good.drawn(_square(image), rng).astype(np.float32), "fine"
    elif local == 6:
        image = faults.in_part(faults.defocus(rng), rng.uniform(0.2, 0.7), rng).render(image)
    image = _toned(image, tone, rng)
    if tone == "fading":  # A print is soft and grainy, and often worn.
        image = cv2.GaussianBlur(image, (0, 0), log_uniform(rng, 0.3, 1.4))
        if rng.random() < 0.3:
            image = wear.worn(_square(image), [], rng, old=True)[0].clip(0, 1).astype(np.float32)
    makers = {1: handheld.shake, 2: handheld.missed_focus, 3: handheld.downpour, 4: faults.camera_noise}
    chain = [makers[local](rng)] if local in makers else []
    if tone == "dark" and local != 4 and rng.random() < 0.4:
        chain.append(faults.camera_noise(rng, 1.5, 6))
    image, levels = scenes.measured(image, chain)
    if local == 3 and rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), 0.7)
    elif local == 7:  # A picture this small is seen at its own size, so an enlargement shows as softness.
        image, levels["defocus_blur"] = good.enlarged(image, rng), 1.0
    return Shot(Proxy.of(to_tensor(scenes.developed(image, rng))), 1, levels)


def _mixed(photos: Photos, rng: Generator) -> Shot:
    """Two or three faults at once, and perhaps too few pixels."""
    kinds = scenes.tangle(rng) if rng.random() < 0.5 else scenes.mixture(rng)
    clean = framed(photos, rng)
    chain = scenes.chain_of(kinds, rng.random() < 0.2, rng)
    image, levels = scenes.measured(clean, chain)
    return Shot(Proxy.of(to_tensor(faults.quantise(image))), 4 if "lowres" in kinds else 1, levels)


def _large(photos: Photos, camera: Photos, rng: Generator) -> Shot:
    """A camera's full-size file: its crops are a scene of their own, and its frame shows only the tones."""
    one = copy.copy(photos)
    one.images = [photos.images[rng.integers(len(photos.images))]]
    frame = framed(one, rng)
    makers = (scenes.soft_scene, scenes.good_scene, scenes.snapshot_scene, scenes.scene, scenes.camera_scene)
    make = makers[rng.choice(5, p=(0.3, 0.1, 0.15, 0.15, 0.3))]
    while (close := make(camera if make is scenes.camera_scene else one, rng)).scale > 1:
        pass
    tone: list[Fault] = [fault for fault in close.faults if fault.task in ("dark", "haze")]
    frame, pixels = faults.render(frame, tone), close.damaged
    if not tone and rng.random() < 0.25:
        seed, kind = int(rng.integers(2**62)), rng.choice(["dark", "haze", "fading", "colour_cast"])
        frame, pixels = (_toned(part, kind, np.random.default_rng(seed)) for part in (frame, pixels))
    proxy, overview = Proxy.of(to_tensor(faults.quantise(pixels))), Proxy.of(to_tensor(frame)).overview
    windows = proxy.windows * len(pixels) / log_uniform(rng, 750, 4500)
    return Shot(replace(proxy, overview=overview, windows=windows), 1, close.levels)
