"""A photo whose truth is known, with two tools and two rewards."""

import numpy as np
from skimage import data

from sear import Tool
from sear.imaging.pixels import to_tensor
from sear_tools.filters import box

CLEAN = data.coffee()
DARK = CLEAN // 3
LIFT = Tool(name="lift", task="dark", apply=lambda pixels, call: 3 * pixels, is_global=True)
SMOOTH = Tool(name="smooth", task="noise", apply=lambda pixels, call: box(pixels, 1))


def noisy(image, sigma):
    return (
        (image + np.random.default_rng(0).normal(0, sigma, image.shape)).clip(0, 255).round().astype(np.uint8)
    )


def closeness(source, candidate):
    return -10 * ((candidate.crops - candidate.crops_of(to_tensor(CLEAN))).square().mean() + 1e-4).log10()


def larger_change(source, candidate):
    return 100 * (candidate.crops - source.crops).abs().mean()
