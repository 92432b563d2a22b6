"""The reward: a weighted sum of scorers, as a gain over the input."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from sear.errors import PhotoError
from sear.imaging.proxy import Proxy
from sear.plugins.assessors import Scorer


class Reward:
    """For one photo. The input itself earns exactly zero."""

    def __init__(self, scorers: Sequence[tuple[Scorer, float]], source: Proxy) -> None:
        self._scorers, self.source = scorers, source
        self._baselines: dict[int, tuple[Proxy, list[float]]] = {}

    def __call__(self, candidate: Proxy) -> float:
        scale = candidate.crops.shape[-1] // self.source.crops.shape[-1]
        if scale not in self._baselines:
            source = self.source.enlarged(scale)
            self._baselines[scale] = (
                source,
                [_ask(scorer, scorer.score, source, source) for scorer, _ in self._scorers],
            )
        source, baselines = self._baselines[scale]
        total = 0.0
        for (scorer, weight), baseline in zip(self._scorers, baselines, strict=True):
            change = (_ask(scorer, scorer.score, source, candidate) - baseline) / scorer.unit
            total += weight * (change if scorer.higher_is_better else -change)
        return total

    def share(self, before: Proxy, after: Proxy) -> float:
        """How much of one step's change to keep: by the scorers that can tell, or by trying half of it."""
        start = before.enlarged(after.crops.shape[-1] // before.crops.shape[-1])
        # Seen as a photo of its own, so that `after` differs from it by this step alone.
        plain = start.crops if after.overview is before.overview else after.crops
        alone = replace(after, plain=plain, steps=after.steps[len(before.steps) :])
        source = replace(start, plain=start.crops)
        told = [
            (_ask(s, s.share, source, alone), weight) for s, weight in self._scorers if s.share and weight > 0
        ]
        if told:
            return sum(share * weight for share, weight in told) / sum(weight for _, weight in told)
        none, half, whole = (self(proxy) for proxy in (start, before.towards(after, 0.5), after))
        bend = 2 * half - none - whole  # of the parabola through the three
        return 0.5 + (whole - none) / (4 * bend) if bend > 0 else 1.0


def _ask(scorer: Scorer, question: Callable[[Proxy, Proxy], float], before: Proxy, after: Proxy) -> float:
    """A scorer's failure fails the photo: going on without it would be a silent change of judge."""
    try:
        answer = float(question(before, after))
    except Exception as error:
        raise PhotoError(f"the scorer {scorer.name} raised {type(error).__name__}: {error}") from error
    if not math.isfinite(answer):
        raise PhotoError(f"the scorer {scorer.name} returned {answer}")
    return answer
