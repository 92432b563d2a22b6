"""The flow from a photo to its restoration."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sear.errors import PhotoError, UsageError
from sear.execution.devices import choose_device
from sear.execution.evaluator import Evaluator
from sear.files import read_photo
from sear.imaging.pixels import to_array, to_tensor
from sear.imaging.proxy import Proxy
from sear.llm import decisions_for
from sear.memory import Memory, open_memory
from sear.memory.experience import Experience
from sear.memory.mechanisms import Mechanisms
from sear.planning.agenda import Agenda
from sear.planning.budget import affordable
from sear.planning.selector import Selector
from sear.plugins.assessors import Diagnoser, Scorer, findings_of
from sear.plugins.diagnosis import DEGRADATIONS, Diagnosis, Finding
from sear.plugins.registry import Registry, ready_scorers
from sear.plugins.tool import Step, Tool, Trajectory, scale_of, spelled
from sear.result import Result, Route
from sear.reward import artefacts
from sear.settings import Settings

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
        self._decisions_for = decisions_for(settings)
        self._memory = self._open_memory()
        self._experience = None
        if self._memory is not None:
            using = Mechanisms(pitfalls=settings.memory_pitfalls)
            self._experience = Experience(self._memory, self._tools, self._scorers, self._diagnoser, using)

    @torch.no_grad()
    def restore(self, source: Source) -> Result:
        """Restore a file, or an array: H x W or H x W x 3 (RGB), of uint8, uint16 or floats in 0..1."""
        image = self._read(source)
        evaluator = self._evaluator(image)
        decisions = self._decisions_for(evaluator)
        diagnosis = decisions.diagnosis(self._diagnose(evaluator.source, self._scale(image)))
        agenda = self._agenda(image, evaluator, diagnosis)
        selector = self._selector(evaluator, diagnosis, agenda)
        route: Route
        if not agenda.stages:
            route, ranking = "none", [self._steps]
        elif ranking := selector.replay():
            route = "memory"
        else:
            route, ranking = "search", selector.search(decisions)
        winner, pixels = evaluator.run_first_that_holds(ranking)
        episode = selector.learn(ranking, winner)
        restored = to_array(pixels, image) if winner else image.copy()
        return decisions.signed(self._result(restored, selector, route, ranking, winner, episode))

    @torch.no_grad()
    def diagnose(self, source: Source) -> Diagnosis:
        image = self._read(source)
        evaluator = Evaluator(to_tensor(image), (), self._device)
        return self._decisions_for(evaluator).diagnosis(self._diagnose(evaluator.source, self._scale(image)))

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
            return scale_of(self._steps)
        return self.settings.scale_for(image.shape[1], image.shape[0])

    def _evaluator(self, image: np.ndarray) -> Evaluator:
        pixels, scale = to_tensor(image), self._scale(image)
        megapixels = image.shape[0] * image.shape[1] * scale**2 / 1e6
        if megapixels > self.settings.max_megapixels:
            raise PhotoError(
                f"the result would have {megapixels:.3g} megapixels, "
                f"and max_megapixels is {self.settings.max_megapixels:g}"
            )
        return Evaluator(pixels, self._scorers, self._device)

    def _agenda(self, image: np.ndarray, evaluator: Evaluator, diagnosis: Diagnosis) -> Agenda:
        if self._steps:
            return Agenda(())
        scale, megapixels = self._scale(image), image.shape[0] * image.shape[1] / 1e6
        wanted = [
            tool for tool in self._tools if tool.task not in self._excluded and tool.scale in (1, scale)
        ]
        tools, notes = affordable(wanted, diagnosis, self.settings.effort, megapixels, self._device)
        for note in notes:
            evaluator.note(note)
        return Agenda.of(diagnosis, tools, scale, self._excluded)

    def _diagnose(self, proxy: Proxy, scale: int) -> Diagnosis:
        findings = findings_of(self._diagnoser, proxy, scale)
        return Diagnosis({**findings, "low_resolution": Finding(float(scale > 1), scale)})

    def _selector(self, evaluator: Evaluator, diagnosis: Diagnosis, agenda: Agenda) -> Selector:
        """A photo with nothing to treat has nothing to teach."""
        selector = Selector(evaluator, diagnosis, agenda, self.settings)
        return self._experience.selector_for(selector) if self._experience and agenda.stages else selector

    def _result(
        self,
        image: np.ndarray,
        selector: Selector,
        route: Route,
        ranking: list[Trajectory],
        winner: Trajectory,
        episode: str | None,
    ) -> Result:
        evaluator, judged = selector.evaluator, route != "none"
        return Result(
            image=image,
            diagnosis=selector.diagnosis,
            route=route,
            trajectory=spelled(winner),
            tool_calls=evaluator.tool_calls,
            gain=evaluator.gain(winner) if judged else None,
            finalists=tuple((spelled(entry), evaluator.gain(entry)) for entry in ranking) if judged else (),
            tried=tuple((spelled(entry), gain) for entry, gain in evaluator.scored()),
            diagnoser=self._diagnoser.name,
            scorers=tuple(scorer.name for scorer, _ in self._scorers) if judged else (),
            judge=artefacts.NAME if judged else None,
            notes=tuple(evaluator.notes),
            episode=episode,
        )


def restore(source: Source, **settings: Any) -> Result:
    """Restore one photo. The keywords are the fields of `Settings`."""
    with Restorer(Settings(**settings)) as restorer:
        return restorer.restore(source)


def diagnose(source: Source, **settings: Any) -> Diagnosis:
    """Say what is wrong with one photo."""
    settings.update(memory=None, no_memory=True)
    return Restorer(Settings(**settings)).diagnose(source)
