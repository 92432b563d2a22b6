"""Train the enlarger for real small pictures, on a perceptual loss and by imitating a teacher.

The teacher is Real-ESRGAN's general model, under the name that `sear models` has it by.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.models import installed
from sear.models.checkpoint import read_network
from sear_tools.networks import unet
from sear_tools.networks.store import channels_last, fast_precision
from training import faults, graphics, perceptual
from training.loop import Run, train
from training.photos import Photos
from training.supply import supply

TEACHER = "esrgan-general-x4"
_SIDE, _SPARE = 36, 8  # in the small picture
_SEEN = (..., slice(4, -4), slice(4, -4))


def example(photos: Photos, rng: Generator) -> Sequence[Any]:
    """A small picture, the large one that it was, and whether the teacher is good at the like."""
    truth = photos.patch(4 * (_SIDE + _SPARE), rng, 1 if rng.random() < 0.75 else rng.uniform(0.5, 1.4))
    if (kind := rng.random()) < 0.08:
        truth = graphics.lettered(truth, rng)
    elif kind < 0.1:
        truth = cv2.resize(
            graphics.screenshot(truth[::2, ::2], rng), truth.shape[:2], interpolation=cv2.INTER_CUBIC
        )
    truth = faults.render(truth.clip(0, 1), [faults.haze(rng)] * (rng.random() < 0.03))
    if taught := rng.random() < 0.65:
        chain = faults.web(rng) if rng.random() < 0.8 else [faults.lowres(rng)]
    else:  # The teacher leaves blur as it is.
        odds = ((faults.motion, 0.3), (faults.defocus, 0.4), (faults.white_noise, 0.2))
        chain = [*(fault(rng) for fault, chance in odds if rng.random() < chance), faults.lowres(rng)]
    # The network learns where JPEG's blocks lie: mostly on its own grid of four, but anywhere after a crop.
    top, left = (4, 4) if rng.random() < 0.6 else rng.integers(2, 6, size=2)
    small = faults.quantise(faults.render(truth, chain))[top : top + _SIDE, left : left + _SIDE]
    return small, truth[4 * top : 4 * (top + _SIDE), 4 * left : 4 * (left + _SIDE)], float(taught)


def main(run: Run) -> None:
    photos, network = Photos(run.photos), unet.upscaler()
    teacher = channels_last(read_network(installed.weights(TEACHER)).model.to(run.device))
    teacher.requires_grad_(False)
    mode = torch.zeros(1, dtype=torch.long, device=run.device)

    with supply(lambda rng: example(photos, rng), 6, run) as draw:

        def loss(rng: Generator) -> Tensor:
            small, truth, is_taught = draw(rng)
            with fast_precision(run.device):
                output, taught = network(small, mode), teacher(small).float()
            model = truth.lerp(_true_to_tone(taught, truth), is_taught.float()[:, None, None, None])
            faithful = 6 * _edge_loss(output, model) + F.l1_loss(output, truth)
            return (
                faithful
                + 9 * perceptual.distance(output[_SEEN], truth[_SEEN], rng).mean()
                + perceptual.grid(output - model)
            )

        train("upscaler", network, loss, run, rate=5e-4)


def _true_to_tone(taught: Tensor, truth: Tensor) -> Tensor:
    """The teacher shifts tone and colour a little, which is no part of enlarging."""
    drift = F.interpolate(taught - truth, scale_factor=1 / 16, mode="bilinear", antialias=True)
    return taught - F.interpolate(drift, truth.shape[-2:], mode="bicubic")


def _edge_loss(output: Tensor, target: Tensor) -> Tensor:
    miss = output - target
    return miss.abs().mean() + miss.diff(dim=-1).abs().mean() + miss.diff(dim=-2).abs().mean()


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=16000))
