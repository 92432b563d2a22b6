"""Train a light network for grain and compression, above all those of cameras' files.

Nobody knows the truth behind a camera's own file, so on those it imitates the cleaner.
"""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from sear_tools.networks.store import fast_precision, load
from training.batched.compression import jpeg
from training.batched.draws import one_of, quantise, sometimes, upload, where
from training.batched.noise import camera_noise
from training.batched.optics import defocus
from training.batched.patches import Patches
from training.batched.weather import dark
from training.cleaner import noisy_and_compressed
from training.loop import Run, log_error, train
from training.photos import Photos
from training.restorers import mesh, shares

_SIDE, _BATCH = 128, 10


def examples(patches: Patches, grainy: np.ndarray, rng: Generator) -> tuple[Tensor, Tensor]:
    """Those that are not `grainy` are only compressed."""
    count = len(grainy)
    zoom = np.where(rng.random(count) < 0.6, rng.uniform(1, 2.5, count), 1)
    truth = sometimes(patches.draw(count, _SIDE, rng, zoom), rng, (0.12, dark), (0.12, defocus))
    pixels = where(~grainy, partial(jpeg, low=25, high=90), truth, rng)
    return quantise(where(grainy, _grain, pixels, rng)), truth


def _grain(images: Tensor, rng: Generator) -> Tensor:
    """With any compression that follows, so that one pass serves a photo with both."""
    return one_of(images, rng, (0.75, _of_a_camera), (0.25, noisy_and_compressed))


def _of_a_camera(images: Tensor, rng: Generator) -> Tensor:
    later = (0.6, partial(jpeg, low=70, high=98)), (0.2, partial(jpeg, low=35, high=70))
    return one_of(camera_noise(images, rng, 1.5, 18), rng, *later)


def main(run: Run) -> None:
    network, teacher, (seen, unseen) = unet.light_cleaner(), load(unet.cleaner, run.device), shares(run)
    camera = Patches(Photos(run.camera).images, run.device) if run.camera else seen
    count = _BATCH * run.batches

    def loss(patches: Patches, from_camera: float, rng: Generator) -> Tensor:
        grainy, own = rng.random(count) < 0.85, min(rng.binomial(count, from_camera), count - 1)
        pixels, truth = examples(patches, grainy[own:], rng)
        mode = upload(np.where(grainy, *map(unet.CLEANER_MODES.index, ("grain", "jpeg"))), pixels)
        if own:
            pieces = quantise(camera.draw(own, _SIDE, rng))
            with fast_precision(run.device):
                pixels, truth = torch.cat([pieces, pixels]), torch.cat([teacher(pieces, mode[:own]), truth])
        with fast_precision(run.device):
            output = network(pixels, mode)
        return log_error(output, truth, 4e-5) + mesh(output, truth)

    validation = partial(loss, unseen, 0)
    rate = 7e-4 if run.tune else 1.5e-3
    train("light_cleaner", network, partial(loss, seen, 0.08), run, rate, validation=validation)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=12000))
