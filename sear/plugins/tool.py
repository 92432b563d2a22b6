"""The interface of a tool, and the steps that a trajectory is made of."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sear.plugins.degradation import DEGRADATION_NAME
from sear.plugins.spelling import NAME, STEP

if TYPE_CHECKING:
    from torch import Tensor

    from sear.imaging.proxy import Proxy


@dataclass(frozen=True)
class Call:
    """What a tool is told besides the pixels.

    fitted: whatever the tool's `fit` returned; the same for every crop and tile of a photo.
    windows: where the pixels lie, as N x (left, top, right, bottom) in shares of the frame.
    mask: N x 1 x H x W, if the tool's degradation has a `locate`. The damage is where it is above zero.
    """

    strength: float
    fitted: Any
    windows: Tensor
    mask: Tensor | None = None


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A way to undo one degradation. Its limits are data, and the runner honours them.

    task: the name of the degradation.
    apply: maps N x 3 x H x W pixels to pixels `scale` times the size, without changing its argument.
    covers: other tasks that it undoes as well; the search never pairs it with a tool for those.
    fit: estimates parameters from the proxy, once a photo.
    strengths: those that the search tries, the likeliest first.
    scale: 2 or 4 if its degradation `enlarges`, and otherwise 1.
    cost: time a pixel, where the built-in denoiser is 1.
    rank: among the tools for a task, lower ranks are tried first.
    multiple: the sides that `apply` gets are multiples of this.
    reach: how many pixels of context a tile needs on each side.
    is_global: it changes tone or colour, so it is applied to, and judged on, the whole frame.
    reducible: it works at the scale of the damage. Where a photo's detail is coarser than its pixels, it
        is fitted, judged and run on a reduced picture, and its change is enlarged and added to the photo.
    version: change it with the tool's behaviour, and memory forgets what the old one earned.
    """

    name: str
    task: str
    apply: Callable[[Tensor, Call], Tensor]
    fit: Callable[[Proxy], Any] | None = None
    covers: tuple[str, ...] = ()
    summary: str = ""
    strengths: tuple[float, ...] = (1.0,)
    scale: int = 1
    cost: float = 1.0
    rank: int = 1
    multiple: int = 1
    reach: int = 32
    is_global: bool = False
    licence: str = "unknown"
    version: str = "1"
    reducible: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(NAME, self.name):
            raise ValueError(f"the tool name {self.name!r} may hold only letters, digits, '-', '_' and '.'")
        if not re.fullmatch(DEGRADATION_NAME, self.task):
            raise ValueError(f"{self.name}: the task {self.task!r} is not the name of a degradation")
        if self.scale not in (1, 2, 4):
            raise ValueError(f"{self.name}: the scale is 2 or 4 for an enlargement, and 1 for any other task")
        if not self.strengths or not all(0 < strength < math.inf for strength in self.strengths):
            raise ValueError(f"{self.name}: a tool needs at least one strength, and all must be positive")
        if self.multiple < 1 or self.reach < 0:
            raise ValueError(f"{self.name}: multiple must be at least 1, and reach at least 0")
        if self.reducible and (self.is_global or self.scale > 1):
            raise ValueError(f"{self.name}: a tool that is global or enlarges cannot be reducible")


@dataclass(frozen=True)
class Step:
    """A tool at a strength. `blend` is the share of its change that is kept."""

    tool: Tool
    strength: float
    blend: float = 1.0

    def __str__(self) -> str:
        strength = "" if self.strength == 1 == self.tool.strengths[0] else f":{self.strength:g}"
        return self.tool.name + strength + ("" if self.blend == 1 else f"@{self.blend:g}")

    def __hash__(self) -> int:
        return hash((self.tool.name, self.strength, self.blend))

    @classmethod
    def parse(cls, text: str, find: Callable[[str], Tool]) -> Step:
        """Read NAME[:STRENGTH][@BLEND]."""
        match = re.fullmatch(STEP, text.strip())
        if not match:
            raise ValueError(f"the step {text!r} is not of the form NAME[:STRENGTH][@BLEND]")
        tool = find(match[1])
        step = cls(tool, float(match[2] or tool.strengths[0]), float(match[3] or 1))
        if not 0 < step.strength < math.inf or not 0 < step.blend <= 1:
            raise ValueError(f"in the step {text!r}, the strength must be above 0 and the blend in (0, 1]")
        return step


Trajectory = tuple[Step, ...]


def spelled(trajectory: Trajectory) -> tuple[str, ...]:
    return tuple(map(str, trajectory))


def tasks_of(trajectory: Trajectory) -> tuple[str, ...]:
    return tuple(sorted({step.tool.task for step in trajectory}))


def parted(trajectory: Trajectory) -> tuple[Trajectory, Trajectory]:
    """The steps that need the photo's own pixels, and the reducible ones."""
    return (
        tuple(step for step in trajectory if not step.tool.reducible),
        tuple(step for step in trajectory if step.tool.reducible),
    )


def scale_of(trajectory: Trajectory) -> int:
    return math.prod(step.tool.scale for step in trajectory)
