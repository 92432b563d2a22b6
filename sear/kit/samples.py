"""Pictures to try a tool on: openly licensed photos that scikit-image ships, with one fault."""

import numpy as np
from skimage import data

from sear.errors import PhotoError
from sear.imaging import from_bytes, shrink, to_bytes
from sear.plugins.degradation import Degradation
from sear.plugins.detection import blamed_on
from sear.plugins.registry import task_called
from sear.plugins.tool import Tool

_SIDE = 288


def samples(tool: Tool, kind: Degradation | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each is the picture with the tool's fault, and its truth. With no simulation, both are clean."""
    kind = kind or task_called(tool.task)
    truths = [photo()[:_SIDE, 96 : 96 + _SIDE] for photo in (data.astronaut, data.coffee, data.chelsea)]
    return [(_damaged(truth, kind, tool.scale, seed), truth) for seed, truth in enumerate(truths)]


def _damaged(truth: np.ndarray, kind: Degradation, scale: int, seed: int) -> np.ndarray:
    if scale > 1:
        return to_bytes(shrink(from_bytes(truth), scale))
    if kind.simulate is None:
        return truth
    with blamed_on(f"the simulation of {kind.name}"):
        damaged = kind.simulate(from_bytes(truth), np.random.default_rng(seed))
    if not isinstance(damaged, np.ndarray) or damaged.shape != truth.shape or damaged.dtype.kind != "f":
        raise PhotoError(f"the simulation of {kind.name} returned no float array of the shape it was given")
    return to_bytes(damaged)
