"""Train the network that sharpens without a kernel. It starts from the denoiser."""

from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear.imaging import kernels
from sear_tools.networks import unet
from sear_tools.networks.store import load
from training import faults, handheld
from training.batched.compression import jpeg
from training.batched.draws import Degrade, log_uniform, one_of, quantise, sometimes, uniform
from training.batched.noise import camera_noise
from training.batched.optics import blur_of, convolve, defocus, enlarged, gaussian, sharpened, smooth_field
from training.batched.patches import Patches
from training.batched.weather import dark, haze
from training.loop import Run
from training.restorers import train_modes

_SIDE, _RIM, _BATCH = 96, 16, {"soft": 8}


def _soft(images: Tensor, rng: Generator) -> Tensor:
    """A lens's blur has a narrow core and a wide glow."""
    sigma = log_uniform(images, rng, 0.6, 2.4)
    return gaussian(images, sigma).lerp(gaussian(images, 2.5 * sigma), uniform(images, rng, -0.2, 0.4).relu())


def _out_of_focus(images: Tensor, rng: Generator) -> Tensor:
    return _uneven(images, [blur_of(handheld.missed_focus(rng)) for _ in images], 4.5, rng)


def _shaken(images: Tensor, rng: Generator) -> Tensor:
    return _uneven(images, [blur_of(handheld.shake(rng)) for _ in images], 14, rng)


def _uneven(images: Tensor, blurs: list[faults.Blur], usual: float, rng: Generator) -> Tensor:
    """Each blur varies over its frame. Those over the `usual` size are mostly reduced to less."""
    factors = [max(1, blur.size / (usual * rng.uniform(0.5, 1.3))) for blur in blurs]
    near, far = (
        convolve(images, [faults.reduced(*pair).kernel for pair in zip(blurs, factors * more, strict=True)])
        for more in (np.ones(len(blurs)), rng.uniform(1, 1.7, len(blurs)))
    )
    return near.lerp(far, smooth_field(images, rng, 2))


def _outline(images: Tensor, rng: Generator) -> Tensor:
    return ((smooth_field(images, rng, 3) - uniform(images, rng, 0.3, 0.7)) * 60 + 0.5).clamp(0, 1)


def _moving_subject(images: Tensor, rng: Generator) -> Tensor:
    """A part of the picture is smeared over the rest, which stays sharp."""
    subject = _outline(images, rng)
    lines = [kernels.line_kernel(rng.uniform(4, 16), rng.uniform(0, np.pi)) for _ in images]
    smeared, cover = convolve(torch.cat([images * subject, subject], 1), lines).split(3, 1)
    return smeared + images * (1 - cover)


def _before_a_soft_background(images: Tensor, rng: Generator) -> Tensor:
    return images.lerp(gaussian(defocus(images, rng), uniform(images, rng, 1, 4)), _outline(images, rng))


def _in_linear_light(blur: Degrade, images: Tensor, rng: Generator) -> Tensor:
    gamma = uniform(images, rng, 1, 2.2)
    return blur(images**gamma, rng).clamp(min=0) ** (1 / gamma)


def examples(patches: Patches, _mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    # A reduced photo is crisper than most files are. Flat or soft patches teach little, so half are dropped.
    drawn = patches.draw(2 * count, _SIDE + 2 * _RIM, rng, np.where(rng.random(2 * count) < 0.5, 0.7, 1))
    sharp = drawn[unet.high_pass(drawn).square().mean((1, 2, 3)).topk(count).indices]
    target = sometimes(sharp, rng, (0.1, dark), (0.05, haze), (0.1, _before_a_soft_background))
    optical = (0.28, _soft), (0.16, _out_of_focus), (0.22, _shaken), (0.07, _moving_subject)
    blurs = [(chance, partial(_in_linear_light, blur)) for chance, blur in optical]
    pixels = sometimes(
        one_of(target, rng, (0.23, enlarged), *blurs),
        rng,
        (0.65, partial(camera_noise, low=0.3, high=3.5)),
        (0.25, sharpened),
        (0.55, partial(jpeg, low=65, high=98)),
    )
    return quantise(pixels)[..., _RIM:-_RIM, _RIM:-_RIM], target[..., _RIM:-_RIM, _RIM:-_RIM]


def main(run: Run) -> None:
    network = unet.sharpener()
    network.load_state_dict(load(unet.denoiser, run.device).state_dict())
    train_modes("sharpener", network, [*_BATCH], _BATCH, examples, run, floor=1.5e-4, rate=8e-4)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=12000))
