"""Train the network that removes fine noise, for fidelity alone. The cleaner's grain mode minds the look."""

from functools import partial

import numpy as np
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from training.batched.compression import jpeg
from training.batched.draws import quantise, sometimes
from training.batched.noise import white_noise
from training.batched.optics import defocus, motion
from training.batched.patches import Patches
from training.batched.weather import dark, haze, rain
from training.loop import Run
from training.restorers import train_modes

_SIDE, _BATCH = 80, {"noise": 12}


def examples(patches: Patches, _mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    zoom = np.where(rng.random(count) < 0.06, rng.uniform(1, 2.5, count), 1)
    # Other tools' degradations are in the input, and stay in the target.
    others = [(0.04, other) for other in (dark, haze, motion, defocus, rain)]
    target = sometimes(patches.draw(count, _SIDE, rng, zoom), rng, *others)
    return quantise(sometimes(target, rng, (1, white_noise), (0.15, partial(jpeg, low=9, high=60)))), target


def main(run: Run) -> None:
    train_modes("denoiser", unet.denoiser(), [*_BATCH], _BATCH, examples, run, floor=1.5e-4, look=0)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=22000))
