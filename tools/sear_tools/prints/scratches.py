"""How the repair of dust and scratches is judged."""

import math

from sear import Proxy
from sear.imaging import luma
from sear_tools.filters import box
from sear_tools.prints.degradations import locate_scratches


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
