"""Train the network that removes a camera's grain and JPEG artefacts."""

from functools import partial

import numpy as np
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from training.batched.compression import jpeg
from training.batched.draws import each, one_of, quantise, sometimes, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import defocus, motion
from training.batched.patches import Patches
from training.batched.weather import dark, haze, rain, underexposed
from training.loop import Run
from training.restorers import train_modes

_SIDE = 96
_BATCH = {"grain": 4, "jpeg": 4}


def examples(patches: Patches, mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    soft, unreduced = rng.random((2, count)) < [[0.6 if mode == "grain" else 0.1], [0.8]]
    zoom = np.where(soft, rng.uniform(1, 2.5, count), np.maximum(rng.uniform(0.7, 1.3, count), unreduced))
    # Other tools' degradations are in the input, and stay in the target.
    others = [(0.17 if mode == "jpeg" else 0.07, other) for other in (dark, haze, motion, defocus)]
    target = sometimes(patches.draw(count, _SIDE, rng, zoom), rng, *others, (0.05, rain))
    deep = rng.random(count) < 0.18  # Brightening would show the faintest pattern that is left in these.
    target = where(deep, underexposed, target, rng)
    if mode == "jpeg":
        return one_of(target, rng, (0.7, partial(jpeg, high=45)), (0.3, partial(jpeg, high=90))), target
    grainy = where(deep, partial(camera_noise, low=0.8, high=5), target, rng)
    grainy = where(~deep, partial(camera_noise, low=2, high=22), grainy, rng)
    # This mode undoes the compression too, so that one pass serves a photo with both.
    later = (0.45, partial(jpeg, low=65, high=98)), (0.2, partial(jpeg, low=25, high=65))
    coarse = ~deep & (rng.random(count) < 0.2)
    pixels = where(coarse, noisy_and_compressed, target, rng)
    return quantise(pixels.where(each(coarse, pixels), one_of(grainy, rng, *later))), target


def noisy_and_compressed(images: Tensor, rng: Generator) -> Tensor:
    """Compression turns fine noise into blotches, much like a camera's grain."""
    return jpeg(white_noise(images, rng, 34), rng, 14, 60)


def main(run: Run) -> None:
    train_modes("cleaner", unet.cleaner(), unet.CLEANER_MODES, _BATCH, examples, run, floor=1.5e-4, look=0.7)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=22000))
