"""The flow from a photo to its restoration."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from sear import search
from sear.assessors import Diagnoser, Scorer, findings_of
from sear.devices import choose_device
from sear.diagnosis import DEGRADATIONS, Diagnosis, Finding
from sear.errors import PhotoError, UsageError
from sear.files import read_photo
from sear.learning.experience import Experience
from sear.learning.mechanisms import Mechanisms
from sear.learning.visit import Visit
from sear.llm import counsellor
from sear.memory import Memory, open_memory
from sear.pixels import to_array, to_tensor
from sear.planning.agenda import Agenda
from sear.planning.budget import affordable
from sear.plugins import Registry, ready_scorers
from sear.proxy import Proxy
from sear.result import Result
from sear.reward import artefacts
from sear.runner import ToolError
from sear.settings import Settings
from sear.tool import Step, Tool, Trajectory, spelled
from sear.workbench import Workbench

Source = str | os.PathLike[str] | np.ndarray
Route = Literal["memory", "search", "none"]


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
        self._excluded = {
            task
            for task in DEGRADATIONS
            if task in settings.skip or task not in (settings.only or DEGRADATIONS)
        }
        try:
            self._steps = tuple(Step.parse(text, self._tools.__getitem__) for text in settings.steps)
        except ValueError as error:
            raise UsageError(str(error)) from error
        self._scorers = ready_scorers(settings.scorers, scorers)
        self._counsellor = counsellor(settings)
        self._memory = self._open_memory()
        self._visit: Callable[[Workbench, Diagnosis, Agenda, Settings], Visit] = Visit
        if self._memory is not None:
            using = Mechanisms(pitfalls=settings.memory_pitfalls)
            self._visit = Experience(self._memory, self._tools, self._scorers, self._diagnoser, using).visit

    @torch.no_grad()
    def restore(self, source: Source) -> Result:
        """Restore a file, or an array: H x W or H x W x 3 (RGB), of uint8, uint16 or floats in 0..1."""
        image = self._read(source)
        bench = self._bench(image)
        counsel = self._counsellor(bench)
        diagnosis = counsel.diagnosis(self._diagnose(bench.source, self._scale(image)))
        agenda = self._agenda(image, bench, diagnosis)
        if not agenda.stages:
            return counsel.signed(self._result(image, bench, diagnosis, "none", [self._steps])[1])

        visit = self._visit(bench, diagnosis, agenda, self.settings)
        route: Route = "memory"
        if not (ranking := visit.replay()):
            route, agenda = "search", counsel.agenda(agenda, diagnosis, visit.recalled())
            ranking = search.judged(bench, search.finalists(bench, agenda, visit.search(agenda)), counsel)
        winner, result = self._result(image, bench, diagnosis, route, ranking)
        episode = visit.learn(ranking, winner)
        return counsel.signed(replace(result, episode=episode, tool_calls=bench.tool_calls))

    @torch.no_grad()
    def diagnose(self, source: Source) -> Diagnosis:
        image = self._read(source)
        bench = Workbench(to_tensor(image), (), self._device)
        return self._counsellor(bench).diagnosis(self._diagnose(bench.source, self._scale(image)))

    def close(self) -> None:
        if self._memory is not None:
            self._memory.close()

    def __enter__(self) -> "Restorer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_memory(self) -> Memory | None:
        return open_memory(self.settings)

    def _read(self, source: Source) -> np.ndarray:
        if isinstance(source, np.ndarray):
            return source
        return read_photo(Path(source), max_megapixels=self.settings.max_megapixels).pixels

    def _scale(self, image: np.ndarray) -> int:
        if self._steps:
            return math.prod(step.tool.scale for step in self._steps)
        return self.settings.scale_for(image.shape[1], image.shape[0])

    def _bench(self, image: np.ndarray) -> Workbench:
        pixels, scale = to_tensor(image), self._scale(image)
        megapixels = image.shape[0] * image.shape[1] * scale**2 / 1e6
        if megapixels > self.settings.max_megapixels:
            raise PhotoError(
                f"the result would have {megapixels:.3g} megapixels, "
                f"and max_megapixels is {self.settings.max_megapixels:g}"
            )
        return Workbench(pixels, self._scorers, self._device)

    def _agenda(self, image: np.ndarray, bench: Workbench, diagnosis: Diagnosis) -> Agenda:
        if self._steps:
            return Agenda(())
        scale, megapixels = self._scale(image), image.shape[0] * image.shape[1] / 1e6
        wanted = [
            tool for tool in self._tools if tool.task not in self._excluded and tool.scale in (1, scale)
        ]
        tools, notes = affordable(wanted, diagnosis, self.settings.effort, megapixels, self._device)
        for note in notes:
            bench.note(note)
        return Agenda.of(diagnosis, tools, scale, self._excluded)

    def _diagnose(self, proxy: Proxy, scale: int) -> Diagnosis:
        findings = findings_of(self._diagnoser, proxy, scale)
        return Diagnosis({**findings, "low_resolution": Finding(float(scale > 1), scale)})

    def _result(
        self,
        image: np.ndarray,
        bench: Workbench,
        diagnosis: Diagnosis,
        route: Route,
        ranking: list[Trajectory],
    ) -> tuple[Trajectory, Result]:
        winner, pixels = _first_that_runs(bench, ranking)
        judged = route != "none"
        return winner, Result(
            image=to_array(pixels, image) if winner else image.copy(),
            diagnosis=diagnosis,
            route=route,
            trajectory=spelled(winner),
            tool_calls=bench.tool_calls,
            gain=bench.gain(winner) if judged else None,
            finalists=tuple((spelled(entry), bench.gain(entry)) for entry in ranking) if judged else (),
            tried=tuple((spelled(entry), gain) for entry, gain in bench.scored()),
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
