"""What the recipes of the local tools share: one network, with a mode for each job."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks.store import fast_precision
from sear_tools.networks.unet import UNet
from training import perceptual
from training.loop import Run, log_error, train
from training.photos import Photos
from training.supply import supply

# The input, what that was before any classical first pass, and the target.
Example = Callable[[Photos, str, Generator], tuple[np.ndarray, ...]]
_LOOK_FLOOR = 0.02


def train_modes(
    name: str,
    network: UNet,
    modes: Sequence[str],
    batch: Sequence[str],
    example: Example,
    run: Run,
    *,
    floor: float,
    look: float = 1.0,
    rate: float = 5e-4,
) -> None:
    """`batch` names the modes of a typical step's examples. Errors below `floor` hardly count.

    With a `look` of 1, a tenth less perceptual distance is worth as much as a tenth less squared error.
    """
    photos = Photos(run.photos)

    def make(rng: Generator) -> Sequence[Any]:
        mode = batch[int(rng.integers(len(batch)))]
        return modes.index(mode), *example(photos, mode, rng)

    with supply(make, len(batch), run) as draw:

        def loss(rng: Generator) -> Tensor:
            mode, pixels, *earlier, target = draw(rng)
            with fast_precision(run.device):
                output = network(pixels, mode, *earlier)
            error = log_error(output, target, floor)
            if not look:
                return error
            distance = perceptual.distance(output, target, rng)
            return error + look * (
                torch.log(distance + _LOOK_FLOOR).mean() + perceptual.grid(output - target)
            )

        train(name, network, loss, run, rate)
