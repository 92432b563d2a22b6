"""Train the network that names and undoes darkness and haze."""

import math

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import tone
from training import faults
from training.loop import Run, export, log_error, train
from training.photos import Photos

_BATCH = ["haze"] * 9 + ["dark"] * 9 + ["clean"] * 18
# The share of a user's photos that is assumed to have each fault, when probabilities are calibrated.
_PRIOR = 0.2


def _clean_frame(photos: Photos, odd: float, rng: Generator) -> np.ndarray:
    """`odd` is the chance of each thing that makes a good photo look dull: a close-up, a camera's flat tone."""
    if rng.random() < odd:
        frame = photos.patch(tone.SIDE, rng, rng.uniform(0.6, 1.8))
    else:
        frame = photos.frame(tone.SIDE, rng)
    if rng.random() < 0.7:
        # Each view gets its own exposure and white balance, or the network learns the photos by heart.
        balance = np.diag(rng.uniform(0.94, 1.06, 3) * rng.uniform(0.95, 1.12))
        frame = cv2.pow(cv2.transform(frame, balance).clip(0, 1), faults.log_uniform(rng, 0.8, 1.2))
    if rng.random() < odd:
        black = rng.uniform(0, 0.05)
        frame = black + frame * (rng.uniform(0.75, 1) - black)
    return frame


def example(photos: Photos, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An overview with all its damage, the same with the tone fault alone, and the clean frame."""
    clean = _clean_frame(photos, 0.27 if kind == "clean" else 0.03, rng)
    if rng.random() < 0.15:
        clean = cv2.GaussianBlur(clean, (0, 0), rng.uniform(0.4, 1.3))
    if rng.random() < 0.15:  # rain, as reduction leaves it
        clean = clean + (faults.rain(rng).render(clean).clip(0, 1) - clean) * rng.uniform(0.2, 0.5)
    toned = clean
    if kind == "haze":
        toned = faults.render(clean, [(faults.distant_haze if rng.random() < 0.25 else faults.haze)(rng)])
    elif kind == "dark":
        deep = rng.random() < 0.18
        if deep:  # nothing says that such a scene was low-key, and its owner wants to see it
            clean = clean ** min(1.0, math.log(0.45) / math.log(float(np.clip(clean.mean(), 0.15, 0.9))))
        toned = faults.render(clean, [faults.dark(rng, deep=deep)])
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
    _calibrate(network, Photos(run.photos, held_out=True), run)
    export("tone", network, run)


def _calibrate(network: tone.ToneNet, photos: Photos, run: Run) -> None:
    """Platt scaling on photos that the network cannot have learned by heart."""
    rng, kinds = np.random.default_rng(run.seed), _BATCH * max(1, run.steps // 60)
    with torch.no_grad():
        logits = torch.cat([network(run.batch([example(photos, kind, rng)[0]])).logits for kind in kinds])
    present = logits.new_tensor([[kind == task for task in tone.TASKS] for kind in kinds])
    weight = present * _PRIOR / present.mean(0) + (1 - present) * (1 - _PRIOR) / (1 - present.mean(0))
    fitted = network.calibration.clone().requires_grad_()
    optimiser = torch.optim.Adam([fitted], 0.02)
    for _ in range(400):
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits * fitted[0] + fitted[1], present, weight).backward()
        optimiser.step()
    network.calibration.copy_(fitted.detach())
    print("calibration", network.calibration.tolist())


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4500))
