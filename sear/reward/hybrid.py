"""The reward: a weighted sum of scorers, as a gain over the input."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from sear.errors import PhotoError
from sear.imaging.proxy import Proxy
from sear.plugins.assessors import Scorer

Weighted = Sequence[tuple[Scorer, float]]


class Reward:
    """For one photo. The input itself earns exactly zero."""

    def __init__(self, scorers: Weighted, source: Proxy) -> None:
        self._scorers, self._source = scorers, source
        self._sources: dict[int, Proxy] = {}  # by the factor of enlargement
        self._baselines: dict[int, list[float]] = {}

    def __call__(self, candidate: Proxy) -> float:
        scale, source = self._at_size_of(candidate)
        if scale not in self._baselines:
            self._baselines[scale] = [_ask(s, s.score, source, source) for s, _ in self._scorers]
        total = 0.0
        for (scorer, weight), baseline in zip(self._scorers, self._baselines[scale], strict=True):
            change = (_ask(scorer, scorer.score, source, candidate) - baseline) / scorer.unit
            total += weight * (change if scorer.higher_is_better else -change)
        return total

    def harm(self, candidate: Proxy) -> float:
        """The largest chance that a scorer gives of the candidate's being worse than the input, or 0."""
        largest = 0.0
        for scorer, _ in self._scorers:
            chance = (
                _ask(scorer, scorer.harm, self._at_size_of(candidate)[1], candidate) if scorer.harm else 0.0
            )
            if not 0 <= chance <= 1:
                raise PhotoError(
                    f"the scorer {scorer.name} gave a chance of harm of {chance}, not one in 0..1"
                )
            largest = max(largest, chance)
        return largest

    def share(self, before: Proxy, after: Proxy, *, is_global: bool) -> float:
        """How much of one step's change to keep: by the scorers that can tell, or by trying half of it."""
        start = before.enlarged(after.crops.shape[-1] // before.crops.shape[-1])
        # Seen as a photo of its own, so that `after` differs from it by this step alone.
        plain = after.crops if is_global else start.crops
        alone = replace(after, plain=plain)
        source = replace(start, plain=start.crops)
        told = [
            (_ask(s, s.share, source, alone), weight) for s, weight in self._scorers if s.share and weight > 0
        ]
        if told:
            return sum(share * weight for share, weight in told) / sum(weight for _, weight in told)
        none, half, whole = (self(proxy) for proxy in (start, before.towards(after, 0.5), after))
        bend = 2 * half - none - whole  # of the parabola through the three
        return min(1.0, 0.5 + (whole - none) / (4 * bend)) if bend > 0 else 1.0

    def _at_size_of(self, candidate: Proxy) -> tuple[int, Proxy]:
        scale = candidate.crops.shape[-1] // self._source.crops.shape[-1]
        if scale not in self._sources:
            self._sources[scale] = self._source.enlarged(scale)
        return scale, self._sources[scale]


def _ask(scorer: Scorer, question: Callable[[Proxy, Proxy], float], before: Proxy, after: Proxy) -> float:
    """A scorer's failure fails the photo: going on without it would be a silent change of judge."""
    try:
        answer = float(question(before, after))
    except Exception as error:
        raise PhotoError(f"the scorer {scorer.name} raised {type(error).__name__}: {error}") from error
    if not math.isfinite(answer):
        raise PhotoError(f"the scorer {scorer.name} returned {answer}")
    return answer
