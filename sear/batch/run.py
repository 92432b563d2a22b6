"""A batch: deciding what is left to do, and committing each output."""

import contextlib
import hashlib
import json
import logging
import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sear.batch import job as jobs
from sear.batch.executor import Executor, Launch, launcher
from sear.batch.job import Item, Job, Receipt, Staged
from sear.batch.naming import absolute, assign_names
from sear.batch.photo import Outcome, Restore
from sear.batch.pipeline import Pipeline
from sear.batch.record import RECORD, Entry, Record, hold_record, unusable
from sear.errors import PhotoError, UsageError
from sear.files.atomic import discard, sweep
from sear.files.finding import find_photos, identity, is_folder, real
from sear.settings import Settings, store_for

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
    "max_megapixels",
    "llm_timeout",
)
_CHOICES_STAY = "choices made in the review outlast the changed settings; --overwrite redoes those photos"
_InFlight = dict[Future[Outcome], tuple[Job, str, Receipt]]


class Batch:
    """The photos in `inputs`, bound for the folder `output`. Nothing is written before `run`."""

    def __init__(self, inputs: Sequence[Path], output: Path, settings: Settings) -> None:
        self.output, self.settings = Path(output), settings
        if os.path.lexists(output) and not is_folder(self.output):
            raise UsageError(f"{output}: the output must be a folder, and this is a file")
        self.inputs = [Path(path) for path in inputs if identity(Path(path)) != identity(self.output)]
        # On its second run, `sear restore * -o out` names the output among its inputs.
        if len(self.inputs) < len(inputs) and not (self.inputs and (self.output / RECORD).exists()):
            raise UsageError(f"{output}: the output folder is also an input; SEAR never writes over an input")
        found = find_photos(self.inputs, exclude=self.output)
        self.sources, self.passed_over = found.sources, found.passed_over
        self._input_files = {identity(path) for path in found}
        folders = [real(path) for path in self.inputs if is_folder(path)]
        self._input_folders = [folder for folder in folders if not real(self.output).is_relative_to(folder)]
        # Defaults are left out, so that a release with a new setting redoes nothing.
        usual, given = asdict(Settings()), asdict(settings)
        recipe = {key: given[key] for key in given.keys() - _NOT_IN_RECIPE if given[key] != usual[key]}
        self._recipe = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]

    def __len__(self) -> int:
        return len(self.sources)

    def run(self, restore: Restore | None = None) -> Generator[Item, None, None]:
        """Yield each photo's JSON object as it ends. By then its output is in place and recorded.

        The settings say who restores the photos, unless `restore` is given. One worker keeps their order.
        """
        if not self.sources:
            return
        with self._hiring(restore) as launch, hold_record(self.output) as record:
            oldest_run = self._begin(record)
            names = assign_names(self.sources, self.settings.format, record)
            for folder in {(self.output / name).parent for name in names}:
                sweep(folder)
            with launch(self._likely_left(record, names, oldest_run)) as executor:
                yield from self._work(executor, record, names, oldest_run)
            with contextlib.suppress(OSError):
                record.end()

    def _hiring(self, restore: Restore | None) -> contextlib.AbstractContextManager[Launch]:
        if restore is None:
            return launcher(self.settings)
        return contextlib.nullcontext(lambda _: contextlib.closing(Pipeline(self.settings, restore)))

    def _likely_left(self, record: Record, names: list[str], oldest_run: int) -> list[Path]:
        """A guess, without reading a file, at the photos that need work."""

        def is_done(name: str) -> bool:
            entries = record.attempts.get(name, {}).values()
            current = any(entry.run >= oldest_run and entry.recipe == self._recipe for entry in entries)
            return current and os.path.lexists(self.output / name)

        return [source.path for source, name in zip(self.sources, names, strict=True) if not is_done(name)]

    def _work(self, executor: Executor, record: Record, names: list[str], oldest_run: int) -> Iterator[Item]:
        flight: _InFlight = {}
        for source, name in zip(self.sources, names, strict=True):
            yield from self._land(record, flight, executor.capacity - 1)
            job = Job(source.path, self.output / name)
            item = jobs.failed(job.source, source.error) if source.error else None
            item = (
                item or self._settle(record, job, name, oldest_run) or self._send(executor, flight, job, name)
            )
            if item:
                if executor.size == 1:
                    yield from self._land(record, flight, 0)
                yield self._commit(record, job, name, item, None)
        yield from self._land(record, flight, 0)

    def _send(self, executor: Executor, flight: _InFlight, job: Job, name: str) -> Item | None:
        """The failure of a photo that cannot be read; None for the others."""
        try:
            original, receipt = jobs.fetch(job, self.settings)
        except PhotoError as error:
            return jobs.failed(job.source, str(error))
        flight[executor.submit(original)] = job, name, receipt
        return None

    def _land(self, record: Record, flight: _InFlight, most: int) -> Iterator[Item]:
        """Commit the photos that have ended, and wait until at most `most` are in flight."""
        while done := wait(flight, None if len(flight) > most else 0, FIRST_COMPLETED).done:
            future = next(future for future in flight if future in done)
            job, name, receipt = flight.pop(future)
            item, staged = jobs.deliver(job, receipt, future.result(), self.settings)
            yield self._commit(record, job, name, item, staged)

    def _begin(self, record: Record) -> int:
        """Record this run, and return the number of the oldest run whose outputs count as finished.

        `overwrite` redoes everything, except what an interrupted run of the same command has just redone.
        """
        command: dict[str, Any] = {"inputs": [absolute(path) for path in self.inputs], "recipe": self._recipe}
        command["overwrite"] = self.settings.overwrite
        oldest = len(record.runs) if self.settings.overwrite else 0
        while oldest and "ended" not in (run := record.runs[oldest - 1]) and command.items() <= run.items():
            oldest -= 1
        try:
            places = {"output": str(real(self.output)), "store": _store(self.settings)}
            record.begin(command | places | {"settings": asdict(self.settings)})
        except OSError as error:
            raise unusable(self.output, error) from error
        return oldest

    def _settle(self, record: Record, job: Job, name: str, oldest_run: int) -> Item | None:
        """The outcome of a photo that needs no work or may not be written; None for the others."""
        place = real(job.target.parent)
        if identity(job.target) in self._input_files or any(map(place.is_relative_to, self._input_folders)):
            reason = "is an input or lies among them, and SEAR never writes over an input; use another folder"
            return jobs.failed(job.source, f"{job.source}: the output {job.target} {reason}")
        if not os.path.lexists(job.target):
            return None
        attempts, source = record.attempts.get(name, {}), absolute(job.source)
        entry = _presumed_author(job.target, attempts)
        current = entry and (entry.recipe == self._recipe or (entry.choice and not self.settings.overwrite))
        if entry and entry.run >= oldest_run and current and _is_of(entry, job.source):
            if entry.recipe != self._recipe:
                if self.settings.strip_metadata and not _stripped(record, entry):
                    reason = "holds your choice, and its metadata; undo it in the review, or use --overwrite"
                    return jobs.failed(job.source, f"{job.source}: {job.target} {reason}")
                logging.getLogger("sear").warning(_CHOICES_STAY)
            if record.latest.get(source) is not entry:  # The input has moved, or a later attempt failed.
                with contextlib.suppress(OSError):
                    record.add(replace(entry, source=source))
            return jobs.skipped(job, entry.item)
        if self.settings.overwrite or (entry and jobs.digest(job.target) in attempts):
            return None
        reason = "was changed after SEAR wrote it" if attempts else "exists, and SEAR did not write it"
        return jobs.failed(job.source, f"{job.source}: {job.target} {reason}; --overwrite replaces it")

    def _commit(self, record: Record, job: Job, name: str, item: Item, staged: Staged | None) -> Item:
        known = (len(record.runs) - 1, self._recipe, absolute(job.source))
        if staged:
            try:
                record.add(Entry(*known, item, name, staged.source, staged.output))
                staged.path.replace(job.target)
            except OSError as error:
                item = jobs.failed(job.source, jobs.unwritable(job, error)) | {"seconds": item["seconds"]}
            finally:
                discard(staged.path)
        if item["status"] == "failed":
            with contextlib.suppress(OSError):
                record.add(Entry(*known, item))
        return item


def _store(settings: Settings) -> str | None:
    """Where the run learns, in a form that holds from any working folder and under any SEAR_HOME."""
    return str(real(store)) if (store := store_for(settings)) else None


def _stripped(record: Record, entry: Entry) -> bool:
    return any(run["settings"]["strip_metadata"] for run in record.runs if run["recipe"] == entry.recipe)


def _presumed_author(output: Path, attempts: dict[str, Entry]) -> Entry | None:
    """The attempt that wrote what this file now holds.

    The stamp spares reading a whole library on resuming. It cannot tell two attempts apart, since both take
    the input's date, and it is never reason enough to replace a file.
    """
    stamps = [entry.output_content.stamp for entry in attempts.values() if entry.output_content]
    if stamps == [jobs.stamp(output)]:
        return next(iter(attempts.values()))
    return attempts.get(jobs.digest(output) or "") if attempts else None


def _is_of(entry: Entry, source: Path) -> bool:
    """Whether the attempt started from what this input now holds."""
    content = entry.source_content
    return content is not None and (
        (content.stamp is not None and content.stamp == jobs.settled_stamp(source))
        or content.sha256 == jobs.digest(source)
    )
