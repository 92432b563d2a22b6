"""What one run has left to do, going by the record and by what the output folder holds."""

import contextlib
import hashlib
import json
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sear.batch import job as jobs
from sear.batch import plans
from sear.batch.estimate import seconds_for
from sear.batch.job import Item, Job
from sear.batch.naming import absolute
from sear.batch.record import Entry, Record, unusable
from sear.errors import PhotoError
from sear.files.finding import real
from sear.settings import Settings, store_for

if TYPE_CHECKING:
    from sear.batch.series import Series

# Changing any other setting redoes finished photos.
_NOT_IN_RECIPE = (
    "memory",
    "no_memory",
    "memory_crops",
    "memory_pitfalls",
    "memory_episodes",
    "device",
    "workers",
    "ray",
    "overwrite",
    "dry_run",
    "max_megapixels",
    "llm_timeout",
    "tool_timeout",
)
_CHOICE_LOST = (
    "your choice in the review is lost: it was made for another picture, or another version of this one"
)
_CHOICES_STAY = "choices made in the review outlast the changed settings; --overwrite redoes those photos"


class Resumption:
    """Making one begins a run in the record.

    after_a_break: the run before this one did not reach its end.
    choices: those of the record that hold for this run, as it found them.
    """

    def __init__(
        self, record: Record, inputs: Sequence[Path], output: Path, settings: Settings, series: "Series"
    ) -> None:
        self._record, self._settings, runs = record, settings, record.runs
        self._series, self._seen = series, set(record.latest)
        self._ended = {source for source, entry in record.latest.items() if not entry.planned}
        self.number, self.recipe = len(runs), _recipe(settings)
        self._without_accepting = _recipe(replace(settings, accept_suggestions=False))
        self.after_a_break = bool(runs) and "ended" not in runs[-1]
        command: dict[str, Any] = {"inputs": [absolute(path) for path in inputs], "recipe": self.recipe}
        command["overwrite"] = settings.overwrite
        # `overwrite` redoes everything, except what an interrupted run of the same command has just redone.
        self._oldest = len(runs) if settings.overwrite else 0
        while self._oldest and self._continues(runs[self._oldest - 1], command):
            self._oldest -= 1
        self.choices = {known: entry for known, entry in record.choices.items() if self._outlasts(entry)}
        store = store_for(settings)  # As a path that holds from any working folder and under any SEAR_HOME.
        places = {"output": str(real(output)), "store": store and str(real(store))}
        try:
            record.begin(command | places | {"settings": asdict(settings)})
        except OSError as error:
            raise unusable(output, error) from error

    def looks_done(self, name: str, target: Path) -> bool:
        """A guess, without reading a file."""
        if plan := self._record.plans.get(name):
            return self._settings.dry_run and self._is_current(plan)
        entries = self._record.attempts.get(name, {}).values()
        return any(map(self._is_current, entries)) and os.path.lexists(target)

    def plan_for(self, job: Job, name: str) -> Entry | None:
        """What a dry run decided for this very input, or any run suggested for it, if that still holds."""
        plan, settings = self._record.plan_for(name, absolute(job.source)), self._settings
        if settings.accept_suggestions and not settings.dry_run and not (plan and self._suits(plan)):
            finished = (
                None
                if settings.overwrite
                else _presumed_author(job.target, self._record.attempts.get(name, {}))
            )
            if earlier := next(filter(self._awaits_accepting, filter(None, (plan, finished))), None):
                plan = replace(earlier, recipe=self.recipe, item=plans.accepted(earlier.item))
        if plan is None or (settings.dry_run and plan.run < self._oldest):
            return None
        return plan if self._suits(plan) and _is_of(plan, job.source) else None

    def skipped(self, job: Job, name: str, plan: Entry | None) -> Item | None:
        """The item of a photo that needs no work. Raises PhotoError if its output may not be written."""
        chosen_since = plan and plan.choice and plan is self._record.plans.get(plan.name or "")
        if os.path.lexists(job.target):
            attempts = self._record.attempts.get(name, {})
            entry = _presumed_author(job.target, attempts)
            if entry and not chosen_since and self._is_current(entry) and _is_of(entry, job.source):
                return self._finished(job, entry)
            if not (self._settings.overwrite or (entry and jobs.digest(job.target) in attempts)):
                reason = (
                    "was changed after SEAR wrote it" if attempts else "exists, and SEAR did not write it"
                )
                raise PhotoError(f"{job.source}: {job.target} {reason}; --overwrite replaces it")
        if plan and not self._made_alike(plan):
            logging.getLogger("sear").warning(_CHOICES_STAY)
        if not (plan and self._settings.dry_run):
            return None
        self._confirm(job, plan, name)
        item = jobs.skipped(job, plan.item)
        if item.get("chosen", item["trajectory"]) != item["trajectory"]:
            item["estimated_seconds"] = seconds_for(item["chosen"], item.get("megapixels", 0))
        return item

    def in_series(self, job: Job) -> bool:
        return self._series.has(absolute(job.source))

    def lost_choice(self, job: Job, name: str) -> str | None:
        """A warning, for a photo that was searched afresh although its name had a choice."""
        source = absolute(job.source)
        for entry in (self._record.last_word(name), self._record.latest.get(source)):
            if entry and entry.choice and self._outlasts(entry):
                return _CHOICE_LOST
        return None

    def stranded_choices(self) -> list[Entry]:
        """The plans with a choice whose input is gone."""
        plans = self._record.plans.values()
        return [plan for plan in plans if plan.choice and not os.path.lexists(plan.source)]

    def _outlasts(self, chosen: Entry) -> bool:
        """Whether a choice holds. `overwrite` drops it, except to carry out its plan."""
        settings = self._settings
        if not settings.overwrite or chosen.run >= self._oldest:
            return True
        return chosen.planned and not settings.dry_run and chosen.recipe == self.recipe

    def _finished(self, job: Job, entry: Entry) -> Item:
        if not self._made_alike(entry):
            logging.getLogger("sear").warning(_CHOICES_STAY)
        self._confirm(job, entry, entry.name)
        return jobs.skipped(job, entry.item)

    def _confirm(self, job: Job, entry: Entry, name: str | None) -> None:
        """Make it the last word again, if the input has moved or a later attempt came to nothing."""
        source = absolute(job.source)
        if self._record.latest.get(source) is not entry or entry.name != name:
            with contextlib.suppress(OSError):
                self._record.add(replace(entry, source=source, name=name))

    def _continues(self, run: dict[str, Any], command: dict[str, Any]) -> bool:
        unfinished = not run.keys() & {"ended", "damaged"} and command.items() <= run.items()
        return unfinished and run["settings"].get("dry_run", False) == self._settings.dry_run

    def _is_current(self, entry: Entry) -> bool:
        return entry.run >= self._oldest and self._suits(entry) and not self._keeps_metadata(entry)

    def _keeps_metadata(self, entry: Entry) -> bool:
        """Whether its output has metadata that this run removes. A choice is then carried out again."""
        if entry.planned or entry.recipe == self.recipe or not self._settings.strip_metadata:
            return False
        runs = (run for run in self._record.runs if run.get("recipe") == entry.recipe)
        return not any(run["settings"]["strip_metadata"] for run in runs)

    def _suits(self, entry: Entry) -> bool:
        return self._made_alike(entry) or bool(entry.choice and not self._settings.overwrite)

    def _made_alike(self, entry: Entry) -> bool:
        """Accepting suggestions changes nothing for a photo that has none, or whose steps the user chose."""
        alike = entry.recipe in (self.recipe, self._without_accepting)
        return alike and not self._awaits_accepting(entry) and not self._has_joined_a_series(entry)

    def _has_joined_a_series(self, entry: Entry) -> bool:
        """Whether its tone was changed while it stood alone, and other frames have come since."""
        from sear.planning.triage import global_tasks  # It loads PyTorch.

        item, known = entry.item, self._seen if entry.planned else self._ended
        if entry.choice or item.get("series") or self._settings.accept_suggestions:
            return False
        toned = not global_tasks().isdisjoint(item.get("treated", ()))
        return toned and self._series.has(entry.source, beside=lambda path: path not in known)

    def _awaits_accepting(self, entry: Entry) -> bool:
        is_open = bool(entry.item.get("suggested")) and not entry.choice
        return is_open and entry.recipe == self._without_accepting != self.recipe


def _recipe(settings: Settings) -> str:
    """Defaults are left out, so that a release with a new setting redoes nothing."""
    usual, given = asdict(Settings()), asdict(settings)
    recipe = {key: given[key] for key in given.keys() - _NOT_IN_RECIPE if given[key] != usual[key]}
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]


def _presumed_author(output: Path, attempts: dict[str, Entry]) -> Entry | None:
    """The attempt that wrote what this file now holds, or whose choice is to keep the user's edit of it.

    The stamp spares reading a whole library on resuming. It cannot tell two attempts apart, since both take
    the input's date, and it is never reason enough to replace a file.
    """
    if not attempts:
        return None
    last = next(reversed(attempts.values()))
    if len(attempts) == 1 and last.output_content and last.output_content.stamp == jobs.stamp(output):
        return last
    held = jobs.digest(output) or ""
    return last if last.choice and last.choice.get("edit") == held else attempts.get(held)


def _is_of(entry: Entry, source: Path) -> bool:
    """Whether the attempt started from what this input now holds."""
    content = entry.source_content
    return content is not None and (
        (content.stamp is not None and content.stamp == jobs.settled_stamp(source))
        or content.sha256 == jobs.digest(source)
    )
