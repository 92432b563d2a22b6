"""Choosing where the networks run. A GPU must first do what a photo will ask of it."""

import functools
import logging
import math
from collections.abc import Callable, Iterator
from functools import partial

import torch

from sear.errors import UsageError
from sear.execution.frame import Frame
from sear.execution.full_size import FullSize
from sear.execution.trials import Trials
from sear.imaging.proxy import Proxy, resize
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.degradation import Degradation
from sear.plugins.detection import detected, quality_of
from sear.plugins.registry import Plugin, Registry
from sear.plugins.tool import Step, Tool
from sear.settings import Settings

CPU = torch.device("cpu")
Task = Callable[[torch.device], None]
_LARGE, _SMALL = (331, 373), (101, 131)  # The small one is its own proxy. No side is a multiple of anything.
_MOST_COST = 4  # Dearer tools are pretrained models, which take long to load.


def choose_device(name: str) -> torch.device:
    """The one that the setting `device` stands for; or the CPU, if that fails its trial."""
    return CPU if fallback_note(name) else _wanted(name)


def fallback_note(name: str) -> str | None:
    """Why the CPU takes the place of that device, if it does."""
    device = _wanted(name)
    return None if device.type == "cpu" else _tried(device)


def _wanted(name: str) -> torch.device:
    if name == "auto":
        return torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    device = torch.device(name)
    missing_cuda = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if missing_cuda or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise UsageError(f"the device {name!r} is not available here; use --device cpu")
    return device


@functools.cache
def _tried(device: torch.device) -> str | None:
    """PyTorch calls a card available that its build has no code for, and MPS lacks some operations."""
    for task in _tasks():
        # What fails on the CPU too, such as a damaged model, is no fault of the device.
        if (fault := _fault(task, device)) and not _fault(task, CPU):
            note = f"the CPU is used, since {device} failed a trial: {fault}"
            logging.getLogger("sear").warning(note)
            return note
    return None


def _fault(task: Task, device: torch.device) -> str | None:
    try:
        with torch.no_grad():
            task(device)
    except Exception as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


@functools.cache
def _sample(size: tuple[int, int]) -> torch.Tensor:
    """Dim, blurred and noisy, so that few tools can decline it."""
    random = torch.Generator().manual_seed(0)
    shapes = resize(torch.rand(1, 3, 24, 27, generator=random), *size)
    return 0.4 * shapes + 0.1 * torch.rand(shapes.shape, generator=random)


def _tasks() -> Iterator[Task]:
    """SEAR's own parts only: a stranger's plugin may crash, and so runs in a worker's process."""
    usual = Settings().scorers
    yield from (partial(_diagnose, diagnoser) for diagnoser in _own(Diagnoser))
    yield from (partial(_detect, kind) for kind in _own(Degradation))
    yield from (partial(_score, scorer) for scorer in _own(Scorer) if scorer.name in usual)
    yield from (partial(_restore, tool) for tool in _own(Tool) if tool.cost <= _MOST_COST)


def _own(kind: type[Plugin]) -> list[Plugin]:
    registry = Registry(kind)
    offers = registry.offered.items()
    return [
        registry[name]
        for point, names in offers
        if point.dist and point.dist.name == "sear"
        for name in names
    ]


def _diagnose(diagnoser: Diagnoser, device: torch.device) -> None:
    proxy = Proxy.of(_sample(_LARGE)).to(device)
    diagnoser.diagnose(proxy, 1)
    quality_of(diagnoser, proxy)


def _detect(kind: Degradation, device: torch.device) -> None:
    detected(kind, Proxy.of(_sample(_SMALL)).to(device))


def _score(scorer: Scorer, device: torch.device) -> None:
    dim, brighter = (Proxy.of(gain * _sample(_SMALL)).to(device) for gain in (1, 1.5))
    for rate in filter(None, (scorer.score, scorer.look, scorer.harm)):
        if not math.isfinite(rate(dim, brighter)):
            raise ValueError(f"the scorer {scorer.name} gave no number")


def _restore(tool: Tool, device: torch.device) -> None:
    """The tools for tone are quick, so they are the ones that try the pass at full size."""
    frame = Frame(_sample(_LARGE if tool.is_global and tool.scale == 1 else _SMALL))
    trials = Trials(Proxy.of(frame.picture).to(device), [tool.task])
    FullSize(frame, trials).run((Step(tool, tool.strengths[0]),)).cpu()
