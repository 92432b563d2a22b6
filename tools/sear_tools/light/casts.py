"""The colour casts that dehazing and strong brightening would otherwise leave behind."""

import torch.nn.functional as F
from torch import Tensor

from sear.imaging import luma, resize

_BLUE = (-0.3, 0.0, 1.0)  # the hue of scattered daylight


def blue_veil(overview: Tensor) -> Tensor:
    """How blue the shadows of a dehazed picture are. Things are blue here and there; a veil is all over."""
    frame = resize(overview, 96, 96)
    _, darkest = F.max_pool2d(-luma(frame), 12, return_indices=True)
    shadows = _blueness(frame).flatten()[darkest.flatten()]
    common, strong = shadows.quantile(shadows.new_tensor([0.3, 0.85]))
    return strong.minimum(8 * common).clamp(min=0)


def unveiled(pixels: Tensor, veil: Tensor) -> Tensor:
    """Without up to `veil` of blue, most of all in the shadows. Luma stays, and no grey turns yellow."""
    excess = _blueness(pixels).clamp(min=0).minimum(veil * (1.3 - 1.5 * luma(pixels)).clamp(0, 1))
    hue = pixels.new_tensor(_BLUE).view(1, 3, 1, 1)
    return pixels - excess * (hue - luma(hue)) / _blueness(hue)


def _blueness(pixels: Tensor) -> Tensor:
    return (pixels[:, 2:] - pixels[:, :1]).minimum(3 * (pixels[:, 2:] - pixels[:, 1:2]))


def balance(overview: Tensor) -> Tensor:
    """Gains for R, G and B against a green that nearly all of a nearly black frame shares.

    A sensor's red and blue give out before its green does, and brightening would make that plain.
    """
    frame = resize(overview, 48, 48)
    blackness = ((0.07 - luma(frame).mean()) / 0.03).clamp(0, 1)
    logs = (frame[0].flatten(1) + 0.003).log()
    low, middle = (logs - logs.mean(0)).quantile(logs.new_tensor([0.15, 0.5]), 1)
    shared = low[1].clamp(min=0) * (middle.argmax() == 1)
    gains = (-0.7 * blackness * (shared / 0.15).clamp(max=1) * middle.clamp(-0.5, 0.5)).exp().view(1, 3, 1, 1)
    return gains * (luma(frame).mean() + 1e-6) / (luma(frame * gains).mean() + 1e-6)
