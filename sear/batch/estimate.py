"""How long a planned photo will take."""

import functools
from collections.abc import Sequence

from sear.execution.activity import pace
from sear.plugins.registry import Registry
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Tool

# Core-seconds a megapixel: of a tool whose cost is 1, of reading a photo, and of writing one.
_TOOL, _READING, _WRITING = 1.8, 0.04, 0.06


def seconds_for(steps: Sequence[str], megapixels: float) -> float:
    """By each tool's pace in the search; one that has not run in this process goes by its declared cost."""
    import torch

    from sear.execution.runner import TILE

    seconds = _READING * megapixels
    for name in map(tool_of, steps):
        cost, scale, reach = _limits().get(name, (1.0, 1, 0))
        overlap = (1 + 2 * reach / TILE) ** 2 if megapixels * 1e6 > TILE**2 else 1
        seconds += megapixels * overlap * (pace(name) or _TOOL * cost / torch.get_num_threads())
        megapixels *= scale**2
    return round(seconds + _WRITING * megapixels * bool(steps), 3)


@functools.cache
def _limits() -> dict[str, tuple[float, int, int]]:
    return {tool.name: (tool.cost, tool.scale, tool.reach) for tool in Registry(Tool)}
