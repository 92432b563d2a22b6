"""Train the network that enlarges four times. Its "soft" mode also undoes blur in the small picture."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from sear_tools.networks.store import fast_precision
from training import faults
from training.loop import Run, log_error, train
from training.photos import Photos

_SIDE = 112
_MARGIN = 8
_BATCH = ["plain"] * 9 + ["soft"] * 5


def example(photos: Photos, mode: str, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    target = photos.patch(_SIDE + 2 * _MARGIN, rng)
    target = faults.render(target, [kind(rng) for kind in (faults.dark, faults.haze) if rng.random() < 0.08])
    damage = [faults.defocus(rng)] if mode == "soft" else []
    damage += [faults.motion(rng, "line")] * (mode == "soft" and rng.random() < 0.1)
    damage += [faults.lowres(rng)]
    if rng.random() < 0.25:
        damage += [faults.jpeg(rng, 45, 95) if rng.random() < 0.6 else faults.camera_noise(rng, 1, 5)]
    small, edge = faults.quantise(faults.render(target, damage)), _MARGIN // 4
    return small[edge:-edge, edge:-edge], target[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def main(run: Run) -> None:
    photos, network = Photos(run.photos), unet.enlarger()
    modes = torch.tensor([unet.ENLARGER_MODES.index(mode) for mode in _BATCH], device=run.device)

    def loss(rng: Generator) -> Tensor:
        inputs, targets = zip(*(example(photos, mode, rng) for mode in _BATCH), strict=True)
        with fast_precision(run.device):
            output = network(run.batch(inputs), modes)
        return log_error(output, run.batch(targets), 3e-4)

    train("enlarger", network, loss, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000))
