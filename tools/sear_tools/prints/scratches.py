"""Whether a photo has dust and scratches, and how their repair is judged."""

import math

from sear import Finding, Proxy
from sear.imaging import luma
from sear_tools.filters import box
from sear_tools.prints import colour
from sear_tools.prints.degradations import locate_scratches
from sear_tools.prints.scratch_masks import SMALLEST, STRAY, SURE, probabilities

_GLANCE, _GLANCED = 72, 1e-3  # a side in pixels, and the share of it that must be marked


def _is_suspect(proxy: Proxy) -> bool:
    """Whether a glance finds damage: at a piece of the calmest crop, or at all the crops of a print."""
    if proxy.beliefs.get("rain", 0) >= 0.5:  # Its streaks would pass for them.
        return False
    reading = colour.read(proxy.overview)
    like_a_print = colour.is_toned(reading) or colour.log_odds(reading.states)[0, 0] > 1
    seen = proxy.crops if like_a_print else proxy.crops[-1:, :, :_GLANCE, :_GLANCE]
    return bool((probabilities(seen, seen.device)[:, 0] > SURE).float().mean() > _GLANCED)


def detect(proxy: Proxy, scale: int) -> Finding:
    expected = "scratches" in proxy.expected
    if min(proxy.crops.shape[-2:]) < SMALLEST or not (expected or _is_suspect(proxy)):
        return Finding()
    region = proxy.region(locate_scratches)
    share = float(region.mask.count_nonzero()) / region.mask.numel()
    if not share:
        return Finding(0.5, 1) if expected and region.note else Finding()
    lead = math.log(share / STRAY) - (0 if expected else 2.5)
    return Finding(0.999 / (1 + math.exp(-2 * lead)), min(4.0, max(1.0, 5 + math.log(share, 5))))


def judge(before: Proxy, after: Proxy) -> float:
    """The gain in decibels, if the error is how far the marked places stand out from those around them."""
    mask = before.region(locate_scratches).within(before.windows, before.crops)
    whole, plane = (mask == 0).to(mask), luma(before.crops)
    around = mean = (plane * whole).sum((2, 3), keepdim=True) / (whole.sum((2, 3), keepdim=True) + 1)
    for radius in (16, 6, 2):
        around = (box(plane * whole, radius) + 0.01 * around) / (box(whole, radius) + 0.01)
    had, has = (float((mask * (luma(p.crops) - around).square()).mean()) for p in (before, after))
    # Against the picture's own contrast, or a fill would earn more after a stretch than before it.
    unseen = 2e-3 * float((whole * (plane - mean).square()).mean()) + 1e-7
    return 10 * math.log10((had + unseen) / (has + unseen))
