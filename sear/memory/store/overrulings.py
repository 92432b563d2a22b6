"""What users chose instead of the winner. It is weighed afresh for each photo, so a retraction is exact."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from sear.memory.store.records import Overruling
from sear.plugins.spelling import blend_of, plain

_ENOUGH = 3


def preference(overrulings: Sequence[Overruling]) -> tuple[str, ...] | None:
    """The steps to follow, once three overrulings are against one trajectory or for one.

    Of those, the commonest choice is taken, the latest on a tie, with the median of each step's blends.
    """
    latest_first = sorted(overrulings, key=lambda overruling: -overruling.number)
    for one in latest_first:
        agreeing = [other for other in latest_first if plain(other.chosen) == plain(one.chosen)]
        objecting = [other for other in latest_first if plain(other.rejected) == plain(one.rejected)]
        if len(group := max(objecting, agreeing, key=len)) >= _ENOUGH:
            group = group[: 2 * _ENOUGH - 1]  # Tastes change: three new choices outvote any number of old.
            ((steps, _),) = Counter(plain(other.chosen) for other in group).most_common(1)
            versions = zip(*(other.chosen for other in group if plain(other.chosen) == steps), strict=True)
            return tuple(_middle(each) for each in versions)
    return None


def favour(overrulings: Sequence[Overruling], steps: Sequence[str]) -> int:
    """How often users chose these steps, less how often they turned them down."""
    return sum((plain(o.chosen) == plain(steps)) - (plain(o.rejected) == plain(steps)) for o in overrulings)


def _middle(versions: Sequence[str]) -> str:
    middle = median_low(map(blend_of, versions))
    return next(step for step in versions if blend_of(step) == middle)
