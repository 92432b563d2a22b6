"""Train the enlarger for real small pictures, on a perceptual loss and by imitating a teacher.

The teacher is Real-ESRGAN's general model, under the name that `sear models` has it by. It melts
spectacles and fuses teeth, so faces are learnt from their truth alone.
"""

from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator, default_rng
from torch import Tensor

from sear.imaging import luma, to_bytes
from sear.models import installed
from sear.models.checkpoint import read_network
from sear_tools.filters import box
from sear_tools.networks import unet
from sear_tools.networks.store import channels_last, fast_precision
from training import ageing, graphics, perceptual
from training.batched.compression import compress
from training.batched.draws import one_of, quantise, sometimes, uniform, upload, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import defocus, gaussian, lowres, motion
from training.batched.patches import Patches
from training.batched.weather import haze
from training.eyes import Eyes
from training.faults import log_uniform
from training.loop import Run, train
from training.photos import Photos

TEACHER = "esrgan-general-x4"
_SIDE, _SPARE = 36, 8  # in the small picture
_LARGE, _GRAPHICS = 4 * (_SIDE + _SPARE), 1000
_BATCH, _FACES = 4, 2  # examples a step: of anything, and of faces
_VIEWS = 10  # of each face, in the stock
_SEEN = (..., slice(4, -4), slice(4, -4))
_CALM = 0.014  # the contrast of plain skin. The look counts from there, and fully from twice that.
_OFFERED = 3  # patches for each that is taken


def _graphic(photos: Photos, rng: Generator) -> np.ndarray:
    patch = photos.patch(_LARGE, rng)
    if rng.random() < 0.8:
        return to_bytes(graphics.lettered(patch, rng))
    screen = graphics.screenshot(patch[::2, ::2], rng)
    return to_bytes(cv2.resize(screen, (_LARGE, _LARGE), interpolation=cv2.INTER_CUBIC))


def _face(eyes: Eyes, rng: Generator) -> np.ndarray:
    """From 12 pixels wide in the small picture, to larger than the example. Some are old prints."""
    patch = eyes.patch(_LARGE, log_uniform(rng, *((20, 45) if rng.random() < 0.3 else (45, 110))), rng)
    if rng.random() < 0.2:
        patch = ageing.grey(patch, rng)
        patch = ageing.toned(patch, rng, stained=False) if rng.random() < 0.5 else patch
    return to_bytes(patch.clip(0, 1))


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
    zoom = np.where(rng.random(_OFFERED * count) < 0.65, 1, rng.uniform(0.5, 1.2, _OFFERED * count))
    truth = _busiest(patches.draw(len(zoom), _LARGE, rng, zoom), count)
    truth = sometimes(truth, rng, (0.1, lambda part, rng: drawn.draw(len(part), _LARGE, rng)), (0.03, haze))
    return _reduced(truth, taught, rng)


def _busiest(patches: Tensor, count: int) -> Tensor:
    """One of each few. Most of a photo is sky or soft background, which teaches little."""
    small = F.avg_pool2d(patches, 2)
    detail = unet.high_pass(small).abs().sqrt().mean((1, 2, 3)).view(count, -1)
    return patches[detail.argmax(1) + detail.shape[1] * torch.arange(count, device=patches.device)]


def _reduced(truth: Tensor, taught: np.ndarray, rng: Generator) -> tuple[Tensor, Tensor]:
    count = len(taught)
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


class _Sources:
    """The photos, and stocks of pictures that only the host can make: with lettering, and of faces."""

    def __init__(self, run: Run, *, held_out: bool) -> None:
        photos, rng = Photos(run.photos, held_out=held_out), default_rng(0)
        drawn = [_graphic(photos, rng) for _ in range(min(len(photos.images), _GRAPHICS))]
        self._patches = Patches(photos.images, run.device), Patches(drawn, run.device)
        eyes, self._run = Eyes(photos), run
        faces = [_face(eyes, rng) for _ in range(_VIEWS * len(eyes.faces))]
        self._faces = run.batch(faces or drawn)

    def draw(self, rng: Generator) -> tuple[Tensor, Tensor, int]:
        """Small pictures and their truths, with the faces last; and how many at the start are taught."""
        count, faces = _BATCH * self._run.batches, _FACES * self._run.batches
        taught = int(rng.binomial(count, 0.8))
        portraits = self._faces[upload(rng.integers(len(self._faces), size=faces), self._faces)] / 255
        small, truth = examples(*self._patches, np.arange(count) < taught, rng)
        small_faces, true_faces = _reduced(portraits.contiguous(), rng.random(faces) < 0.9, rng)
        return torch.cat([small, small_faces]), torch.cat([truth, _softened(true_faces)]), taught


def main(run: Run) -> None:
    network = unet.upscaler()
    teacher = channels_last(read_network(installed.weights_of(TEACHER)).model.to(run.device))
    teacher.requires_grad_(False)
    seen, unseen = (_Sources(run, held_out=held_out) for held_out in (False, True))
    mode, count = torch.zeros(1, dtype=torch.long, device=run.device), _BATCH * run.batches

    def loss(sources: _Sources, rng: Generator) -> Tensor:
        small, target, taught = sources.draw(rng)
        with fast_precision(run.device):
            output = network(small, mode)
            if taught:
                target[:taught] = _true_to_tone(teacher(small[:taught]).float(), target[:taught])
        seen = target + _foreseeable(target, taught) * luma(output - target)
        return (
            4 * _edge_loss(output[:count], target[:count])
            + 2 * _edge_loss(output[count:], target[count:])
            + 6 * unet.high_pass(output[count:] - target[count:]).abs().mean()
            + 9 * perceptual.distance(seen[_SEEN], target[_SEEN], rng).mean()
            + perceptual.grid(output - target)
        )

    rate = 1.5e-4 if run.tune else 5e-4
    train("upscaler", network, partial(loss, seen), run, rate, validation=partial(loss, unseen), every=500)


def _softened(faces: Tensor) -> Tensor:
    """A small picture holds no lashes, nor an iris's colour. Asked for them, a network draws a blue mesh."""
    return gaussian(luma(faces), 0.9) + gaussian(faces - luma(faces), 2.5)


def _foreseeable(target: Tensor, taught: int) -> Tensor:
    """Where the look counts: in all that the teacher made, and along the edges of a truth.

    Pores and grain are lost for good. Asked for those, a network draws a weave, with an adversary or without.
    """
    plane = box(luma(target), 1)
    edges = (box((plane - box(plane, 4)).abs(), 3) / _CALM - 1).clamp(0, 1)
    edges[:taught] = 1
    return edges


def _true_to_tone(taught: Tensor, truth: Tensor) -> Tensor:
    """The teacher shifts tone and colour a little, which is no part of enlarging."""
    drift = F.interpolate(taught - truth, scale_factor=1 / 16, mode="bilinear", antialias=True)
    return taught - F.interpolate(drift, truth.shape[-2:], mode="bicubic")


def _edge_loss(output: Tensor, target: Tensor) -> Tensor:
    miss = output - target
    return miss.abs().mean() + miss.diff(dim=-1).abs().mean() + miss.diff(dim=-2).abs().mean()


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=16000))
