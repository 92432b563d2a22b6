"""The flow from a photo to its restoration."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sear.errors import PhotoError, UsageError
from sear.execution.brush import brushed
from sear.execution.devices import choose_device, fallback_note
from sear.execution.frame import Frame
from sear.execution.full_size import FullSize
from sear.execution.trials import Trials
from sear.files.inputs import Input, Source, open_input
from sear.flatbed.advice import advice_on
from sear.imaging.pixels import to_array, to_samples
from sear.imaging.proxy import Proxy
from sear.llm import advisor_for
from sear.memory import Memory, open_memory
from sear.memory.experience import Experience
from sear.memory.toolbox import Toolbox
from sear.memory.user_rules import UserRules
from sear.planning.agenda import Agenda, is_poor
from sear.planning.candidates import Proposal
from sear.planning.context import Context
from sear.planning.cost import price
from sear.planning.decision import Decision, decide, reason_for
from sear.planning.proposing import propose
from sear.planning.report import report
from sear.planning.search import search
from sear.planning.triage import agenda_for, diagnosed, expecting
from sear.planning.two_sizes import at_two_sizes
from sear.planning.verification import verify
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.detection import subjects_of
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import Registry
from sear.plugins.tool import Step, Tool, Trajectory, scale_of, spelled, tasks_of
from sear.result import Result
from sear.reward.assessment import assess
from sear.reward.scorers import jury_for, scorers_for
from sear.reward.two_sizes import assessor_for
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
        self._notes = list(filter(None, [fallback_note(settings.device)]))  # They hold for every photo.
        self._tools, self._scorers = Registry(Tool, tools), Registry(Scorer, scorers)
        self._diagnoser = at_two_sizes(diagnoser or Registry(Diagnoser)[settings.diagnoser], self._tools)
        # Wrong steps and scorers are reported now, not with the first photo.
        self._parsed(settings.steps)
        scorers_for(settings, self._scorers)
        self._advisor_for = advisor_for(settings)
        self._own_store = open_memory(settings) if store is None else None
        self._store = self._own_store if store is None else store

    @torch.no_grad()
    def restore(self, source: Source, **settings: Any) -> Result:
        """Restore a file or a picture. The keywords are settings for this call alone."""
        chosen = overridden(self.settings, settings)
        given, steps = open_input(source, chosen), self._parsed(chosen.steps)
        scale = scale_of(steps) if steps else chosen.scale_for(*given.size)
        frame = _frame(given, scale, chosen)

        # Diagnose
        context = self._diagnosed(self._proxy(frame, given), scale, steps, chosen)
        if chosen.expect == "prints":
            context.notes.extend(advice_on(len(frame.prints), given.path))
        # Propose
        proposal, experience = self._proposed(context)
        # Assess
        judge = context.judge(proposal.route)
        assessments = assess(proposal.trajectories, context.assessor, judge, partial(price, context))
        # Decide
        decision = decide(proposal.candidates, assessments, context.diagnosis, chosen, steps)
        # Verify
        full_size, first = FullSize(frame, context.trials), decision.ranking[0]
        done, pixels = (first, None) if chosen.dry_run else verify(decision.ranking, full_size, context.notes)
        # Record
        episode = (
            experience.record(None if done == first else done, full_size.tool_calls) if experience else None
        )

        result = report(context, proposal.route, decision, done, _image(given, pixels), full_size.tool_calls)
        return context.advisor.signed(replace(result, episode=episode, source=given))

    @torch.no_grad()
    def carry_out(self, source: Source, ranking: Sequence[Sequence[str]]) -> Result:
        """Finish what a dry run decided, with no search: run the first of its `Result.ranking` that holds."""
        given = open_input(source, replace(self.settings, dry_run=False))
        parsed = [self._parsed(steps) for steps in ranking] or [()]
        frame = _frame(given, scale_of(parsed[0]), self.settings)
        trials = Trials(self._proxy(frame, given))
        done, pixels = verify(parsed, full_size := FullSize(frame, trials), trials.notes)
        return Result(
            image=_image(given, pixels),
            diagnosis=Diagnosis({}),
            route="none",
            reason=reason_for(Decision(tuple(parsed), "it was planned"), done),
            trajectory=spelled(done),
            treated=tasks_of(done),
            tool_calls=trials.tool_calls + full_size.tool_calls,
            notes=tuple(dict.fromkeys(trials.notes)),
            source=given,
        )

    @torch.no_grad()
    def diagnose(self, source: Source, **settings: Any) -> Diagnosis:
        chosen = overridden(self.settings, settings)
        given, steps = open_input(source, chosen), self._parsed(chosen.steps)
        scale = scale_of(steps) if steps else chosen.scale_for(*given.size)
        proxy = self._proxy(Frame(to_samples(given.pixels)), given)
        return self._advisor_for(proxy, []).diagnosis(diagnosed(self._diagnoser, proxy, scale, chosen))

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

    def _proxy(self, frame: Frame, given: Input) -> Proxy:
        proxy = Proxy.of(frame.picture, subjects_of(self._diagnoser, frame.picture)).to(self._device)
        return brushed(proxy, frame, given, given.photo.strokes) if given.photo else proxy

    def _diagnosed(self, proxy: Proxy, scale: int, steps: Trajectory, settings: Settings) -> Context:
        notes = list(self._notes)
        advisor = self._advisor_for(proxy, notes)
        diagnosis = advisor.diagnosis(diagnosed(self._diagnoser, proxy, scale, settings))
        agenda = Agenda(()) if steps else agenda_for(proxy, diagnosis, self._tools, scale, settings, notes)
        tasks = [*(stage.task for stage in agenda.stages), *tasks_of(steps)]
        trials = Trials(expecting(proxy, settings), tasks, notes)
        jury = jury_for(settings, self._scorers, notes) if agenda.stages else ()
        assessor = assessor_for(trials, scorers_for(settings, self._scorers), diagnosis, jury, scale)
        return Context(settings, diagnosis, agenda, assessor, advisor, self._diagnoser)

    def _proposed(self, context: Context) -> tuple[Proposal, Experience | None]:
        """The candidates, and what memory can learn from. It knows photos by their named degradations."""
        if self._store is None or not store_for(context.settings) or context.settings.planner == "fixed":
            return propose(context, search(context)), None
        toolbox = Toolbox(self._tools, context.assessor.scorers, self._diagnoser)
        if context.agenda.stages and not is_poor(context.diagnosis):
            experience = Experience(context, self._store, toolbox)
            finalists, rules = experience.finalists(), experience.rules
        else:
            experience, finalists, rules = None, search(context), self._store.rules()
        return UserRules(context, toolbox, rules).applied(propose(context, finalists)), experience


def _frame(given: Input, scale: int, settings: Settings) -> Frame:
    megapixels = given.size[0] * given.size[1] * scale**2 / 1e6
    if megapixels > settings.max_megapixels:
        raise PhotoError(
            f"the result would have {megapixels:.3g} megapixels, "
            f"and max_megapixels is {settings.max_megapixels:g}"
        )
    return Frame(to_samples(given.pixels))


def _image(given: Input, pixels: Tensor | None) -> np.ndarray:
    return given.finished(given.pixels.copy() if pixels is None else to_array(pixels, given.pixels))


def restore(source: Source, **settings: Any) -> Result:
    """Restore one photo. The keywords are the fields of `Settings`."""
    with Restorer(Settings(**settings)) as restorer:
        return restorer.restore(source)


def diagnose(source: Source, **settings: Any) -> Diagnosis:
    """Say what is wrong with one photo."""
    settings.update(memory=None, no_memory=True)
    return Restorer(Settings(**settings)).diagnose(source)
