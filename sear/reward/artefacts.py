"""The built-in judge: what did a candidate add or destroy that no restoration should?"""

from collections.abc import Collection

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.imaging.proxy import Proxy, luma, resize
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import degradations
from sear.plugins.tool import Trajectory
from sear.reward.thresholds import CLEARLY_LESS_FLAWED, LOCAL_TOLERANCES, TOLERANCES

NAME = "artefacts"
_LOCAL = 0.9  # Harm in more than a tenth of the frame counts.


def expected_of(trajectory: Trajectory) -> set[str]:
    """The changes that its cures are meant to make."""
    return {change for step in trajectory for change in degradations()[step.tool.task].changes}


def is_blotchy(diagnosis: Diagnosis) -> bool:
    """Two degradations that add fine texture leave coarser blotches between them, which are no picture."""
    return (
        sum(kind.adds_texture and diagnosis[name].severity > 0 for name, kind in degradations().items()) > 1
    )


def measure(source: Proxy, candidate: Proxy, *, blotchy: bool = False) -> dict[str, float]:
    plain, crops = (_at_source_size(candidate.inner(c), source) for c in (candidate.plain, candidate.crops))
    return {
        "clipping": _clipped(candidate.overview) - _clipped(source.overview),
        "halos": float(_overshoot(luma(plain), luma(crops)).mean()),
        "colour shift": max(_hue_change(source.overview, candidate.overview), _hue_change(plain, crops)),
        "lost texture": float(_lost_texture(plain, crops, blotchy=blotchy).mean()),
        "lifted blacks": _lifted_blacks(luma(source.overview), luma(candidate.overview)),
    }


def measure_locally(source: Proxy, candidate: Proxy) -> dict[str, float]:
    """With crops from all over the frame: how bad the worst tenth of them are."""
    plain, crops = (_at_source_size(c, source) for c in (candidate.plain, candidate.crops))
    return {
        "halos": float(_ringing(luma(plain), luma(crops)).quantile(_LOCAL)),
        "lost texture": float(_lost_texture(plain, crops, blotchy=True).quantile(_LOCAL)),
        "banding": float(_banding(source.crops, crops).quantile(_LOCAL)),
        "lifted blacks": _lifted_blacks(luma(source.overview), luma(candidate.overview)),
    }


def excesses(
    source: Proxy, candidate: Proxy, expected: Collection[str] = (), *, blotchy: bool = False
) -> dict[str, float]:
    """By how many tolerances each artefact is beyond its own, unless it is `expected` of the cure."""
    found = measure(source, candidate, blotchy=blotchy).items()
    beyond = {name: value / TOLERANCES[name] - 1 for name, value in found if name not in expected}
    return {name: excess for name, excess in beyond.items() if excess > 0}


def local_harms(source: Proxy, candidate: Proxy, expected: Collection[str] = ()) -> list[str]:
    found = measure_locally(source, candidate).items()
    return [name for name, value in found if value > LOCAL_TOLERANCES[name] and name not in expected]


def verdict(first_flaws: float, second_flaws: float) -> int:
    """1 or -1 when the first or the second is clearly the less flawed, and otherwise 0."""
    lead = second_flaws - first_flaws
    return (lead > CLEARLY_LESS_FLAWED) - (-lead > CLEARLY_LESS_FLAWED)


def _at_source_size(crops: Tensor, source: Proxy) -> Tensor:
    return resize(crops, *source.inner(source.crops).shape[-2:])


def _cells(pixels: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(pixels, side, ceil_mode=True)


def _each(values: Tensor) -> Tensor:
    """The mean of each crop."""
    return values.mean((1, 2, 3))


def _clipped(overview: Tensor) -> float:
    brightness = luma(overview)
    return float(((brightness > 0.99) | (brightness < 0.004)).float().mean())


def _overshoot(before: Tensor, after: Tensor) -> Tensor:
    """How far the result leaves the range of values that the neighbourhood held."""
    cells = F.max_pool2d(torch.cat([before, -before], 1), 4, ceil_mode=True)
    bounds = F.interpolate(F.max_pool2d(cells, 3, 1, 1), before.shape[-2:])
    return 2 * _each((torch.cat([after, -after], 1) - bounds).clamp(min=0))


def _ringing(before: Tensor, after: Tensor) -> Tensor:
    """Overshoot at two pixels and more, against the contrast that there was. Fine detail averages out."""
    before, after = _cells(before, 2), _cells(after, 2)
    contrast = _each((before - F.avg_pool2d(before, 9, 1, 4, count_include_pad=False)).abs())
    after = after - (after - before).mean((2, 3), keepdim=True)
    return _overshoot(before, after) / (contrast + 0.01)


def _hue_change(before: Tensor, after: Tensor) -> float:
    """The part of the new colour that is not the old one made stronger or weaker."""
    old, new = (cells - cells.mean(1, keepdim=True) for cells in (_cells(before, 16), _cells(after, 16)))
    gain = ((old * new).sum(1, keepdim=True) / (old.square().sum(1, keepdim=True) + 1e-6)).clamp(0, 25)
    return float((new - gain * old).norm(dim=1).mean())


def _lost_texture(before: Tensor, after: Tensor, *, blotchy: bool = False) -> Tensor:
    """The drop in contrast at 4 to 12 pixels, where there is much picture and little grain."""
    old, new = (_cells(luma(crops), 4) for crops in (before, after))
    had, has = (_each((c - F.avg_pool2d(c, 3, 1, 1, count_include_pad=False)).abs()) for c in (old, new))
    # Grain shows in a cell's mean too, at a quarter of its size, and its removal is no loss.
    grain = _each(_cells(luma(before - after).square(), 4) - (old - new).square()).clamp(min=0).sqrt() / 4
    if blotchy:  # Compressed grain is coarser, and is known by going from nearly every crop alike.
        grain = grain.maximum(1.3 * (had.square() - has.square()).quantile(0.4).clamp(min=0).sqrt())
    had = (had.square() - grain.square()).clamp(min=0).sqrt()
    # Smoothing fills in dim detail as much as it shaves off bright; removing bright streaks only darkens.
    filled = 2 * _each((new - old).clamp(min=0))
    return torch.minimum(had - has, filled) / (had + 0.008)


def _lifted_blacks(before: Tensor, after: Tensor) -> float:
    """The share of the frame that was empty black beside highlights, such as a night sky, and is grey."""
    if before.max() < 0.6:
        return 0.0
    black = F.max_pool2d(before, 3, 1, 1) < 0.03
    return float((black & (after > before + 0.035)).float().mean())


def _banding(before: Tensor, after: Tensor) -> Tensor:
    """The share of places where one level of the input has become a visible step between flat patches."""
    old, new = (F.pad(c[:, 1:2], (0, 1, 0, 1), mode="replicate") for c in (before, after))
    old, new = (c.diff(dim=2)[..., :-1].abs().maximum(c.diff(dim=3)[..., :-1, :].abs()) for c in (old, new))
    flat = _cells((new < 0.3 / 255).float(), 16) > 0.6
    had, has = (F.max_pool2d(steps, 16, ceil_mode=True) for steps in (old, new))
    return _each((flat & (has > 5 / 255) & (has > 2.5 * had) & (had < 4.5 / 255)).float())
