"""Tools for darkness."""

import math

from torch import Tensor

from sear import Call, Proxy
from sear.imaging import resize, sample
from sear_tools.declare import classical, learned
from sear_tools.filters import guided_filter
from sear_tools.light import casts, tone

_MIDDLE = 0.5  # the mean value, as in HSV, of a well-exposed photo


def _curve(proxy: Proxy) -> tuple[Tensor, Tensor]:
    return tone.read(proxy.overview).curve, casts.balance(proxy.overview)


def _brighten(pixels: Tensor, call: Call) -> Tensor:
    curve, gains = call.fitted
    return pixels.lerp(tone.brighten(pixels, curve) * gains, call.strength)


def _exponent(proxy: Proxy) -> float:
    mean = min(max(float(tone.hsv_value(proxy.overview).mean()), 0.01), 0.9)
    return min(max(math.log(_MIDDLE) / math.log(mean), 0.4), 0.8)


def _gamma(pixels: Tensor, call: Call) -> Tensor:
    # The offset keeps the gain finite at black, where there is only noise.
    return pixels * ((tone.hsv_value(pixels) + 0.01) / 1.01) ** (call.fitted**call.strength - 1)


def _illumination(proxy: Proxy) -> Tensor:
    value = tone.hsv_value(resize(proxy.overview, 64, 64))
    return guided_filter(value, value, 10, 0.02).clamp(0.02, 1)


def _relight(pixels: Tensor, call: Call) -> Tensor:
    gain = sample(call.fitted, call.windows, pixels) ** (-0.55 * call.strength)
    # Rolls off towards white instead of clipping.
    return pixels * gain / (1 + (gain - 1) * tone.hsv_value(pixels) ** 2)


TOOLS = [
    learned(
        name="brighten",
        task="dark",
        summary="a network fits a tone curve",
        apply=_brighten,
        fit=_curve,
        strengths=(1, 0.7),
        cost=0.1,
        reach=0,
        is_global=True,
    ),
    classical(
        name="gamma",
        task="dark",
        summary="a power curve that brings the mean towards middle grey",
        apply=_gamma,
        fit=_exponent,
        cost=0.1,
        reach=0,
        is_global=True,
    ),
    classical(
        name="relight",
        task="dark",
        summary="divides by a smooth illumination map, which lifts shadows and spares lamps",
        apply=_relight,
        fit=_illumination,
        cost=0.1,
        reach=0,
        is_global=True,
    ),
]
