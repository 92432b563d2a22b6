"""The tool for fading."""

from torch import Tensor

from sear import Call
from sear.imaging import luma
from sear_tools.declare import learned
from sear_tools.filters import box
from sear_tools.prints import colour

_HALF_A_LEVEL = 0.5 / 255
_SEPIA = 0.2  # the strongest tone that a print was ever given, as its colour's distance from grey


def unfaded(pixels: Tensor, reading: colour.Reading) -> Tensor:
    natural = colour.unfade(pixels, reading.dyes)
    if not colour.is_toned(reading):
        return natural
    # A toned or hand-tinted print keeps its own colours, but for the darkest and the lightest places.
    light, tone = luma(natural).clamp(0, 1), pixels - luma(pixels)
    strength = tone.norm(dim=1, keepdim=True)
    room = (5 * light).tanh() * (0.35 + 0.65 * (5 * (1 - light)).tanh())
    return light + tone * room * (1 + (strength / _SEPIA) ** 4) ** -0.25


def _unfade(pixels: Tensor, call: Call) -> Tensor:
    # Stretched, the steps between a file's levels would show as bands, so they are smoothed first.
    smooth = pixels + (box(pixels, 5) - pixels).clamp(-_HALF_A_LEVEL, _HALF_A_LEVEL)
    return pixels.lerp(unfaded(smooth, call.fitted), call.strength)


TOOLS = [
    learned(
        name="unfade",
        task="fading",
        summary="a network fits a curve for each dye",
        apply=_unfade,
        fit=lambda proxy: colour.read(proxy.overview),
        cost=0.2,
        reach=8,
        is_global=True,
    )
]
