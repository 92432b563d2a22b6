"""The four corrections of light and colour. Each takes a few numbers for the frame, and a smooth map.

A map has three planes: for the shadows, the middle tones and the highlights. Each pixel mixes them by its
own brightness, so the correction changes exactly at an edge and draws no halo (Chen, Paris and Durand, 2007).
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging import luma
from sear_tools.light.statistics import hsv_value

NUMBERS = 23
_SEGMENTS = 14  # of a curve. They are shortest in the shadows.
_TOE, _STEEPEST = 0.055, 7
_ROUNDING = 5 / 255
_WHITE = 0.98  # A burnt-out sky comes back from a JPEG a few levels short of 1.
# How a typical sensor's three colours take in those of sRGB.
CROSSTALK = ((-0.38, 0.32, 0.06), (0.09, -0.27, 0.18), (0.02, 0.28, -0.3))
_SENSOR = torch.eye(3) + 0.4 * torch.tensor(CROSSTALK)


def _exposed(pixels: Tensor, numbers: Tensor) -> Tensor:
    """Through a rising curve: as a camera applies it, to each colour, or as an editor does, to the value."""
    gain, by_colour, slopes = numbers.split([1, 1, _SEGMENTS], 1)
    knots = torch.linspace(0, 1, _SEGMENTS + 1, device=pixels.device).square()
    slopes = (gain + slopes).clamp(-3, 3.5).exp().expand(len(pixels), -1)
    offsets = (slopes * knots.diff()).cumsum(1) - slopes * knots[1:]
    flat = pixels.flatten(1)
    segment = (flat.detach().sqrt() * _SEGMENTS).long().clamp(max=_SEGMENTS - 1)
    each = offsets.gather(1, segment).addcmul(slopes.gather(1, segment), flat).view(pixels.shape)
    by_value = pixels * (hsv_value(each).clamp(max=1) / hsv_value(pixels).clamp(min=1e-5))
    return by_value.lerp(each, (2 * by_colour).sigmoid()[..., None, None])


def _tinted(pixels: Tensor, numbers: Tensor) -> Tensor:
    """A slight change of the white and of the saturation."""
    gains, saturation = numbers[..., None, None].split([3, 1], 1)
    pixels = pixels * (0.1 * (gains - gains.mean(1, keepdim=True))).exp()
    return luma(pixels).lerp(pixels, (0.3 * saturation.tanh()).exp())


def _mixed(planes: Tensor, guide: Tensor) -> Tensor:
    shadows, middle, highlights = planes.split(1, 1)
    return shadows.lerp(middle, guide).lerp(middle.lerp(highlights, guide), guide)


def _burnt(pixels: Tensor) -> Tensor:
    """1 where all three colours are at the top of their range, and falling smoothly to 0 below that."""
    share = ((-hsv_value(-pixels) - 0.88) / 0.11).clamp(0, 1)
    return share.square() * (3 - 2 * share)


def brightened(pixels: Tensor, numbers: Tensor, planes: Tensor) -> Tensor:
    curve, tint, lift, greyness, murk = numbers.split([2 + _SEGMENTS, 4, 1, 1, 1], 1)
    # Below some value, a colour is rather the sensor's than the scene's.
    murk = 0.01 * murk.clamp(-4, 3).exp()[..., None, None]
    pixels = pixels.lerp(luma(pixels), murk / (hsv_value(pixels) + murk))
    lift = 0.25 * (lift - 3).sigmoid()[..., None, None]
    greyness = 0.02 * greyness.clamp(-3, 4).exp()[..., None, None]
    lifted = _exposed(pixels, curve) + lift * (pixels + greyness) / (hsv_value(pixels) + greyness)
    lifted = _tinted(lifted, tint).clamp(min=0)
    # Against the light, one part of the frame needs more than another. This gain leaves white as it is.
    value = hsv_value(lifted).clamp(max=1)
    gain = (1.2 * _mixed(planes, value).tanh()).exp()
    return lifted * (gain / (1 + (gain - 1) * value))


def darkened(pixels: Tensor, numbers: Tensor, planes: Tensor) -> Tensor:
    """Here the map says, for each colour, how far it lay above the pixel's mean before it was clipped."""
    curve, (narrowness, by_colour), tint = (
        numbers[:, :16],
        numbers[:, 16:18].T[..., None, None, None],
        numbers[:, 18:22],
    )
    floor, clipped = -hsv_value(-pixels), ((pixels - 0.85) / 0.15).clamp(0, 1)
    rebuilt = pixels + clipped * (0.3 * F.softplus(planes) + pixels.mean(1, keepdim=True) - pixels).relu()
    # The highlights roll up to white again. A steeper roll would show the file's blocks, and blotch the skin.
    nearness = (floor.lerp(pixels, (2 * by_colour).sigmoid()) / _WHITE).clamp(1e-3, 1)
    roll = nearness ** (2 + _STEEPEST * (2 * narrowness).sigmoid())
    return _tinted(_exposed(rebuilt, curve), tint) * (1 - roll) + roll


def dehazed(pixels: Tensor, numbers: Tensor, planes: Tensor) -> Tensor:
    air = 0.8 + numbers[:, :3] @ numbers.new_tensor([[0.25, 0.25, 0.25], [0.08, 0, 0], [0, 0, 0.08]])
    density = 2.4 * (_mixed(planes, -hsv_value(-pixels)) - 0.7).sigmoid()
    return _tinted(cleared(pixels, air[..., None, None], density), numbers[:, 3:7])


def cleared(pixels: Tensor, air: Tensor, density: Tensor) -> Tensor:
    """Invert I = J t + A (1 - t), where `density` is minus the log of the transmission t."""
    colour = pixels - luma(pixels)
    # A few levels of colour are the file's rounding, which thick haze would blow up into blotches.
    rounding = colour * _ROUNDING**2 / (colour.square().sum(1, keepdim=True) + _ROUNDING**2)
    return air + rounding + (pixels - rounding - air) * density.exp()


def balanced(pixels: Tensor, numbers: Tensor, planes: Tensor) -> Tensor:
    """Other gains for the sensor's colours, in linear light. A colour that is lost borrows from the rest."""
    gains, exposure, spill, veil, stays_white = numbers[:, :14].split([3, 1, 6, 3, 1], 1)
    sensor, spill = _SENSOR.to(pixels), 0.3 * spill.unflatten(1, (3, 2))
    gains = (0.6 * (gains - gains.mean(1, keepdim=True)) + 0.2 * exposure).clamp(-2.5, 2.5).exp()
    mixing = torch.diag_embed(1 + spill.sum(2)) - sum(
        torch.diag_embed(spill[..., k]).roll(k + 1, 2) for k in (0, 1)
    )
    matrix = (mixing @ sensor.inverse() @ torch.diag_embed(gains) @ sensor).expand(len(pixels), 3, 3)
    linear = ((pixels + _TOE) / (1 + _TOE)) ** 2.4 - (black := (_TOE / (1 + _TOE)) ** 2.4)
    linear = (linear - 0.03 * F.softplus(2 * veil - 4)[..., None, None]).clamp(min=0)
    linear = torch.einsum("noc,nchw->nohw", matrix, linear).clamp(min=0)
    result = (linear + black) ** (1 / 2.4) * (1 + _TOE) - _TOE
    # What the camera burnt out is white under any light.
    return result.lerp(pixels, _burnt(pixels) * (stays_white + 2).sigmoid()[..., None, None])


CORRECTIONS: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "dark": brightened,
    "overexposure": darkened,
    "haze": dehazed,
    "colour_cast": balanced,
}
