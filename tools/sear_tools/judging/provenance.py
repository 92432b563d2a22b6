"""What the critic is told of the steps behind a change.

Two good results can differ by less than it can see, and then it helps to know which tool usually does better.
A tool that is not listed here is judged by its pixels alone.
"""

import math
import re

from torch import Tensor

from sear import Proxy

_KNOWN = (
    *("denoise", "degrain", "wavelet", "dejpeg", "derain"),
    *("unshake", "unshake-path", "refocus", "sharpen"),
    *("enlarge", "enlarge-soft", "upscale", "lanczos"),
    *("degrain-light", "dejpeg-light"),
)
_CLEANERS = ("denoise", "degrain", "wavelet", "dejpeg", "rejpeg")
FACTS = 2 * len(_KNOWN) + 2


def provenance(candidate: Proxy) -> Tensor:
    """A row: how often each known tool ran, and how strongly; its evidence; and whether another tool ran."""
    row = candidate.crops.new_zeros(1, FACTS)
    for name, strength in candidate.steps:
        if (name := _at_any_scale(name)) in _KNOWN:
            row[0, 2 * _KNOWN.index(name)] += 2
            row[0, 2 * _KNOWN.index(name) + 1] += 3 * math.log(strength)
        else:
            row[0, -1] = 2
    row[0, -2] = candidate.evidence / 2 * is_weighed(candidate)
    return row


def is_weighed(candidate: Proxy) -> bool:
    """Whether its evidence is that of `unshake`, whose worth the critic has learned."""
    return any(name == "unshake" for name, _ in candidate.steps)


def is_strange(candidate: Proxy) -> bool:
    """Whether it is the work of one tool, which the critic does not know."""
    return len(candidate.steps) == 1 and _at_any_scale(candidate.steps[0][0]) not in _KNOWN


def cleanings(candidate: Proxy) -> int:
    """How many of its steps were against noise or compression."""
    return sum(name.startswith(_CLEANERS) for name, _ in candidate.steps)


def _at_any_scale(name: str) -> str:
    return re.sub("-x[24]$", "", name)


def unknown(rows: Tensor) -> Tensor:
    """The same rows, had strangers' tools made the change."""
    rows = rows * 0
    rows[..., -1] = 2
    return rows
