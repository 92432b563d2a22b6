"""Darkness, haze and rain."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor
from torch.fft import irfft2, rfft2

from training.batched.draws import each, log_uniform, one_of, uniform
from training.batched.optics import smooth_field, stretched


def dark(images: Tensor, rng: Generator) -> Tensor:
    """One of four curves on the value of HSV."""
    value = images.amax(1, keepdim=True).clamp(min=1e-6)
    dimmed = one_of(value, rng, (0.27, _lowered), (0.27, _bent), (0.27, _scaled), (0.19, _dusk))
    return images * (dimmed / value)


def _lowered(value: Tensor, rng: Generator) -> Tensor:
    return value - uniform(value, rng, 25, 58) / 255


def _bent(value: Tensor, rng: Generator) -> Tensor:
    return value ** (1 / uniform(value, rng, 0.46, 0.73))


def _scaled(value: Tensor, rng: Generator) -> Tensor:
    return value * (uniform(value, rng, 85, 165) / 255 / value.amax((2, 3), keepdim=True)).clamp(max=0.7)


def _dusk(value: Tensor, rng: Generator) -> Tensor:
    floor = log_uniform(value, rng, 0.1, 0.4)
    return value * (floor + (1 - floor) * value ** uniform(value, rng, 2, 7))


def underexposed(images: Tensor, rng: Generator) -> Tensor:
    return images ** uniform(images, rng, 0.9, 1.35) * log_uniform(images, rng, 0.05, 0.4)


def haze(images: Tensor, rng: Generator) -> Tensor:
    """Its depth ignores the picture, so one seed gives two versions of a picture the same haze."""
    count, ramp = len(images), torch.linspace(1, 0, images.shape[-1], device=images.device)
    down, field, across = each(rng.dirichlet((1.2, 1.5, 0.3), count), images).split(1, 1)
    depth = down * ramp[:, None] ** uniform(images, rng, 0.6, 1.6) + across * ramp
    depth = stretched(depth + field * smooth_field(images, rng, int(rng.integers(2, 7))))
    nearest, (thick, tinted) = uniform(images, rng, 0, 0.6), rng.random((2, count)) < [[0.15], [0.35]]
    density = uniform(images, rng, np.where(thick, 1.9, 0.55), np.where(thick, 2.8, 1.9))
    warmth = rng.normal(0, 0.08, (count, 1)) * [1, 0.1, -1] + rng.normal(0, 0.012, (count, 3))
    coloured, grey = rng.uniform(0.5, 0.95, (count, 1)) * (1 + warmth), rng.uniform(0.68, 1, (count, 1))
    air = each(np.where(tinted[:, None], coloured, grey).clip(0, 1), images)
    overcast = images * uniform(images, rng, np.where(tinted, 0.7, 1), 1)
    return air + (overcast - air) * (-(nearest + (1 - nearest) * depth) * density).exp()


def rain(images: Tensor, rng: Generator) -> Tensor:
    kinds = (0.22, _even_rain), (0.16, _layered_rain), (0.27, _photographed_rain), (0.35, _curtain)
    return one_of(images, rng, *kinds)


def _even_rain(images: Tensor, rng: Generator) -> Tensor:
    """Streaks that are all alike, as benchmarks draw them."""
    thin, flat, equal, snap = rng.random((4, len(images))) < [[0.3], [0.8], [0.7], [0.5]]
    streak = _streak(
        images,
        uniform(images, rng, 16, 44),
        uniform(images, rng, -0.62, 0.62),
        uniform(images, rng, np.where(thin, 0.3, 0.4), np.where(thin, 0.3, 1)),
        fade=uniform(images, rng, 2, 3.1) * each(~flat, images),
        snap=each(snap, images),
    )
    layer = _scattered(streak, uniform(images, rng, 0.0015, 0.0045), each(np.where(equal, 1, 0.25), images))
    return _laid_over(images, layer * uniform(images, rng, 0.2, 0.95), rng)


def _layered_rain(images: Tensor, rng: Generator) -> Tensor:
    tilt, layers = uniform(images, rng, -0.62, 0.62), each(rng.integers(1, 4, len(images)), images)
    total = torch.zeros_like(images[:, :1])
    for index in range(3):
        length, width = log_uniform(images, rng, 8, 70), uniform(images, rng, 0.4, 1.5)
        own_tilt = tilt + uniform(images, rng, -0.05, 0.05)
        streak = _streak(images, length, own_tilt, width, fade=uniform(images, rng, 2, 3.1))
        density = log_uniform(images, rng, 0.015, 0.15) / length / (0.5 + width)
        total += _scattered(streak, density * (index < layers), 0.25)
    return _laid_over(images, total * log_uniform(images, rng, 0.1, 0.8), rng)


def _photographed_rain(images: Tensor, rng: Generator) -> Tensor:
    """Far drops are many, short and faint, and near ones few, long and out of focus.

    A drop wobbles as it falls, so its streak is beaded. Gusts make the rain uneven. A drop shows the sky's
    light in place of what is behind it, so it is plain against shadow and lost against the sky.
    """
    tilt, exposure = uniform(images, rng, -0.45, 0.45), log_uniform(images, rng, 4, 22)
    cover = torch.zeros_like(images[:, :1])
    for nearness, crowding, opacity in ((1, 0.5, 0.25), (2, 0.12, 0.6), (4, 0.025, 0.45)):
        length, width = exposure * nearness, uniform(images, rng, 0.25, 0.6) * nearness**0.9
        streak = _streak(
            images,
            length,
            tilt + uniform(images, rng, -0.06, 0.06),
            width,
            fade=uniform(images, rng, 1.5, 3.1),
            beads=uniform(images, rng, 0, 0.7),
            period=length / uniform(images, rng, 1.5, 5),
        )
        density = crowding * log_uniform(images, rng, 0.25, 1.3) / length / (0.5 + width)
        cover += opacity * _scattered(streak, density, 0.1)
    gusts = 1 - uniform(images, rng, 0, 0.8) * smooth_field(images, rng, 3)
    sky = each(rng.uniform(0.7, 1, (len(images), 1)) * rng.normal(1, 0.02, (len(images), 3)), images)
    return images.lerp(images.maximum(sky), (cover * gusts * uniform(images, rng, 0.4, 1.2)).clamp(0, 1))


def _curtain(images: Tensor, rng: Generator) -> Tensor:
    """So many streaks that they merge: noise, smeared along the fall, of which the brightest part shows."""
    streak = _streak(
        images,
        log_uniform(images, rng, 8, 70),
        uniform(images, rng, -0.62, 0.62) * uniform(images, rng, 0.3, 1.2),
        log_uniform(images, rng, 0.15, 1.3),
        fade=uniform(images, rng, 0, 3.1),
    )
    smeared = irfft2(rfft2(torch.randn_like(streak)) * rfft2(streak), streak.shape[-2:])
    hidden = uniform(images, rng, -0.3, 2)  # in deviations
    layer = (smeared / streak.square().sum((2, 3), keepdim=True).sqrt() - hidden).relu()
    return _laid_over(images, layer * log_uniform(images, rng, 0.025, 0.16) * (0.8 * hidden).exp(), rng)


def _streak(
    images: Tensor,
    length: Tensor,
    tilt: Tensor,
    width: Tensor,
    *,
    fade: Tensor,
    snap: Tensor | None = None,
    beads: Tensor | float = 0.0,
    period: Tensor | float = 1.0,
) -> Tensor:
    """One streak for each picture, with a peak of 1. With `snap` it steps from pixel to pixel."""
    side = min(images.shape[-1], 96)  # No streak is longer.
    places = torch.arange(side, device=images.device) - side // 2
    along, centre = places[:, None] / tilt.cos(), places[:, None] * tilt.tan()
    spread = width.square() + 1 / 6
    if snap is not None:
        centre, spread = centre.round().where(snap, centre), width.square().where(snap, spread)
    profile = (length / 2 + 0.5 - along.abs()).clamp(0, 1) * (along / length * fade).cos()
    profile = profile * (1 - beads * (along / period * torch.pi).sin().square())
    streak = profile * (-0.5 * ((places - centre) * tilt.cos()).square() / spread).clamp(min=-25).exp()
    return F.pad(streak, (0, images.shape[-1] - side) * 2)


def _scattered(streak: Tensor, density: Tensor, faintest: Tensor | float) -> Tensor:
    """Copies at random places, `density` to a pixel. They wrap around, so the edges get their share."""
    chance = torch.rand_like(streak)
    drops = (chance < density) * (1 - (1 - faintest) * chance / (density + 1e-9))
    return irfft2(rfft2(drops) * rfft2(streak), streak.shape[-2:]).clamp(min=0)


def _laid_over(images: Tensor, layer: Tensor, rng: Generator) -> Tensor:
    added = each(rng.random(len(images)) < 0.65, images)
    return images + layer.where(added, layer.clamp(max=1) * (1 - images))
