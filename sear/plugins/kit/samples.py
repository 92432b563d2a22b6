"""Pictures to try a tool on: openly licensed photos that scikit-image ships, with one fault."""

import numpy as np
from skimage import data

from sear.bench.damage import degrade
from sear.plugins.tool import Tool

_SIDE = 288


def samples(tool: Tool) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each is the picture with the tool's fault, and its truth."""
    truths = [photo()[:_SIDE, 96 : 96 + _SIDE] for photo in (data.astronaut, data.coffee, data.chelsea)]
    return [(_damaged(truth, tool, seed), truth) for seed, truth in enumerate(truths)]


def _damaged(truth: np.ndarray, tool: Tool, seed: int) -> np.ndarray:
    if tool.scale == 2:
        return truth.reshape(_SIDE // 2, 2, _SIDE // 2, 2, 3).mean((1, 3)).round().astype(np.uint8)
    return degrade(truth, tool.task, np.random.default_rng(seed))
