"""Train the network that names and undoes darkness and haze."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import tone
from training import faults
from training.loop import Run, log_error, train
from training.photos import Photos

_BATCH = ["haze"] * 10 + ["dark"] * 10 + ["clean"] * 14


def example(photos: Photos, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An overview with all its damage, the same with the tone fault alone, and the clean frame."""
    clean = photos.frame(tone.SIDE, rng)
    if rng.random() < 0.7:
        # Each view gets its own exposure and white balance, or the network learns the photos by heart.
        balance = np.diag(rng.uniform(0.95, 1.05, 3) * rng.uniform(0.95, 1.12))
        clean = cv2.pow(cv2.transform(clean, balance).clip(0, 1), faults.log_uniform(rng, 0.8, 1.15))
    if rng.random() < 0.15:
        clean = cv2.GaussianBlur(clean, (0, 0), rng.uniform(0.4, 1.3))
    if rng.random() < 0.15:  # rain, as reduction leaves it
        clean = clean + (faults.rain(rng).render(clean).clip(0, 1) - clean) * rng.uniform(0.2, 0.5)
    toned = clean
    if kind != "clean":
        toned = faults.render(
            clean, [faults.haze(rng) if kind == "haze" else faults.dark(rng, deep=rng.random() < 0.15)]
        )
    seen = toned
    if rng.random() < 0.25:  # noise, clipped at black and white before reduction averaged it
        sigma = faults.log_uniform(rng, 0.02, 0.2) * min(1.0, 5 * float(toned.mean()))
        signs = rng.standard_normal(toned.shape, np.float32)
        clipped = ((toned + sigma).clip(0, 1) + (toned - sigma).clip(0, 1) + toned) / 3
        seen = (clipped + signs * (sigma * rng.uniform(0.05, 0.25))).clip(0, 1)
    return seen, toned, clean


def level(toned: Tensor, clean: Tensor) -> Tensor:
    """Severity on the continuous 0..4 scale, from the size of the change."""
    return (0.3 + 9 * (toned - clean).square().mean((1, 2, 3)).sqrt()).clamp(1, 4)


def main(run: Run) -> None:
    photos, network = Photos(run.photos), tone.tone()
    present = torch.tensor([[kind == task for task in tone.TASKS] for kind in _BATCH], device=run.device)
    hazy, dark = present.T

    def loss(rng: Generator) -> Tensor:
        seen, toned, clean = map(
            run.batch, zip(*(example(photos, kind, rng) for kind in _BATCH), strict=True)
        )
        reading = network(seen)
        toned, clean = toned[..., ::3, ::3], clean[..., ::3, ::3]
        density = F.interpolate(reading.density[hazy], toned.shape[-2:], mode="bilinear")
        dehazed = tone.dehaze(toned[hazy], reading.air[hazy], density)
        # A little noise teaches the curve not to turn near-black speckle into colour.
        speckle = torch.from_numpy(rng.normal(0, 0.003, toned[dark].shape)).to(toned)
        brightened = tone.brighten((toned[dark] + speckle).clamp(0, 1), reading.curve[dark])
        slopes = reading.curve[dark, 3:]
        return (
            log_error(dehazed, clean[hazy], 2e-3)
            + log_error(brightened, clean[dark], 1e-3)
            + 0.3 * slopes.diff().square().mean()
            + 3 * F.binary_cross_entropy_with_logits(reading.logits, present.float())
            + 0.3 * F.mse_loss(reading.levels[present], level(toned, clean)[hazy | dark])
        )

    train("tone", network, loss, run, rate=1.5e-3)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=5000))
