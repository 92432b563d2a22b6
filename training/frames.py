"""Whole frames with their light right or wrong, as the networks for tone see them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from sear.imaging import from_bytes
from training import ageing, camera, faults, good, lighting

# A square of most of a photo or, with a smaller share of its sides, of any part.
View = Callable[[float, Generator], np.ndarray]
# The mean of a photo that may be given each degradation. Nobody can tell how a more unusual one looked.
_USUAL = {"dark": (0.27, 0.8), "overexposure": (0.32, 0.72), "haze": (0.2, 0.7)}


class Frame(NamedTuple):
    """aim: the frame without the degradation that was asked for. levels: of those that it has."""

    seen: np.ndarray
    aim: np.ndarray
    levels: dict[str, float]


def reduced(images: Sequence[np.ndarray], side: int, least: float, rng: Generator) -> np.ndarray:
    """Given its first two arguments, a `View`."""
    image = images[int(rng.integers(len(images)))]
    height, width = (round(size * min(1.0, rng.uniform(least, 1.15))) for size in image.shape[:2])
    top, left = rng.integers(len(image) - height + 1), rng.integers(image.shape[1] - width + 1)
    piece = image[top : top + height, left : left + width]
    piece = cv2.resize(piece, (side, side), interpolation=cv2.INTER_AREA)
    return from_bytes(cv2.flip(piece, 1) if rng.random() < 0.5 else piece)


def frame(view: View, kind: str, rng: Generator) -> Frame:
    """`kind` is a degradation of tone, "fine", or "odd" for a frame that only looks wrong."""
    if kind in ("fine", "odd"):
        image = _varied(view, 0.7, rng) if kind == "fine" else _odd(view, rng)
        return Frame(_captured(image := lighting.blurred_or_rainy(image, rng), rng), image, {})
    clean, levels = _usual(view, kind, rng), {}
    grey = kind != "colour_cast" and rng.random() < (0.4 if kind == "fading" else 0.05)
    clean = ageing.grey(clean, rng) if grey else lighting.blurred_or_rainy(clean, rng)
    if not grey and kind != "fading" and rng.random() < 0.1:  # A second degradation stays in the aim.
        other = "dark" if kind == "colour_cast" else "colour_cast"
        worse = (
            camera.exposed(clean, -rng.uniform(1.2, 2.5), rng)
            if other == "dark"
            else camera.miscast(clean, rng)
        )
        clean, levels = worse, {other: lighting.level(worse, clean)}
    if kind == "fading":
        image, aim = ageing.faded(clean, rng, neutral=grey), clean
    else:
        image, aim = spoiled(clean, kind, rng)
    if kind in ("dark", "haze") and not grey and rng.random() < 0.4:
        image = lighting.stained(image, rng)
    levels[kind] = lighting.level(image, aim)
    if grey and kind == "fading" and rng.random() < 0.75:  # A print's sepia belongs to both.
        image, aim = (tinted := ageing.toned(image, rng)), aim + tinted - image
    return Frame(_captured(image, rng), aim.clip(0, 1).astype(np.float32), levels)


def spoiled(clean: np.ndarray, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    if kind == "dark":
        return lighting.darkened(clean, rng)
    if kind == "haze":
        return lighting.hazy(clean, rng, distant=rng.random() < 0.35), clean
    if kind == "overexposure":
        return (
            lighting.spotlit(clean, rng) if rng.random() < 0.3 else (lighting.overexposed(clean, rng), clean)
        )
    return (camera.under_water if rng.random() < 0.17 else camera.miscast)(clean, rng), clean


def _captured(image: np.ndarray, rng: Generator) -> np.ndarray:
    return faults.quantise(lighting.noisy(image.astype(np.float32), rng))


def _varied(view: View, least: float, rng: Generator) -> np.ndarray:
    """With its own exposure, saturation and trace of tint, or a network learns the photos by heart."""
    image = view(least, rng)
    saturation = rng.uniform(0.75, 1.15) * (rng.random() > 0.03)
    grey = (image @ np.full(3, 1 / 3, np.float32))[..., None]
    image = (grey + (image - grey) * saturation).clip(0, 1)
    power = rng.normal(1, 0.018, 3) * rng.uniform(0.86, 1.14)
    return (image ** power.astype(np.float32) * rng.uniform(0.96, 1.08)).clip(0, 1)


def _usual(view: View, kind: str, rng: Generator) -> np.ndarray:
    low, high = _USUAL.get(kind, (0.2, 0.8))
    while True:
        image = _varied(view, 0.35 if rng.random() < 0.35 else 0.7, rng)
        means = image[::4, ::4].mean((0, 1))
        if (low < means.mean() < high and np.ptp(means) < 0.27) or rng.random() < 0.06:
            return image


def _odd(view: View, rng: Generator) -> np.ndarray:
    if rng.random() < 0.3:  # A small part of a scene seldom holds a black, a white or a grey.
        return good.unedited(_varied(view, 0.2, rng), rng)
    makers = (
        good.unedited,
        good.on_a_backdrop,
        good.of_one_colour,
        good.on_white,
        good.low_key,
        good.foggy,
        good.sunset,
        good.candlelit,
    )
    make = makers[rng.choice(len(makers), p=(0.25, 0.17, 0.09, 0.14, 0.08, 0.09, 0.12, 0.06))]
    return make(_varied(view, 0.5, rng), rng).clip(0, 1).astype(np.float32)
