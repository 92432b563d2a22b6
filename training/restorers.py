"""What the recipes of the local tools share."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging import luma
from sear_tools.filters import box
from sear_tools.networks.store import fast_precision
from sear_tools.networks.unet import UNet, high_pass
from training import perceptual
from training.batched.patches import Patches
from training.loop import Run, log_error, train
from training.photos import Photos

# Of a mode and a count: the inputs, what they were before any classical first pass, and the targets.
Examples = Callable[[Patches, str, int, Generator], Sequence[Tensor]]
_LOOK_FLOOR = 0.02
_SHADOW = 0.14  # The look does not count below this luma, and counts fully from twice that. Not tuned.
_MESH = 3.0  # At 8, a trial run learned more slowly.


def train_modes(
    name: str,
    network: UNet,
    modes: Sequence[str],
    batch: dict[str, int],
    examples: Examples,
    run: Run,
    *,
    floor: float,
    look: float = 1.0,
    rate: float = 5e-4,
) -> None:
    """`batch` counts each mode's examples in a step. Errors below `floor` hardly count.

    With a `look` of 1, a tenth less perceptual distance is worth as much as a tenth less squared error.
    """
    counts = {mode: count * run.batches for mode, count in batch.items()}
    mode = torch.cat([torch.full((n,), modes.index(one), device=run.device) for one, n in counts.items()])

    def loss(patches: Patches, rng: Generator) -> Tensor:
        groups = [examples(patches, one, count, rng) for one, count in counts.items()]
        pixels, *earlier, target = map(torch.cat, zip(*groups, strict=True))
        with fast_precision(run.device):
            output = network(pixels, mode, *earlier)
        error = log_error(output, target, floor)
        if not look:
            return error
        # The look rewards any faint texture, and on a flat ground that is a mesh, which brightening shows.
        lit = ((box(luma(target), 4) - _SHADOW) / _SHADOW).clamp(0, 1)
        distance = torch.log(perceptual.distance(target.lerp(output, lit), target, rng) + _LOOK_FLOOR).mean()
        return error + look * (distance + perceptual.grid(output - target)) + mesh(output, target)

    seen, unseen = shares(run)
    train(name, network, partial(loss, seen), run, rate, validation=partial(loss, unseen))


def shares(run: Run) -> list[Patches]:
    """The photos to train on, and those that are held out."""
    return [Patches(Photos(run.photos, held_out=held_out).images, run.device) for held_out in (False, True)]


def mesh(output: Tensor, target: Tensor) -> Tensor:
    """A penalty on the share of the fine error that repeats every eight pixels, or every four or two.

    Unlike `perceptual.grid`, it takes each picture alone and against its own error, so it also finds a
    faint mesh in the shadows, which brightening would show.
    """
    miss = F.pixel_unshuffle(high_pass(output - target) / (luma(target) + 0.1), 8)
    repeating, whole = miss.mean((2, 3)).square().mean(1), miss.detach().square().mean((1, 2, 3))
    return _MESH * (repeating / (whole + 1e-5)).mean()
