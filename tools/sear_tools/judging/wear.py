"""Whether a photo has dust and scratches: by how much of it the scratch finder marks."""

import math

from sear import Finding, Proxy
from sear_tools.judging import diagnoser
from sear_tools.prints import colour
from sear_tools.prints.degradations import locate_scratches
from sear_tools.prints.scratch_masks import SMALLEST, STRAY, SURE, probabilities

_GLANCE, _GLANCED = 72, 1e-3  # a side in pixels, and the share of it that must be marked
_PLAINLY = 1  # the log odds that a print is toned or faded
_IN_ANY_PHOTO = 0.8  # Where nothing else speaks of a print, a light line may be a rope or a ledge.
_THUMBNAIL = 500**2  # In fewer pixels than this, glints shrink to specks, so marks count for less.


def _is_like_a_print(proxy: Proxy) -> bool:
    reading = colour.read(proxy.overview)
    return max(float(reading.toned), float(colour.log_odds(reading.states)[0, 0])) > _PLAINLY


def _is_suspect(proxy: Proxy, scale: int) -> bool:
    """Whether a glance finds damage: at a piece of the calmest crop, or at all the crops of a print."""
    like_a_print = _is_like_a_print(proxy)
    if diagnoser.detect("rain", proxy, scale).probability >= (0.9 if like_a_print else 0.5):
        return False  # Its streaks would pass for them.
    seen = proxy.crops if like_a_print else proxy.crops[-1:, :, :_GLANCE, :_GLANCE]
    return bool((probabilities(seen, seen.device)[:, 0] > SURE).float().mean() > _GLANCED)


def detect(proxy: Proxy, scale: int) -> Finding:
    expected = "scratches" in proxy.expected
    if min(proxy.crops.shape[-2:]) < SMALLEST or not (expected or _is_suspect(proxy, scale)):
        return Finding()
    region, is_print = proxy.region(locate_scratches), expected or _is_like_a_print(proxy)
    share = float(region.mask.count_nonzero()) / max(region.mask.numel(), 0 if is_print else _THUMBNAIL)
    if not share:
        return Finding(0.5, 1) if expected and region.note else Finding()
    lead = math.log(share / STRAY) - (0 if expected else 2.5)
    most = 0.999 if is_print else _IN_ANY_PHOTO
    return Finding(most / (1 + math.exp(-2 * lead)), min(4.0, max(1.0, 5 + math.log(share, 5))))
