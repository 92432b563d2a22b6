"""The flow from a photo to its restoration."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from sear import search
from sear.assessors import Diagnoser, Scorer
from sear.diagnosis import DEGRADATIONS, Diagnosis, Finding
from sear.errors import PhotoError, UsageError
from sear.files import read_photo
from sear.memory import Memory
from sear.memory.starter import read_starter
from sear.pixels import to_array, to_tensor
from sear.planning.agenda import Agenda
from sear.plugins import Registry
from sear.proxy import Proxy
from sear.replay import Experience
from sear.result import Result
from sear.reward import artefacts
from sear.runner import ToolError, choose_device
from sear.settings import Settings, home
from sear.tool import Step, Tool, Trajectory, spelled
from sear.workbench import Workbench

Source = str | os.PathLike[str] | np.ndarray


class Restorer:
    """Holds the plugins and the memory for any number of photos.

    `tools` and `scorers` add to those that are installed. Close it, or use it in a `with` block.
    """

    def __init__(
        self, settings: Settings | None = None, *, tools: Iterable[Tool] = (), scorers: Iterable[Scorer] = ()
    ) -> None:
        self.settings = settings = settings or Settings()
        self._device = choose_device(settings.device)
        self._tools = Registry(Tool, tools)
        self._diagnoser = Registry(Diagnoser)[settings.diagnoser]
        known = Registry(Scorer, scorers)
        self._scorers = [(known[name], weight) for name, weight in settings.scorers.items() if weight]
        self._excluded = {
            task
            for task in DEGRADATIONS
            if task in settings.skip or task not in (settings.only or DEGRADATIONS)
        }
        try:
            self._steps = tuple(Step.parse(text, self._tools.__getitem__) for text in settings.steps)
        except ValueError as error:
            raise UsageError(str(error)) from error
        self._experience = None
        if not settings.no_memory and not self._steps:
            memory = Memory(settings.memory) if settings.memory else Memory(home() / "memory", read_starter())
            self._experience = Experience(memory, self._tools, self._scorers)

    @torch.no_grad()
    def restore(self, source: Source) -> Result:
        """Restore a file, or an array: H x W or H x W x 3 (RGB), of uint8, uint16 or floats in 0..1."""
        image = self._read(source)
        bench, diagnosis, agenda = self._examine(image)
        if self._steps or not agenda.stages:
            return self._result(image, bench, diagnosis, "none", [self._steps])

        # Damage that is not to be treated is no part of what is remembered.
        fingerprint = Diagnosis({stage.task: diagnosis[stage.task] for stage in agenda.stages}).fingerprint
        remembered = self._experience.replay(bench, agenda, fingerprint) if self._experience else []
        ranking = remembered or search.judged(
            bench, search.finalists(bench, agenda, search.plan(bench, agenda, self.settings))
        )
        result = self._result(image, bench, diagnosis, "memory" if remembered else "search", ranking)
        if self._experience and ranking[0]:
            held = result.trajectory == spelled(ranking[0])
            self._experience.record(fingerprint, ranking[0], bench.gain(ranking[0]) if held else None)
        return result

    @torch.no_grad()
    def diagnose(self, source: Source) -> Diagnosis:
        image = self._read(source)
        return self._diagnose(Proxy.of(to_tensor(image)).to(self._device), self._scale(image))

    def close(self) -> None:
        if self._experience:
            self._experience.memory.close()

    def __enter__(self) -> "Restorer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read(self, source: Source) -> np.ndarray:
        if isinstance(source, np.ndarray):
            return source
        return read_photo(Path(source), max_megapixels=self.settings.max_megapixels).pixels

    def _scale(self, image: np.ndarray) -> int:
        if self._steps:
            return math.prod(step.tool.scale for step in self._steps)
        return self.settings.scale_for(image.shape[1], image.shape[0])

    def _examine(self, image: np.ndarray) -> tuple[Workbench, Diagnosis, Agenda]:
        pixels, scale = to_tensor(image), self._scale(image)
        megapixels = image.shape[0] * image.shape[1] * scale**2 / 1e6
        if megapixels > self.settings.max_megapixels:
            raise PhotoError(
                f"the result would have {megapixels:.3g} megapixels, "
                f"and max_megapixels is {self.settings.max_megapixels:g}"
            )
        bench = Workbench(pixels, self._scorers, self._device)
        diagnosis = self._diagnose(bench.source, scale)
        return (
            bench,
            diagnosis,
            Agenda(()) if self._steps else Agenda.of(diagnosis, self._tools, scale, self._excluded),
        )

    def _diagnose(self, proxy: Proxy, scale: int) -> Diagnosis:
        try:
            findings = dict(self._diagnoser.diagnose(proxy, scale))
        except Exception as error:
            raise PhotoError(
                f"the diagnoser {self._diagnoser.name} raised {type(error).__name__}: {error}"
            ) from error
        return Diagnosis({**findings, "low_resolution": Finding(float(scale > 1), scale)})

    def _result(
        self,
        image: np.ndarray,
        bench: Workbench,
        diagnosis: Diagnosis,
        route: Literal["memory", "search", "none"],
        ranking: list[Trajectory],
    ) -> Result:
        winner, pixels = _first_that_runs(bench, ranking)
        judged = route != "none"
        return Result(
            image=to_array(pixels, image) if winner else image.copy(),
            diagnosis=diagnosis,
            route=route,
            trajectory=spelled(winner),
            tool_calls=bench.tool_calls,
            gain=bench.gain(winner) if judged else None,
            finalists=tuple((spelled(entry), bench.gain(entry)) for entry in ranking) if judged else (),
            diagnoser=self._diagnoser.name,
            scorers=tuple(scorer.name for scorer, _ in self._scorers) if judged else (),
            judge=artefacts.NAME if judged else None,
            notes=tuple(bench.notes),
        )


def _first_that_runs(bench: Workbench, ranking: list[Trajectory]) -> tuple[Trajectory, Tensor]:
    """A tool that held on the proxy can still fail at full size; then the runner-up gets its turn."""
    for trajectory in ranking:
        try:
            return trajectory, bench.run_at_full_size(trajectory)
        except ToolError as error:
            bench.note(str(error))
    raise PhotoError("; ".join(bench.notes))


def restore(source: Source, **settings: Any) -> Result:
    """Restore one photo. The keywords are the fields of `Settings`."""
    with Restorer(Settings(**settings)) as restorer:
        return restorer.restore(source)


def diagnose(source: Source, **settings: Any) -> Diagnosis:
    """Say what is wrong with one photo."""
    settings.update(memory=None, no_memory=True)
    return Restorer(Settings(**settings)).diagnose(source)
