"""What the recipes for the cleaner and the enlarger share: one network, with a mode for each job."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks.store import fast_precision
from sear_tools.networks.unet import UNet
from training.loop import Run, log_error, train
from training.photos import Photos

Example = Callable[[Photos, str, Generator], tuple[np.ndarray, np.ndarray]]


def train_modes(
    build: Callable[[], UNet],
    modes: Sequence[str],
    batch: Sequence[str],
    example: Example,
    floor: float,
    run: Run,
) -> None:
    """`batch` names the mode of each example in a step. Errors below `floor` hardly count."""
    photos, network = Photos(run.photos), build()
    indices = torch.tensor([modes.index(mode) for mode in batch], device=run.device)

    def loss(rng: Generator) -> Tensor:
        inputs, targets = zip(*(example(photos, mode, rng) for mode in batch), strict=True)
        with fast_precision(run.device):
            output = network(run.batch(inputs), indices)
        return log_error(output, run.batch(targets), floor)

    train(build.__name__, network, loss, run)
