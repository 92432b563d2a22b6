"""The flow from a photo to its restoration."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from sear.errors import PhotoError, UsageError
from sear.execution.devices import choose_device
from sear.execution.evaluator import Evaluator
from sear.files.inputs import Input, Source, open_input
from sear.imaging.pixels import to_array, to_samples
from sear.llm import decisions_for
from sear.memory import Memory, open_memory
from sear.memory.experience import Experience
from sear.planning.agenda import Agenda
from sear.planning.outcome import Outcome, settle
from sear.planning.selector import Selector
from sear.planning.triage import agenda_for, diagnosed
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import Registry
from sear.plugins.tool import Step, Tool, Trajectory, scale_of, spelled
from sear.result import Result, Route
from sear.reward import artefacts
from sear.reward.scorers import jury_for, scorers_for
from sear.settings import Settings, store_for
from sear.settings.layers import overridden


class Restorer:
    """Holds the plugins and the memory for any number of photos. Close it, or use it in a `with` block.

    `tools` and `scorers` add to those that are installed. `diagnoser` and `store` take the place of those
    that the settings name, and such a store is left open.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        tools: Iterable[Tool] = (),
        scorers: Iterable[Scorer] = (),
        diagnoser: Diagnoser | None = None,
        store: Memory | None = None,
    ) -> None:
        self.settings = settings = settings or Settings()
        self._device = choose_device(settings.device)
        self._tools, self._scorers = Registry(Tool, tools), Registry(Scorer, scorers)
        self._diagnoser = diagnoser or Registry(Diagnoser)[settings.diagnoser]
        # Wrong steps and scorers are reported now, not with the first photo.
        self._parsed(settings.steps)
        scorers_for(settings, self._scorers)
        self._decisions_for = decisions_for(settings)
        self._own_store = open_memory(settings) if store is None else None
        self._store = self._own_store if store is None else store

    @torch.no_grad()
    def restore(self, source: Source, **settings: Any) -> Result:
        """Restore a file or a picture. The keywords are settings for this call alone."""
        chosen = overridden(self.settings, settings)
        given, steps = open_input(source, chosen), self._parsed(chosen.steps)
        scale = scale_of(steps) if steps else chosen.scale_for(*given.size)
        evaluator = self._evaluator(given, scale, chosen)
        decisions = self._decisions_for(evaluator)
        diagnosis = decisions.diagnosis(diagnosed(self._diagnoser, evaluator.source, scale, chosen))
        agenda = Agenda(()) if steps else agenda_for(evaluator, diagnosis, self._tools, scale, chosen)
        self._prepare(evaluator, diagnosis, agenda, steps, chosen)
        selector = self._selector(Selector(evaluator, diagnosis, agenda, chosen))
        route: Route
        if ranking := selector.replay():
            route = "memory"
        elif agenda.stages:
            route, ranking = "search", selector.search(decisions)
        else:
            route, ranking = "none", [steps]
        outcome = settle(selector, self._diagnoser, ranking)
        winner, image = _carried_out(given, evaluator, outcome.ranking, dry_run=chosen.dry_run)
        episode = selector.learn(ranking, ranking[0] if winner == outcome.ranking[0] else winner)
        result = self._result(image, selector, route, ranking, outcome, winner)
        return decisions.signed(replace(result, episode=episode, source=given))

    @torch.no_grad()
    def carry_out(self, source: Source, ranking: Sequence[Sequence[str]]) -> Result:
        """Finish what a dry run decided, with no search: run the first of its `Result.ranking` that holds."""
        given, parsed = open_input(source, self.settings), [self._parsed(steps) for steps in ranking] or [()]
        evaluator = self._evaluator(given, scale_of(parsed[0]), self.settings)
        winner, image = _carried_out(given, evaluator, parsed, dry_run=False)
        return Result(
            image=image,
            diagnosis=Diagnosis({}),
            route="none",
            trajectory=spelled(winner),
            treated=_tasks_of(winner),
            tool_calls=evaluator.tool_calls,
            notes=tuple(evaluator.notes),
            source=given,
        )

    @torch.no_grad()
    def diagnose(self, source: Source, **settings: Any) -> Diagnosis:
        chosen = overridden(self.settings, settings)
        given, steps = open_input(source, chosen), self._parsed(chosen.steps)
        evaluator = Evaluator(to_samples(given.pixels), (), self._device)
        scale = scale_of(steps) if steps else chosen.scale_for(*given.size)
        own = diagnosed(self._diagnoser, evaluator.source, scale, chosen)
        return self._decisions_for(evaluator).diagnosis(own)

    def close(self) -> None:
        if self._own_store is not None:
            self._own_store.close()

    def __enter__(self) -> "Restorer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _parsed(self, steps: Iterable[str]) -> Trajectory:
        try:
            return tuple(Step.parse(text, self._tools.__getitem__) for text in steps)
        except ValueError as error:
            raise UsageError(str(error)) from error

    def _evaluator(self, given: Input, scale: int, settings: Settings) -> Evaluator:
        megapixels = given.size[0] * given.size[1] * scale**2 / 1e6
        if megapixels > settings.max_megapixels:
            raise PhotoError(
                f"the result would have {megapixels:.3g} megapixels, "
                f"and max_megapixels is {settings.max_megapixels:g}"
            )
        return Evaluator(to_samples(given.pixels), scorers_for(settings, self._scorers), self._device)

    def _prepare(
        self,
        evaluator: Evaluator,
        diagnosis: Diagnosis,
        agenda: Agenda,
        steps: Trajectory,
        settings: Settings,
    ) -> None:
        """Put crops on the damage, tell the scorers the diagnosis, and call in the jury for any finalists."""
        for task in (*(stage.task for stage in agenda.stages), *_tasks_of(steps)):
            evaluator.include(task)
        evaluator.believe(diagnosis)
        if agenda.stages:
            evaluator.jury, notes = jury_for(settings, self._scorers)
            evaluator.notes += notes

    def _selector(self, plain: Selector) -> Selector:
        """An unjudged photo has nothing to teach."""
        if self._store is None or not store_for(plain.settings) or plain.settings.planner == "fixed":
            return plain
        return Experience(self._store, self._tools, plain.evaluator.scorers, self._diagnoser).selector_for(
            plain
        )

    def _result(
        self,
        image: np.ndarray,
        selector: Selector,
        route: Route,
        finalists: list[Trajectory],
        outcome: Outcome,
        winner: Trajectory,
    ) -> Result:
        evaluator, judged = selector.evaluator, route != "none"
        contestants = dict.fromkeys([*outcome.ranking, *finalists] if judged else ())
        return Result(
            image=image,
            diagnosis=selector.diagnosis,
            route=route,
            trajectory=spelled(winner),
            suggested=spelled(outcome.suggested),
            change=evaluator.change((), winner) if judged else None,
            treated=_tasks_of(winner),
            ranking=tuple(map(spelled, outcome.ranking)),
            tool_calls=evaluator.tool_calls,
            gain=evaluator.final_gain(winner) if judged else None,
            finalists=tuple((spelled(entry), evaluator.final_gain(entry)) for entry in contestants),
            tried=tuple((spelled(entry), gain) for entry, gain in evaluator.scored()),
            diagnoser=self._diagnoser.name,
            scorers=tuple(scorer.name for scorer, _ in (*evaluator.scorers, *evaluator.jury))
            if judged
            else (),
            judge=artefacts.NAME if judged else None,
            notes=tuple(evaluator.notes),
        )


def _tasks_of(trajectory: Trajectory) -> tuple[str, ...]:
    return tuple(sorted({step.tool.task for step in trajectory}))


def _carried_out(
    given: Input, evaluator: Evaluator, ranking: list[Trajectory], *, dry_run: bool
) -> tuple[Trajectory, np.ndarray]:
    """The trajectory that holds, and its picture. A dry run's picture is the input."""
    if dry_run:
        return ranking[0], given.finished(given.pixels)
    winner, pixels = evaluator.run_first_that_holds(ranking)
    return winner, given.finished(given.pixels.copy() if pixels is None else to_array(pixels, given.pixels))


def restore(source: Source, **settings: Any) -> Result:
    """Restore one photo. The keywords are the fields of `Settings`."""
    with Restorer(Settings(**settings)) as restorer:
        return restorer.restore(source)


def diagnose(source: Source, **settings: Any) -> Diagnosis:
    """Say what is wrong with one photo."""
    settings.update(memory=None, no_memory=True)
    return Restorer(Settings(**settings)).diagnose(source)
