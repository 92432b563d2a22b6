"""Train the enlarger for real small pictures. It imitates a teacher, and then learns from a perceptual loss.

The teacher is Real-ESRGAN's general model, under the name that `sear models` has it by.
"""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.models import installed
from sear.models.checkpoint import read_network
from sear_tools.filters import box
from sear_tools.networks import unet
from sear_tools.networks.store import channels_last, fast_precision
from training import faults, graphics, perceptual
from training.loop import Run, cached, train
from training.photos import Photos

TEACHER = "esrgan-general-x4"
_SIDE, _SEEN = 56, 32  # in the small picture
_AT_ONCE = 4


def _pair(photos: Photos, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A small picture as the web has them, soft, noisy and compressed; and the large one that it was."""
    truth = photos.patch(4 * _SIDE, rng, 1 if rng.random() < 0.75 else rng.uniform(0.5, 1.6))
    if (kind := rng.random()) < 0.1:
        truth = graphics.lettered(truth, rng)
    elif kind < 0.12:
        truth = cv2.resize(
            graphics.screenshot(truth[::2, ::2], rng), truth.shape[:2], interpolation=cv2.INTER_CUBIC
        )
    truth = truth.clip(0, 1)
    chain = faults.web(rng) if rng.random() < 0.75 else [faults.lowres(rng)]
    return faults.quantise(faults.render(truth, chain)), truth


def _blurred_pair(photos: Photos, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A small picture that is clean but may be out of focus, which the teacher leaves soft; and its truth."""
    truth = photos.patch(4 * _SEEN + 16, rng, 1 if rng.random() < 0.8 else rng.uniform(0.6, 1))
    chain = [faults.defocus(rng)] * (rng.random() < 0.4) + [faults.white_noise(rng)] * (rng.random() < 0.2)
    small = faults.render(truth, [*chain, faults.lowres(rng)])
    return faults.quantise(small)[2:-2, 2:-2], truth[8:-8, 8:-8].clip(0, 1)


def main(run: Run) -> None:
    photos, network = Photos(run.photos), unet.upscaler()
    teacher = channels_last(read_network(installed.weights(TEACHER)).model.to(run.device))

    @torch.no_grad()
    def examples(rng: Generator) -> dict[str, Tensor]:
        small, truth = map(run.batch, zip(*(_pair(photos, rng) for _ in range(_AT_ONCE)), strict=True))
        with fast_precision(run.device):
            taught = teacher(small).float()
        rows = {"small": small, "truth": truth, "taught": _true_to_tone(taught, truth)}
        return {key: (255 * row.clamp(0, 1)).round().byte().cpu() for key, row in rows.items()}

    rows = cached("enlargements", max(1, run.scenes // _AT_ONCE), examples, run)
    mode = torch.zeros(1, dtype=torch.long, device=run.device)

    def batch(count: int, untaught: int, rng: Generator) -> tuple[Tensor, ...]:
        chosen = torch.from_numpy(rng.integers(len(rows["small"]), size=count))
        top, left = rng.integers(_SIDE - _SEEN + 1, size=2)
        mirrored, turned = [dim for dim in (-1, -2) if rng.random() < 0.5], rng.random() < 0.5
        parts = []
        for key, scale in (("small", 1), ("taught", 4), ("truth", 4)):
            part = rows[key][..., top * scale : (top + _SEEN) * scale, left * scale : (left + _SEEN) * scale]
            part = part[chosen].flip(mirrored)
            parts.append((part.mT if turned else part).to(run.device) / 255)
        if untaught:
            small, truth = map(
                run.batch, zip(*(_blurred_pair(photos, rng) for _ in range(untaught)), strict=True)
            )
            parts = [torch.cat(both) for both in zip(parts, (small, truth, truth), strict=True)]
        with fast_precision(run.device):
            output = network(parts[0], mode)
        return tuple(part[..., 8:-8, 8:-8] for part in (output, *parts[1:]))

    def imitation(rng: Generator) -> Tensor:
        output, taught, _ = batch(12, 0, rng)
        return 10 * _edge_loss(output, taught)

    def look(rng: Generator) -> Tensor:
        output, taught, truth = batch(5, 3, rng)
        # Shifted against the strides of the features, or the network would draw a grid that suits them.
        top, left = rng.integers(8, size=2)
        seen = [perceptual.features(part[..., top : top - 8, left : left - 8]) for part in (output, truth)]
        faithful = 8 * _edge_loss(output[:5], taught[:5]) + 5 * F.l1_loss(output, truth)
        return faithful + 7 * perceptual.distance_map(seen[0], seen[1]).mean() + 5000 * _grid(output - taught)

    if not run.tune:
        train("upscaler_first", network, imitation, run, rate=1.5e-3)
    train("upscaler", network, look, run, rate=5e-4)


def _true_to_tone(taught: Tensor, truth: Tensor) -> Tensor:
    """The teacher shifts tone and colour a little, which is no part of enlarging."""
    drift = F.interpolate(taught - truth, scale_factor=1 / 16, mode="bilinear", antialias=True)
    return taught - F.interpolate(drift, truth.shape[-2:], mode="bicubic")


def _grid(miss: Tensor) -> Tensor:
    """The power of whatever repeats every eight pixels, or every four or two."""
    return F.pixel_unshuffle(miss - box(miss, 2), 8).mean((0, 2, 3)).square().mean()


def _edge_loss(output: Tensor, target: Tensor) -> Tensor:
    miss = output - target
    return miss.abs().mean() + miss.diff(dim=-1).abs().mean() + miss.diff(dim=-2).abs().mean()


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=2750, scenes=10000))
