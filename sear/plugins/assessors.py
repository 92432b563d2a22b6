"""The interfaces of the plugins that look at a photo without changing it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

    from sear.imaging.proxy import Proxy
    from sear.imaging.region import Box
    from sear.plugins.diagnosis import Finding


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """One voice in the reward.

    score: rates a candidate, given the input and the candidate at one size. A no-reference metric
        ignores the first. Only the difference from the input's own score counts.
    unit: the difference in score that is worth one decibel of fidelity.
    harm: optionally, the probability that the candidate is worse than the input. It is asked about the
        finalists alone. The largest that any scorer gives decides between fixing, suggesting and leaving.
    share: optionally, the part of the change from one picture to the next that was right. A step that
        gets well under 1 is blended back, and a remembered one that gets well over 1 meets its rivals.
    prepare: optionally, loads what it needs when a run asks for it, or raises a UsageError that says
        how to get that.
    look: optionally, takes the place of `score` under `--prefer look`.
    installed: optionally, a quick check that it has what it needs. With the default scorers it then
        joins in without a flag, for the finalists alone.
    cost: the work of rating one candidate, in megapixels through the built-in denoiser. `--effort`
        limits the cost of those that join in.
    """

    name: str
    score: Callable[[Proxy, Proxy], float]
    higher_is_better: bool = True
    unit: float = 1.0
    share: Callable[[Proxy, Proxy], float] | None = None
    prepare: Callable[[], object] | None = None
    version: str = "1"
    installed: Callable[[], bool] | None = None
    cost: float = 1.0
    look: Callable[[Proxy, Proxy], float] | None = None
    harm: Callable[[Proxy, Proxy], float] | None = None


@dataclass(frozen=True, kw_only=True)
class Diagnoser:
    """diagnose: findings by degradation, from the proxy and the factor of the coming enlargement.
        It answers for `sear.DEGRADATIONS`. Any other that it leaves out is found by its own detector.
    quality: optionally, how people would rate the photo, from 0 to 100.
    subjects: optionally, the places that people look at first, such as faces, from the whole picture's
        samples. Each is (left, top, right, bottom) in pixels. Some of the proxy's crops go there.
    """

    name: str
    diagnose: Callable[[Proxy, int], Mapping[str, Finding]]
    version: str = "1"
    quality: Callable[[Proxy], float] | None = None
    subjects: Callable[[Tensor], Sequence[Box]] | None = None
