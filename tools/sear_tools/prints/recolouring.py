"""Fading and colour casts: their tools."""

from collections.abc import Callable
from functools import partial

from torch import Tensor

from sear import Call
from sear.imaging import luma
from sear_tools.declare import learned
from sear_tools.filters import box
from sear_tools.prints import colour

_HALF_A_LEVEL = 0.5 / 255
_SEPIA = 0.2  # the strongest tone that a print was ever given, as its colour's distance from grey


def _unfaded(pixels: Tensor, reading: colour.Reading) -> Tensor:
    natural = colour.unfade(pixels, reading.dyes)
    if not colour.is_toned(reading):
        return natural
    # A toned or hand-tinted print keeps its own colours, but for the darkest and the lightest places.
    light, tone = luma(natural).clamp(0, 1), pixels - luma(pixels)
    strength = tone.norm(dim=1, keepdim=True)
    room = (5 * light).tanh() * (0.35 + 0.65 * (5 * (1 - light)).tanh())
    return light + tone * room * (1 + (strength / _SEPIA) ** 4) ** -0.25


def _rebalanced(pixels: Tensor, reading: colour.Reading) -> Tensor:
    return colour.rebalance(pixels, reading.balance)


_CURES: dict[str, Callable[[Tensor, colour.Reading], Tensor]] = {
    "fading": _unfaded,
    "colour_cast": _rebalanced,
}


def _fitted(overview: Tensor) -> colour.Reading:
    """The network's reading, held back where it would turn a warm frame blue: few things are."""
    reading, frame = colour.read(overview), colour.frame_of(overview)
    had, has = (float((one[:, 0] - one[:, 2]).median()) for one in (frame, _rebalanced(frame, reading)))
    if had <= 0 or has >= 0:
        return reading
    return reading._replace(balance=reading.balance * frame.new_tensor([had / (had - has)] * 3 + [1]))


def cured(task: str, pixels: Tensor, overview: Tensor) -> Tensor:
    """`pixels` of the frame `overview`, as the network takes them to have been."""
    return _CURES[task](pixels, _fitted(overview)).clamp(0, 1)


def _unfade(pixels: Tensor, call: Call) -> Tensor:
    # Stretched, the steps between a file's levels would show as bands, so they are smoothed first.
    smooth = pixels + (box(pixels, 5) - pixels).clamp(-_HALF_A_LEVEL, _HALF_A_LEVEL)
    return pixels.lerp(_unfaded(smooth, call.fitted), call.strength)


def _balance(pixels: Tensor, call: Call) -> Tensor:
    return pixels.lerp(_rebalanced(pixels, call.fitted), call.strength)


_global = partial(learned, fit=lambda proxy: _fitted(proxy.overview), cost=0.2, is_global=True)
TOOLS = [
    _global(
        name="unfade", task="fading", summary="a network fits a curve for each dye", apply=_unfade, reach=8
    ),
    _global(
        name="white-balance",
        task="colour_cast",
        summary="a network estimates the colour of the light",
        apply=_balance,
        reach=0,
    ),
]
