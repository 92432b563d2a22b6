"""Train the network that removes streaks of rain."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from sear_tools.networks import unet
from training.batched.compression import jpeg
from training.batched.draws import one_of, quantise, sometimes
from training.batched.noise import camera_noise
from training.batched.optics import lowres, sharpened
from training.batched.patches import Patches
from training.batched.weather import dark, haze, rain
from training.loop import Run
from training.restorers import train_modes

_SIDE, _BATCH = 96, {"rain": 8}


def examples(patches: Patches, _mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    factors, counts = np.unique(rng.choice((1, 2, 4), count, p=(0.82, 0.06, 0.12)), return_counts=True)
    groups = [_rainy(patches, int(factor), int(n), rng) for factor, n in zip(factors, counts, strict=True)]
    rainy, target = map(torch.cat, zip(*groups, strict=True))
    later = (0.28, partial(jpeg, low=50, high=95)), (0.06, partial(camera_noise, low=1, high=9))
    return quantise(one_of(rainy, rng, *later)), target


def _rainy(patches: Patches, factor: int, count: int, rng: Generator) -> list[Tensor]:
    """With and without rain, and then reduced, darkened, veiled and sharpened alike."""
    clean = patches.draw(count, _SIDE * factor, rng, np.where(rng.random(count) < 0.3, min(factor, 2), 1))
    seed = rng.integers(2**62)

    def later(images: Tensor) -> Tensor:
        same = default_rng(seed)
        images = lowres(images, same, factor) if factor > 1 else images
        return sometimes(images, same, (0.12, dark), (0.12, haze), (0.2, sharpened))

    return [later(sometimes(clean, rng, (0.96, rain))), later(clean)]


def main(run: Run) -> None:
    train_modes("derainer", unet.derainer(), [*_BATCH], _BATCH, examples, run, floor=1.5e-4, look=0)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=22000))
