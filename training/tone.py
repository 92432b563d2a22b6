"""Train the network that names and undoes darkness and haze."""

import math

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging import map_value, smooth_field
from sear.imaging.proxy import luma
from sear_tools.networks import tone
from training import faults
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


def _hazy(clean: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.65:
        return faults.render(clean, [faults.haze(rng)])
    hazy = faults.render(clean, [faults.distant_haze(rng)])
    black = float(hazy.min()) * rng.uniform(0, 0.9)  # a camera stretches the contrast a little
    return (hazy - black) / (1 - black + 1e-6)


def _darkened(clean: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The dark frame, and the one to aim for."""
    kind = rng.random()
    if kind < 0.55:
        return faults.render(clean, [faults.dark(rng)]), clean
    # Nothing says that a nearly black scene was low-key, and its owner wants to see it.
    clean = clean ** min(1.0, math.log(0.45) / math.log(float(np.clip(clean.mean(), 0.15, 0.9))))
    if kind < 0.68:
        return faults.render(clean, [faults.dark(rng, deep=True)]), clean
    floor = faults.log_uniform(rng, 0.15, 0.5)
    if kind < 0.82:  # exposed for the sky: whatever stands before it sinks
        down = np.linspace(0, 1, len(clean), dtype=np.float32)[:, None]
        skyline = smooth_field((1, clean.shape[1]), int(rng.integers(3, 12)), rng) * rng.uniform(0.2, 0.7)
        sky = (np.clip((skyline + rng.uniform(-0.05, 0.25) - down) * 40, 0, 1))[..., None]
        colour = rng.uniform(0.55, 1) * (
            1 - rng.uniform(-0.1, 0.45) * (1 - down[..., None]) * np.array([1, 0.5, 0])
        )
        glow = (
            (colour * (0.85 + 0.15 * smooth_field(clean.shape, 6, rng)[..., None]))
            .clip(0, 1)
            .astype(np.float32)
        )
        clean = clean + (glow - clean) * sky
        return map_value(clean, lambda v: v * (floor + (1 - floor) * np.maximum(sky, v**8))), clean
    # Nightfall: blue or lamp-lit, with the lamps far brighter than the rest.
    warmth = np.exp(rng.normal(0, 0.5) * np.array([1, 0, -1]))
    clean = clean ** (1 / warmth * warmth.max()).astype(np.float32)
    lit = smooth_field(clean.shape, 3, rng)[..., None] ** rng.uniform(0, 2)
    lamps = rng.uniform(2, 12)
    return map_value(clean, lambda v: v * (floor + (1 - floor) * lit * v**lamps)), clean


def _likelihood(toned: Tensor, present: Tensor) -> Tensor:
    """A weight for each label. Mild dimming that leaves the highlights white is usually on purpose."""
    mild = (toned.amax((1, 2, 3)) > 0.9) & (luma(toned).flatten(1).median(1).values > 0.19)
    return 1 - 0.7 * (present & mild[:, None] & present.new_tensor([task == "dark" for task in tone.TASKS]))


def example(photos: Photos, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An overview with all its damage, the same with the tone fault alone, and the clean frame."""
    clean = _clean_frame(photos, 0.2 if kind == "clean" else 0.03, rng)
    if rng.random() < 0.15:
        clean = cv2.GaussianBlur(clean, (0, 0), rng.uniform(0.4, 1.3))
    if rng.random() < 0.15:  # rain, as reduction leaves it
        clean = clean + (faults.rain(rng).render(clean).clip(0, 1) - clean) * rng.uniform(0.2, 0.5)
    toned = _hazy(clean, rng) if kind == "haze" else clean
    if kind == "dark":
        toned, clean = _darkened(clean, rng)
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
            + 3
            * F.binary_cross_entropy_with_logits(reading.logits, present.float(), _likelihood(seen, present))
            + 0.3 * F.mse_loss(reading.levels[present], level(toned, clean)[hazy | dark])
        )

    train("tone", network, loss, run, rate=1.5e-3)
    _calibrate(network, Photos(run.photos, held_out=True), run)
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
