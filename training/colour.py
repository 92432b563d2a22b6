"""Train the network that names and undoes fading."""

from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging import luma
from sear_tools.prints import colour
from sear_tools.prints.colour import SIDE, STATES
from training import ageing, camera, faults, good, lighting
from training.loop import Run, log_error, train
from training.photos import Photos

_BATCH = ["fine"] * 14 + ["fading"] * 16 + ["colour_cast"] * 13 + ["other"] * 5


def _view(photos: Photos, rng: Generator) -> np.ndarray:
    """With its own exposure, saturation and trace of tint, or the network learns the photos by heart."""
    frame = photos.whole(SIDE, rng, 0.3 if rng.random() < 0.3 else 0.75, cv2.INTER_NEAREST)
    grey = frame.mean(2, keepdims=True)
    frame = (grey + (frame - grey) * rng.uniform(0.75, 1.15)).clip(0, 1)
    power = rng.normal(1, 0.015, 3) * rng.uniform(0.85, 1.15)
    return (frame ** power.astype(np.float32) * rng.uniform(0.98, 1.08)).clip(0, 1)


def _ordinary(photos: Photos, rng: Generator, odd: float = 0.08) -> np.ndarray:
    """Mostly one that holds something nearly black and white: nobody can tell how the others looked."""
    while True:
        frame = _view(photos, rng)
        low, high = np.quantile(frame[::2, ::2].reshape(-1, 3), (0.005, 0.995), axis=0)
        if (
            low.max() < 0.16 and high.min() > 0.68 and np.ptp(frame.mean((0, 1))) < 0.28
        ) or rng.random() < odd:
            return frame


def example(photos: Photos, state: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, bool]:
    """The frame, the one to aim for, and whether it never had natural colours. Then the aim is grey."""
    clean = _view(photos, rng) if state == "fine" else _ordinary(photos, rng)
    toned = state != "colour_cast" and rng.random() < (0.27 if state == "fading" else 0.12)
    colours, clean = clean, ageing.grey(clean, rng) if toned else clean
    if state == "fading":
        seen = ageing.faded(clean, rng, neutral=toned)
    elif state == "colour_cast":
        seen = camera.miscast(clean, rng)
    elif state == "other":
        hazy = rng.random() < 0.6
        seen = (
            lighting.hazy(clean, rng, distant=rng.random() < 0.3)
            if hazy
            else lighting.darkened(clean, rng)[0]
        )
    elif rng.random() < 0.04:  # candlelight, or the last of the sun
        seen = good.candlelit(clean, rng)
    else:
        seen = (good.low_key, good.foggy)[rng.integers(2)](clean, rng) if rng.random() < 0.06 else clean
    if toned and rng.random() < 0.8:
        seen = ageing.toned(seen, rng, colours if rng.random() < 0.15 else None)
    seen = lighting.noisy(seen.astype(np.float32), rng) if rng.random() < 0.4 else seen.astype(np.float32)
    if rng.random() < (0.4 if toned else 0.1):  # Dust and cracks show the paper.
        worn = rng.uniform(0.2, 1, (SIDE, SIDE, 1)) * (
            rng.random((SIDE, SIDE, 1)) < faults.log_uniform(rng, 0.003, 0.08)
        )
        seen = (
            seen + (rng.uniform(0.75, 1) * (1 - rng.uniform(0, 0.35) * np.array([0, 0.35, 1])) - seen) * worn
        )
    if rng.random() < 0.06:  # A border, a mount or a label is no part of the picture.
        corner = (rng.uniform(-1, 1, 2) * rng.permutation([0, 1]) * 1.25).clip(-0.96, 0.96) * SIDE
        corner = np.where(corner, np.sign(corner) * np.maximum(abs(corner), 0.88 * SIDE), 0).astype(int)
        shade = (0.0, 1.0, rng.uniform(0.85, 1))[rng.integers(3)]
        seen, clean = (
            cv2.rectangle(one.copy(), corner.tolist(), (corner + SIDE).tolist(), (shade,) * 3, -1)
            for one in (seen, clean)
        )
    return faults.quantise(seen), clean.astype(np.float32), toned


def main(run: Run) -> None:
    photos, network = Photos(run.photos), colour.colour()
    unseen, batch = Photos(run.photos, held_out=True), _BATCH * run.batches
    states = torch.tensor([STATES.index(state) for state in batch], device=run.device)
    fine, faded = (states == STATES.index(state) for state in STATES[:2])

    def loss(photos: Photos, rng: Generator) -> Tensor:
        frames, aims, greys = zip(*(example(photos, state, rng) for state in batch), strict=True)
        seen, clean, toned = run.batch(frames), run.batch(aims), torch.tensor(greys, device=run.device)
        reading = network(seen)
        seen, clean = seen[..., ::3, ::3], clean[..., ::3, ::3]
        unfaded = colour.unfade(seen, reading.dyes)
        unfaded = unfaded.lerp(unfaded.clamp(0, 1), 0.9)
        unfaded = luma(unfaded).where(toned[:, None, None, None], unfaded)
        return (
            2 * log_error(unfaded[faded], clean[faded], 6e-4)
            + 0.2 * log_error(unfaded[fine & ~toned], clean[fine & ~toned], 2e-3)
            + 1.5 * F.cross_entropy(reading.states, states, label_smoothing=0.02)
            + F.binary_cross_entropy_with_logits(reading.toned, toned.float())
        )

    train("colour", network, partial(loss, photos), run, rate=2e-3, validation=partial(loss, unseen))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=5000))
