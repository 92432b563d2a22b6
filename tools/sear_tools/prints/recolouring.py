"""Fading and colour casts: how they are found, their tools, and how a cure is judged."""

import math
from collections.abc import Callable
from functools import partial

from torch import Tensor

from sear import DEGRADATIONS, Call, Finding, Proxy
from sear.imaging import luma
from sear_tools.declare import learned
from sear_tools.filters import box
from sear_tools.networks.store import load
from sear_tools.prints import colour
from sear_tools.prints.degradations import locate_scratches
from sear_tools.prints.inpainting import inpainted

_SMALLEST = 16  # pixels a side
_UNKNOWN = 0.035**2  # the squared error that is left in a well corrected frame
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


def _aim(task: str, overview: Tensor) -> Tensor:
    return _CURES[task](colour.frame_of(overview), _fitted(overview)).clamp(0, 1)


def _leads(reading: colour.Reading, proxy: Proxy) -> dict[str, float]:
    """By how much the log odds of fading and of a cast exceed what it takes to name them."""
    toned, odds = colour.is_toned(reading), colour.log_odds(reading.states)[0]
    others = not toned and any(proxy.beliefs.get(name, 0) >= 0.5 for name in DEGRADATIONS)
    rows = [0 if task in proxy.expected else 2 if others else 1 for task in _CURES]
    fading, cast = (odds - load(colour.colour, odds.device).thresholds[rows, (0, 1)]).tolist()
    if toned:  # It has no chosen colours to lose, and its tone is no cast.
        fading, cast = fading + 1.2, -math.inf
    elif odds[1] > odds[0]:  # A cast takes more evidence, which is no reason to call it fading.
        fading, cast = -math.inf, max(fading, cast)
    return {"fading": fading, "colour_cast": cast}


def detect(task: str, proxy: Proxy, scale: int) -> Finding:
    overview = proxy.overview
    if min(overview.shape[-2:]) < _SMALLEST or luma(overview).std() < 0.01:
        return Finding()
    if "scratches" in proxy.expected:  # They would pass for its black and its white.
        mask = proxy.region(locate_scratches).within(overview.new_tensor([[0, 0, 1, 1]]), overview)
        overview = inpainted(overview, mask) if mask.any() else overview
    lead = _leads(colour.read(overview), proxy)[task]
    if lead < 0:  # No doubtful finding, since the judge takes it as given.
        return Finding(0.15 * math.exp(lead))
    change = float((_aim(task, overview) - colour.frame_of(overview)).square().mean().sqrt())
    # Never certain, since somebody may have chosen these colours.
    return Finding(0.999 / (1 + math.exp(-2 * lead)), min(4.0, 0.5 + 14 * change))


def judge(task: str, before: Proxy, after: Proxy) -> float:
    """How much nearer the frame has come to what the network takes it to have been."""
    aim = _aim(task, before.overview)
    had, has = (float((colour.frame_of(p.overview) - aim).square().mean()) for p in (before, after))
    return 10 * math.log10((had + _UNKNOWN) / (has + _UNKNOWN))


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
