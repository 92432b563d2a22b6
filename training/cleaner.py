"""Train the network that removes noise, camera grain, JPEG artefacts and rain."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from sear_tools.networks import unet
from training.batched.compression import jpeg
from training.batched.draws import one_of, quantise, sometimes, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import defocus, lowres, motion
from training.batched.patches import Patches
from training.batched.weather import dark, haze, rain, underexposed
from training.loop import Run
from training.restorers import train_modes

_SIDE = 96
_BATCH = {"noise": 6, "grain": 3, "jpeg": 3, "rain": 4}


def examples(patches: Patches, mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    if mode == "rain":
        factors, counts = np.unique(rng.choice((1, 2, 4), count, p=(0.65, 0.15, 0.2)), return_counts=True)
        groups = [
            _rainy(patches, int(factor), int(n), rng) for factor, n in zip(factors, counts, strict=True)
        ]
        rainy, target = map(torch.cat, zip(*groups, strict=True))
        later = (0.125, partial(jpeg, low=50, high=95)), (0.125, partial(camera_noise, low=1, high=9))
        return quantise(one_of(rainy, rng, *later)), target
    soft, unreduced = rng.random((2, count)) < [[0.6 if mode == "grain" else 0.1], [0.8]]
    zoom = np.where(soft, rng.uniform(1, 2.5, count), np.maximum(rng.uniform(0.7, 1.3, count), unreduced))
    # Other tools' degradations are in the input, and stay in the target.
    others = [(0.17 if mode == "jpeg" else 0.07, other) for other in (dark, haze, motion, defocus)]
    target = sometimes(patches.draw(count, _SIDE, rng, zoom), rng, *others, (0.05, rain))
    if mode == "jpeg":
        return one_of(target, rng, (0.7, partial(jpeg, high=45)), (0.3, partial(jpeg, high=90))), target
    if mode == "noise":
        return quantise(
            sometimes(target, rng, (1, white_noise), (0.22, partial(jpeg, low=9, high=60)))
        ), target
    deep = rng.random(count) < 0.12
    target = where(deep, underexposed, target, rng)
    grainy = where(deep, partial(camera_noise, low=0.8, high=5), target, rng)
    grainy = where(~deep, partial(camera_noise, low=2, high=22), grainy, rng)
    # This mode undoes the compression too, so that one pass serves a photo with both.
    later = (0.45, partial(jpeg, low=65, high=98)), (0.2, partial(jpeg, low=25, high=65))
    return quantise(one_of(grainy, rng, *later)), target


def _rainy(patches: Patches, factor: int, count: int, rng: Generator) -> list[Tensor]:
    """With and without rain, and then reduced, darkened and veiled alike."""
    clean = patches.draw(count, _SIDE * factor, rng, np.where(rng.random(count) < 0.3, min(factor, 2), 1))
    seed = rng.integers(2**62)

    def later(images: Tensor) -> Tensor:
        same = default_rng(seed)
        return sometimes(
            lowres(images, same, factor) if factor > 1 else images, same, (0.2, dark), (0.2, haze)
        )

    return [later(sometimes(clean, rng, (0.96, rain))), later(clean)]


def main(run: Run) -> None:
    train_modes("cleaner", unet.cleaner(), unet.CLEANER_MODES, _BATCH, examples, run, floor=1.5e-4, look=0.7)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=22000))
