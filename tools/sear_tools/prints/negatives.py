"""Film negatives that were scanned as if they were slides: how one is known, and its positive."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from sear import Call, Finding, Proxy
from sear.imaging import luma
from sear_tools.declare import learned
from sear_tools.filters import box
from sear_tools.networks.store import load, once_each
from sear_tools.prints import colour

_SMALLEST = 16  # pixels a side
_FLARE = 0.02
_BARE = 0.9  # No film lets so much of every colour through.
_ORANGE = 1.15  # the least ratio of red to blue in a mask
_RARITY = 2.0  # In training half of all orange frames are negatives. These log odds make up for that.
_HALF_A_LEVEL = 0.5 / 255
_UNSURE = 3e-3  # about the squared error of the network's own positive


class Print(NamedTuple):
    """How a negative is to be printed, and the log odds that it is one."""

    dyes: colour.Dyes
    is_grey: Tensor
    log_odds: Tensor


def negative() -> colour.ColourNet:
    """A negative's densities look like a faded print, so the network has the shape of the one for those."""
    return colour.ColourNet()


def densities(pixels: Tensor) -> Tensor:
    """0 for clear film, and 1 for the densest that a scanner sees."""
    return ((pixels.clamp(min=0) + _FLARE) / (1 + _FLARE)).log() / pixels.new_tensor(_FLARE).log()


def film_of(frames: Tensor) -> Tensor:
    """With the median colour where the lamp shines through a sprocket hole, or past the film's edge."""
    bare = frames.amin(1, keepdim=True) > _BARE
    return frames.where(~bare, frames.flatten(2).median(2).values[..., None, None])


def is_orange(film: Tensor) -> Tensor:
    """For each frame: whether both its clearest and its middle tones are, as under a mask."""
    red, green, blue = film.flatten(2).quantile(film.new_tensor([0.5, 0.99]), 2).unbind(2)
    return ((red > _ORANGE * blue) & (red > green)).all(0)


def reading_of(network: colour.ColourNet, film: Tensor) -> Print:
    reading = network(densities(film))
    return Print(reading.dyes, reading.toned, reading.states[:, 0])


def positive(pixels: Tensor, dyes: colour.Dyes) -> Tensor:
    return colour.unfade(densities(pixels), dyes)


@once_each
def _read(overview: Tensor) -> Print:
    return reading_of(load(negative, overview.device), film_of(colour.frame_of(overview)))


def detect(proxy: Proxy, scale: int) -> Finding:
    """Without a mask there is too little to go by: a black-and-white negative must be named."""
    if min(proxy.overview.shape[-2:]) < _SMALLEST:
        return Finding()
    film = film_of(colour.frame_of(proxy.overview))
    if not is_orange(film) or luma(film).std() < 0.01:
        return Finding()
    return Finding(float((2 * (_read(proxy.overview).log_odds - _RARITY)).sigmoid()), 4)


def judge(before: Proxy, after: Proxy) -> float:
    """The gain in decibels, if the truth is the positive that the network reads."""
    aim = _printed(before.overview, _read(before.overview))
    had, has = (float((each.overview - aim).square().mean()) + _UNSURE for each in (before, after))
    return 10 * math.log10(had / has)


def _printed(pixels: Tensor, reading: Print) -> Tensor:
    printed = positive(pixels, reading.dyes).clamp(0, 1)
    return luma(printed).expand_as(printed) if reading.is_grey > 0 else printed


def _invert(pixels: Tensor, call: Call) -> Tensor:
    # A scan holds few levels of a negative, and the steps between them would show as bands.
    smooth = pixels + (box(pixels, 2) - pixels).clamp(-_HALF_A_LEVEL, _HALF_A_LEVEL)
    return torch.lerp(pixels, _printed(smooth, call.fitted), min(1.0, call.strength))


TOOLS = [
    learned(
        name="positive",
        task="negative",
        covers=("fading", "colour_cast", "haze", "dark"),
        summary="makes the positive: a network takes out the film's mask and fits a curve for each dye",
        fit=lambda proxy: _read(proxy.overview),
        apply=_invert,
        cost=0.2,
        reach=8,
        is_global=True,
    )
]
