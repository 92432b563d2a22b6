"""Train the network that names and undoes darkness and haze."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging.proxy import luma
from sear_tools.light import tone
from training import faults, lighting
from training.loop import Run, export, log_error, train
from training.photos import Photos

_BATCH = ["haze"] * 10 + ["dark"] * 13 + ["clean"] * 15


def _clean_frame(photos: Photos, odd: float, rng: Generator) -> np.ndarray:
    """`odd` is the chance of each thing that makes a good photo look dull: close-up, and flat tone."""
    frame = photos.frame(tone.SIDE, rng)
    if rng.random() < odd:
        frame = photos.patch(tone.SIDE, rng, rng.uniform(0.5, 1.5))
    original = float(frame.mean())
    # Each view gets its own exposure and white balance, or the network learns the photos by heart.
    # Clipped highlights stay white, as they do in any camera.
    if rng.random() < 0.7:
        power = rng.uniform(0.92, 1.08, 3) * faults.log_uniform(rng, 0.78, 1.15)
        frame = (frame ** power.astype(np.float32) * rng.uniform(1, 1.1)).clip(0, 1)
    if rng.random() < odd:
        black, gain = rng.uniform(0, 0.03), rng.uniform(0.75, 1)
        frame = black + (1 - black) * frame * (gain + (1 - gain) * frame**12)
    # A dim corner of a low-key photo, or one dimmed further, is no example of a good photo.
    if frame.mean() < 0.2 and (frame.mean() < original or frame.max() < 0.9):
        return _clean_frame(photos, odd, rng) if rng.random() < 0.9 else frame
    return frame


def _likelihood(toned: Tensor, present: Tensor) -> Tensor:
    """A weight for each label. Mild dimming that leaves the highlights white is usually on purpose."""
    mild = (toned.amax((1, 2, 3)) > 0.9) & (luma(toned).flatten(1).median(1).values > 0.19)
    return 1 - 0.7 * (present & mild[:, None] & present.new_tensor([task == "dark" for task in tone.TASKS]))


def example(photos: Photos, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An overview with all its damage, the same with the tone fault alone, and the clean frame."""
    clean = _clean_frame(photos, 0.2 if kind == "clean" else 0.03, rng)
    toned = clean = lighting.blurred_or_rainy(clean, rng)
    if kind == "haze":
        toned = lighting.hazy(clean, rng, distant=rng.random() < 0.35)
    elif kind == "dark":
        toned, clean = lighting.darkened(clean, rng.random(), rng)
    return lighting.noisy(toned, rng), toned, clean


def main(run: Run) -> None:
    photos, network = Photos(run.photos), tone.tone()
    unseen, kinds = Photos(run.photos, held_out=True), _BATCH * run.batches
    present = torch.tensor([[kind == task for task in tone.TASKS] for kind in kinds], device=run.device)
    hazy, dark = present.T

    def loss(photos: Photos, rng: Generator) -> Tensor:
        seen, toned, clean = map(run.batch, zip(*(example(photos, kind, rng) for kind in kinds), strict=True))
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
            + 3
            * F.binary_cross_entropy_with_logits(reading.logits, present.float(), _likelihood(seen, present))
            + 0.3 * F.mse_loss(reading.levels[present], lighting.level(toned, clean)[hazy | dark])
        )

    train("tone", network, partial(loss, photos), run, rate=1.5e-3, validation=partial(loss, unseen))
    _calibrate(network, unseen, run)
    export("tone", network, run)


def _calibrate(network: tone.ToneNet, photos: Photos, run: Run) -> None:
    """Platt scaling on photos that the network cannot have learned by heart."""
    rng, kinds = np.random.default_rng(run.seed), _BATCH * max(1, run.steps // 60)
    seen = run.batch(example(photos, kind, rng)[0] for kind in kinds)
    with torch.no_grad():
        logits = torch.cat([network(part).logits for part in seen.split(64)])
    labels = torch.tensor([[kind == task for task in tone.TASKS] for kind in kinds], device=run.device)
    present, weight = labels.float(), _likelihood(seen, labels)
    fitted = network.calibration.clone().requires_grad_()
    optimiser = torch.optim.Adam([fitted], 0.02)
    for _ in range(400):
        optimiser.zero_grad()
        F.binary_cross_entropy_with_logits(logits * fitted[0] + fitted[1], present, weight).backward()
        optimiser.step()
    network.calibration.copy_(fitted.detach())
    print("calibration", network.calibration.tolist())


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=5000))
