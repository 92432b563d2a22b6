"""The built-in judge: what did a candidate add or destroy that no restoration should?"""

from collections.abc import Collection

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging.proxy import Proxy, luma, resize

NAME = "artefacts"
# On training scenes, the undamaged picture itself stays within each in over 99 cases of 100.
TOLERANCES = {"clipping": 0.2, "halos": 0.045, "colour shift": 0.06, "lost texture": 0.4}
_CLEARLY = 0.1


def measure(source: Proxy, candidate: Proxy) -> dict[str, float]:
    plain, crops = (_at_source_size(candidate.inner(c), source) for c in (candidate.plain, candidate.crops))
    return {
        "clipping": _clipped(candidate.overview) - _clipped(source.overview),
        "halos": _overshoot(luma(plain), luma(crops)),
        "colour shift": max(_hue_change(source.overview, candidate.overview), _hue_change(plain, crops)),
        "lost texture": _lost_texture(plain, crops),
    }


def flaws(source: Proxy, candidate: Proxy, expected: Collection[str] = ()) -> float:
    """Zero while every artefact is within its tolerance, or is `expected` of the cure."""
    found = measure(source, candidate).items()
    return sum(max(0.0, value / TOLERANCES[name] - 1) for name, value in found if name not in expected)


def verdict(first_flaws: float, second_flaws: float) -> int:
    """1 or -1 when the first or the second is clearly the less flawed, and otherwise 0."""
    return (second_flaws - first_flaws > _CLEARLY) - (first_flaws - second_flaws > _CLEARLY)


def _at_source_size(crops: Tensor, source: Proxy) -> Tensor:
    return resize(crops, *source.inner(source.crops).shape[-2:])


def _cells(pixels: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(pixels, side, ceil_mode=True)


def _clipped(overview: Tensor) -> float:
    brightness = luma(overview)
    return float(((brightness > 0.99) | (brightness < 0.004)).float().mean())


def _overshoot(before: Tensor, after: Tensor) -> float:
    """How far the result leaves the range of values that the neighbourhood held."""
    cells = F.max_pool2d(torch.cat([before, -before], 1), 4, ceil_mode=True)
    bounds = F.interpolate(F.max_pool2d(cells, 3, 1, 1), before.shape[-2:])
    return float((torch.cat([after, -after], 1) - bounds).clamp(min=0).sum(1).mean())


def _hue_change(before: Tensor, after: Tensor) -> float:
    """The part of the new colour that is not the old one made stronger or weaker."""
    old, new = (cells - cells.mean(1, keepdim=True) for cells in (_cells(before, 16), _cells(after, 16)))
    gain = ((old * new).sum(1, keepdim=True) / (old.square().sum(1, keepdim=True) + 1e-6)).clamp(0, 25)
    return float((new - gain * old).norm(dim=1).mean())


def _lost_texture(before: Tensor, after: Tensor) -> float:
    """The drop in contrast at 4 to 12 pixels, where there is much picture and little noise."""
    old, new = (_cells(luma(crops), 4) for crops in (before, after))
    had, has = ((c - F.avg_pool2d(c, 3, 1, 1, count_include_pad=False)).abs().mean() for c in (old, new))
    # Noise shows in a cell's mean too, at a quarter of its size, and its removal is no loss.
    noise = (_cells(luma(before - after).square(), 4) - (old - new).square()).mean().clamp(min=0).sqrt() / 4
    had = (had.square() - noise.square()).clamp(min=0).sqrt()
    # Smoothing fills in dark detail as much as it shaves off bright; removing rain only darkens.
    filled = 2 * (new - old).clamp(min=0).mean()
    return float(torch.minimum(had - has, filled) / (had + 0.008))
