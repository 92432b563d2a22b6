"""Train a light network for the mild grain and compression of cameras' files.

Nobody knows the truth behind a camera's own file, so on those it imitates the cleaner.
"""

from collections.abc import Sequence
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from sear_tools.networks.store import fast_precision, load
from training import faults
from training.loop import Run, log_error, train
from training.photos import Photos
from training.supply import supply

_SIDE = 128


def example(photos: Photos, camera: Photos, rng: Generator) -> Sequence[Any]:
    """The mode, the input, the truth, and whether the cleaner's result takes the truth's place."""
    mode = unet.LIGHT_MODES.index("grain" if rng.random() < 0.8 else "jpeg")
    if rng.random() < 0.12:
        piece = faults.quantise(camera.patch(_SIDE, rng))
        return mode, piece, piece, True
    truth = photos.patch(_SIDE, rng, rng.uniform(1, 2.5) if rng.random() < 0.7 else 1).clip(0, 1)
    truth = faults.render(truth, [kind(rng) for kind in (faults.dark, faults.defocus) if rng.random() < 0.12])
    if unet.LIGHT_MODES[mode] == "jpeg":
        damage = [faults.jpeg(rng, 25, 90)]
    else:
        damage = [faults.camera_noise(rng, 1.5, 14)] + [faults.jpeg(rng, 70, 98)] * (rng.random() < 0.55)
    return mode, faults.quantise(faults.render(truth, damage)), truth, False


def main(run: Run) -> None:
    photos, network, teacher = Photos(run.photos), unet.light_cleaner(), load(unet.cleaner, run.device)
    camera = Photos(run.camera) if run.camera else photos
    its_modes = torch.tensor([unet.CLEANER_MODES.index(mode) for mode in unet.LIGHT_MODES], device=run.device)

    with supply(lambda rng: example(photos, camera, rng), 12, run) as draw:

        def loss(rng: Generator) -> Tensor:
            mode, pixels, truth, is_own = draw(rng)
            with fast_precision(run.device):
                if is_own.any():
                    truth[is_own] = teacher(pixels[is_own], its_modes[mode[is_own]])
                return log_error(network(pixels, mode), truth, 4e-5)

        train("light_cleaner", network, loss, run, rate=1.5e-3)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=12000))
