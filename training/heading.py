"""Train the network that tells which way a trail of motion blur points."""

import math
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging.pixels import to_tensor
from sear_tools.blur.heading import along, heading
from training import faults
from training.loop import Run, train
from training.photos import Photos

_SIDE, _RIM, _BATCH = 88, 12, 24


def example(photos: Photos, rng: Generator) -> tuple[Tensor, float]:
    """A plane whose blur lies nearly level, and whether it points to the right. A line does by half."""
    blur = faults.motion(rng, "trail" if rng.random() < 0.93 else "line").blur
    assert blur is not None
    small = rng.random() < 0.3
    patches = (photos.patch(_SIDE + 2 * _RIM, rng, rng.uniform(0.25, 0.6) if small else 1) for _ in range(2))
    image = max(patches, key=lambda patch: float(np.abs(np.diff(patch[::4, ::4, 1])).mean()))
    chain = [faults.blurred("motion_blur", faults.reduced(blur, 4) if small else blur)]
    chain += [faults.defocus(rng)] * (not small and rng.random() < 0.25)
    image = faults.render(image, chain)[_RIM:-_RIM, _RIM:-_RIM] * (
        rng.uniform(0.3, 1) if rng.random() < 0.25 else 1
    )
    later: tuple[list[faults.Fault], ...] = (
        [faults.jpeg(rng, 8, 40)],
        [faults.white_noise(rng)],
        [faults.camera_noise(rng, 1, 8)],
        [],
    )
    odds = (0.1, 0.0, 0.15, 0.75) if small else (0.5, 0.25, 0.1, 0.15)
    image = faults.quantise(faults.render(image, later[rng.choice(4, p=odds)]))
    ahead = rng.random() < 0.5
    plane = along(to_tensor(image), blur.angle + math.pi * (not ahead) + rng.normal(0, 0.08))
    return plane, float(ahead) if blur.shape == "trail" else 0.5


def main(run: Run) -> None:
    photos, network = Photos(run.photos), heading()

    def loss(photos: Photos, rng: Generator) -> Tensor:
        planes, labels = zip(*(example(photos, rng) for _ in range(_BATCH * run.batches)), strict=True)
        logits = network(torch.cat(planes).to(run.device))
        return F.binary_cross_entropy_with_logits(logits, logits.new_tensor(labels))

    validation = partial(loss, Photos(run.photos, held_out=True))
    train("heading", network, partial(loss, photos), run, rate=2e-3, validation=validation)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=3500))
