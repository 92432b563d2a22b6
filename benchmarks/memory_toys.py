"""A world whose truth is known. A photo is four grey stripes, whose brightness holds four numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from sear import Degradation, Diagnoser, Finding, Scorer, Tool
from sear.imaging.proxy import Proxy
from sear.plugins import registry
from sear.plugins.degradation import CHANGES

# The diagnoser sees noise and haze. It does not see `odd`, and the scorer likes `bait`.
STRIPES = ("noise", "haze", "odd", "bait")
SETTINGS: dict[str, Any] = {"scorers": {"toy": 1}, "upscale": 1, "expect": "damaged", "device": "cpu"}


def photo(**levels: float) -> Tensor:
    row = torch.tensor([0.3 + 0.1 * levels.get(stripe, 0) for stripe in STRIPES])
    return row.repeat_interleave(4).expand(1, 3, 16, 16).clone()


def array(**levels: float) -> np.ndarray:
    return np.ascontiguousarray(photo(**levels)[0].permute(1, 2, 0).numpy())


def levels_of(pixels: Tensor) -> dict[str, float]:
    width = pixels.shape[-1] // 4
    return dict(zip(STRIPES, ((pixels[0, 0, 0, width // 2 :: width] - 0.3) / 0.1).tolist(), strict=True))


def tool(name: str, task: str, change: Callable[..., dict[str, float]], **limits: Any) -> Tool:
    """`change` maps the four levels to those that are to differ."""

    def apply(pixels: Tensor, call: object) -> Tensor:
        return photo(**(levels_of(pixels) | change(**levels_of(pixels))))

    limits.setdefault("is_global", True)
    return Tool(name=name, task=task, apply=apply, **limits)


def kind(name: str, **facts: Any) -> Degradation:
    """The stripes lie side by side, so the judge would take any cure for an artefact.

    With `sure` over a half, the second look does not repeat a cure.
    """
    usual: dict[str, Any] = {"detect": lambda proxy, scale: Finding(), "scored": True, "changes": CHANGES}
    return Degradation(name=name, sure=0.6, **usual | facts)


def _score(source: Proxy, candidate: Proxy) -> float:
    levels = levels_of(candidate.crops)
    return levels["bait"] - levels["noise"] - levels["haze"]


def _diagnose(proxy: Proxy, scale: int) -> dict[str, Finding]:
    levels = levels_of(proxy.crops)
    return {task: Finding(0.75 * (levels[task] > 0.15), levels[task]) for task in ("noise", "haze")}


SCORER = Scorer(name="toy", score=_score)
DIAGNOSER = Diagnoser(name="toy", diagnose=_diagnose)
KINDS = (
    kind("noise", order=20, words=("grain",)),
    kind("haze", order=60),
    kind("rain", order=70),
    kind(
        "low_resolution",
        order=100,
        enlarges=True,
        detect=lambda proxy, scale: Finding(float(scale > 1), scale),
    ),
)


@dataclass(eq=False)
class _Point:
    """As much of an entry point as the registry reads."""

    load: Callable[[], Sequence[object]]
    name: str = "toys"
    dist: None = None


@contextmanager
def installed(groups: Mapping[str, Sequence[object]]) -> Iterator[None]:
    """Hide what is really installed, and put the plugins of these groups in its place."""

    def entry_points(group: str) -> list[_Point]:
        return [_Point(lambda: groups.get(group.removeprefix("sear."), []))]

    with patch.object(registry, "entry_points", entry_points):
        registry.degradations.cache_clear()
        try:
            yield
        finally:
            registry.degradations.cache_clear()
