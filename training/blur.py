"""Train the network that estimates a blur's kernel from the power spectrum."""

import math
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.blur import spectrum
from sear_tools.networks.store import fast_precision
from training.batched.draws import upload
from training.loop import Run, train
from training.survey import SHAPES, survey


def _sizes(blur: Tensor, shape: str, sizes: tuple[float, ...], width: float) -> Tensor:
    """Soft labels over `sizes` for the blurs of this shape, and zeros for the others."""
    distance = (blur[:, 1:2] / upload(np.array(sizes, float), blur)).log() / width
    return (-distance.square() / 2).softmax(1) * (blur[:, :1] == SHAPES.index(shape))


def _labels(motion: Tensor, defocus: Tensor) -> tuple[Tensor, Tensor]:
    turn = motion[:, 2:] / math.pi * spectrum.ANGLES - torch.arange(spectrum.ANGLES, device=motion.device)
    turn = (turn + spectrum.ANGLES / 2) % spectrum.ANGLES - spectrum.ANGLES / 2
    angles = (-2 * turn.square()).softmax(1)
    sizes = torch.cat(
        [_sizes(motion, "trail", spectrum.TRAILS, 0.1), _sizes(motion, "line", spectrum.LINES, 0.07)], 1
    )
    lines = (sizes[:, :, None] * angles[:, None]).flatten(1)
    rounds = [
        _sizes(defocus, "disk", spectrum.DISKS, 0.04),
        _sizes(defocus, "gaussian", spectrum.GAUSSIANS, 0.1),
    ]
    return (
        torch.cat([motion[:, :1] == SHAPES.index("none"), motion[:, :1] == SHAPES.index("shake"), lines], 1),
        torch.cat([defocus[:, :1] == SHAPES.index("none"), *rounds], 1),
    )


def _on_device(rows: dict[str, Tensor], run: Run) -> dict[str, Tensor]:
    return {key: rows[key].to(run.device) for key in ("spectrum", "small", "motion", "defocus", "log_noise")}


def main(run: Run) -> None:
    seen = _on_device(survey(run, run.scenes), run)
    unseen = _on_device(survey(run, max(1, run.scenes // 15), held_out=True), run)
    network, count = spectrum.blur(), 64 * run.batches

    def loss(rows: dict[str, Tensor], rng: Generator) -> Tensor:
        chosen = upload(rng.integers(len(rows["small"]), size=count), rows["small"])
        batch = {key: column[chosen].float() for key, column in rows.items()}
        if rng.random() < 0.5:  # the mirror image
            batch["spectrum"] = batch["spectrum"].flip(2).roll(1, 2)
            batch["motion"][:, 2] *= -1
        # Another contrast and another scene's slope of power against frequency.
        offset, slope = upload(rng.normal(0, 0.3, (2, count, 1, 1)), chosen)
        ramp = torch.linspace(-1, 1, spectrum.RADII, device=run.device).repeat(2)[:, None]
        with fast_precision(run.device):
            guess = network(batch["spectrum"] + offset + slope * ramp / 2, batch["small"])
        motion, defocus = _labels(batch["motion"], batch["defocus"])
        return (
            F.cross_entropy(guess.motion, motion)
            + F.cross_entropy(guess.defocus, defocus)
            + 0.3 * F.smooth_l1_loss(guess.log_noise, batch["log_noise"])
        )

    train("blur", network, partial(loss, seen), run, rate=2e-3, validation=partial(loss, unseen))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000, scenes=30000))
