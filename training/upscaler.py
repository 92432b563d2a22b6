"""Train the enlarger for real small pictures, on a perceptual loss and by imitating a teacher.

The teacher is Real-ESRGAN's general model, under the name that `sear models` has it by.
"""

from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator, default_rng
from torch import Tensor

from sear.imaging import to_bytes
from sear.models import installed
from sear.models.checkpoint import read_network
from sear_tools.networks import unet
from sear_tools.networks.store import channels_last, fast_precision
from training import graphics, perceptual
from training.adversary import Discriminator
from training.batched.compression import compress
from training.batched.draws import one_of, quantise, sometimes, uniform, upload, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import defocus, gaussian, lowres, motion
from training.batched.patches import Patches
from training.batched.weather import haze
from training.loop import Run, train
from training.photos import Photos

TEACHER = "esrgan-general-x4"
_SIDE, _SPARE = 36, 8  # in the small picture
_LARGE, _BATCH, _GRAPHICS = 4 * (_SIDE + _SPARE), 6, 1000
_SEEN = (..., slice(4, -4), slice(4, -4))
_ADVERSARIAL = 0.1


def _graphic(photos: Photos, rng: Generator) -> np.ndarray:
    patch = photos.patch(_LARGE, rng)
    if rng.random() < 0.8:
        return to_bytes(graphics.lettered(patch, rng))
    screen = graphics.screenshot(patch[::2, ::2], rng)
    return to_bytes(cv2.resize(screen, (_LARGE, _LARGE), interpolation=cv2.INTER_CUBIC))


def _web(images: Tensor, rng: Generator) -> Tensor:
    """What a small picture on the web has been through after its reduction."""
    images = one_of(
        images,
        rng,
        (0.55, lambda part, rng: part + torch.randn_like(part) * uniform(part, rng, 0.5, 10) / 255),
        (0.23, partial(camera_noise, low=1, high=8)),
    )
    return sometimes(images, rng, (0.85, lambda part, rng: compress(part, rng.integers(35, 96, len(part)))))


def examples(patches: Patches, drawn: Patches, taught: np.ndarray, rng: Generator) -> tuple[Tensor, Tensor]:
    """Small pictures, and the large ones that they were. The teacher is good at those that are `taught`."""
    count = len(taught)
    zoom = np.where(rng.random(count) < 0.75, 1, rng.uniform(0.5, 1.4, count))
    truth = patches.draw(count, _LARGE, rng, zoom)
    truth = sometimes(truth, rng, (0.1, lambda part, rng: drawn.draw(len(part), _LARGE, rng)), (0.03, haze))
    web = taught & (rng.random(count) < 0.8)
    soft = web & (rng.random(count) < 0.85)
    large = where(soft, lambda part, rng: gaussian(part, uniform(part, rng, 0.3, 2.6)), truth, rng)
    for chance, degrade in ((0.3, motion), (0.4, defocus), (0.2, white_noise)):  # The teacher leaves blur.
        large = where(~taught & (rng.random(count) < chance), degrade, large, rng)
    small = quantise(where(web, _web, lowres(large, rng), rng))
    # The network learns where JPEG's blocks lie: mostly on its own grid of four, but anywhere after a crop.
    moved, corner = upload(rng.random((count, 1, 1, 1)) < 0.4, small), rng.integers(2, 6, size=2)

    def cut(images: Tensor, scale: int) -> Tensor:
        shifted, plain = (
            images.narrow(2, scale * top, scale * _SIDE).narrow(3, scale * left, scale * _SIDE)
            for top, left in (corner.tolist(), (4, 4))
        )
        return shifted.where(moved, plain)

    return cut(small, 1), cut(truth, 4)


def _sources(run: Run, *, held_out: bool) -> tuple[Patches, Patches]:
    """The photos, and a stock of pictures with lettering, which only the host can draw."""
    photos, rng = Photos(run.photos, held_out=held_out), default_rng(0)
    drawn = [_graphic(photos, rng) for _ in range(min(len(photos.images), _GRAPHICS))]
    return Patches(photos.images, run.device), Patches(drawn, run.device)


def main(run: Run) -> None:
    network, discriminator = unet.upscaler(), Discriminator()
    teacher = channels_last(read_network(installed.weights_of(TEACHER)).model.to(run.device))
    teacher.requires_grad_(False)
    seen, unseen = (_sources(run, held_out=held_out) for held_out in (False, True))
    mode, count = torch.zeros(1, dtype=torch.long, device=run.device), _BATCH * run.batches

    def restored(sources: tuple[Patches, Patches], rng: Generator) -> tuple[Tensor, Tensor, Tensor, int]:
        taught = int(rng.binomial(count, 0.65))
        small, truth = examples(*sources, np.arange(count) < taught, rng)
        with fast_precision(run.device):
            return small, network(small, mode), truth, taught

    def loss(rng: Generator) -> Tensor:
        small, output, truth, taught = restored(seen, rng)
        model = truth.clone()
        if taught:
            with fast_precision(run.device):
                model[:taught] = teacher(small[:taught])
            model[:taught] = _true_to_tone(model[:taught], truth[:taught])
        fooling, discerning = discriminator.losses(output, truth)
        return (
            6 * _edge_loss(output, model)
            + _distance(output, truth, rng)
            + perceptual.grid(output - model)
            + _ADVERSARIAL * (fooling + discerning)
        )

    def validation(rng: Generator) -> Tensor:
        """Against the truth alone: the discriminator changes, and the teacher is only a means."""
        return _distance(*restored(unseen, rng)[1:3], rng)

    train("upscaler", network, loss, run, rate=5e-4, validation=validation, adversary=discriminator)


def _distance(output: Tensor, truth: Tensor, rng: Generator) -> Tensor:
    return F.l1_loss(output, truth) + 9 * perceptual.distance(output[_SEEN], truth[_SEEN], rng).mean()


def _true_to_tone(taught: Tensor, truth: Tensor) -> Tensor:
    """The teacher shifts tone and colour a little, which is no part of enlarging."""
    drift = F.interpolate(taught - truth, scale_factor=1 / 16, mode="bilinear", antialias=True)
    return taught - F.interpolate(drift, truth.shape[-2:], mode="bicubic")


def _edge_loss(output: Tensor, target: Tensor) -> Tensor:
    miss = output - target
    return miss.abs().mean() + miss.diff(dim=-1).abs().mean() + miss.diff(dim=-2).abs().mean()


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=16000))
