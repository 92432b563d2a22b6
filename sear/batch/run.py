"""A batch: sending each photo to the workers, and committing what comes back."""

import contextlib
import logging
import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sear.batch import job as jobs
from sear.batch import plans
from sear.batch.inputs import Inputs, mirror_folders
from sear.batch.job import Item, Job, Outcome, Receipt, Staged
from sear.batch.leftovers import Leftovers
from sear.batch.naming import absolute, assign_names
from sear.batch.record import Entry, Record, hold_record, undo_folder, unusable
from sear.batch.resume import Resumption
from sear.errors import PhotoError, UsageError
from sear.files.access import readers_of, restrict
from sear.files.atomic import discard, sweep
from sear.files.companions import Companions
from sear.files.finding import Source, is_folder
from sear.settings import Settings

if TYPE_CHECKING:  # These load PyTorch, which a reader of the record does without.
    from sear.batch.executor import Executor
    from sear.restorer import Restorer

log = logging.getLogger("sear")
_HEARTBEAT = 0.2  # seconds; on Windows, a wait with no timeout does not hear Ctrl-C


class Batch:
    """The photos in `inputs`, bound for the folder `output`. Nothing is written before `run`.

    left, workers: the photos that seem to need work, and how many are done at a time, once the run is on.
    """

    def __init__(self, inputs: Sequence[Path], output: Path, settings: Settings) -> None:
        self.output, self.settings = Path(output), settings
        if os.path.lexists(output) and not is_folder(self.output):
            raise UsageError(f"{output}: the output must be a folder, and this is a file")
        self.inputs = Inputs(inputs, self.output)
        self.sources, self.passed_over = self.inputs.sources, self.inputs.passed_over
        self.left: list[Path] = []
        self.workers = 1

    def __len__(self) -> int:
        return len(self.sources)

    def run(self, restorer: "Restorer | None" = None) -> Generator[Item, None, None]:
        """Yield each photo's JSON object as it ends. By then its output is in place and recorded.

        The settings say who restores the photos, unless `restorer` is given. One worker keeps their order.
        """
        from sear.batch.executor import launcher
        from sear.batch.series import Series

        if not self.sources:
            return
        with launcher(self.settings, restorer) as launch, self._held() as record:
            paths = [absolute(source.path) for source in self.sources]
            series = Series([*paths, *record.latest], self.settings)  # Earlier runs may have had its start.
            resumption = Resumption(record, self.inputs.named, self.output, self.settings, series)
            photos = list(
                zip(self.sources, assign_names(self.sources, self.settings.format, record), strict=True)
            )
            for folder in {(self.output / name).parent for _, name in photos}:
                sweep(folder)
            self.left = [s.path for s, name in photos if not resumption.looks_done(name, self.output / name)]
            with launch(self.left, resumption.after_a_break) as executor:
                self.workers = executor.size
                run = _Run(self, record, resumption, executor, [name for _, name in photos])
                for source, name in photos:
                    yield from run.take(source, name)
                yield from run.land(0)
            if self.settings.strip_metadata and not self.settings.dry_run:
                for warning in run.leftovers.clear_orphans():
                    log.warning("%s", warning)
            for plan in resumption.stranded_choices():
                log.warning(
                    "%s is gone, and no photo has its picture: your choice for it is not carried out",
                    plan.source,
                )
            with contextlib.suppress(OSError):
                record.end()

    def _held(self) -> contextlib.AbstractContextManager[Record]:
        try:
            self.inputs.make_output(self.output)
        except OSError as error:
            raise unusable(self.output, error) from error
        return hold_record(self.output, self.inputs.readers(self.output))


class _Flight(NamedTuple):
    """occupant: what had the output's name before the work began."""

    job: Job
    name: str
    receipt: Receipt
    plan: Entry | None
    occupant: object


class _Run:
    def __init__(
        self, batch: Batch, record: Record, resumption: Resumption, executor: "Executor", names: list[str]
    ) -> None:
        self._batch, self._settings = batch, batch.settings
        self._record, self._resumption, self._executor = record, resumption, executor
        self._flights: dict[Future[Outcome], _Flight] = {}
        outputs = [batch.output / name for name in names]
        self._companions = Companions(record, outputs, overwrite=batch.settings.overwrite)
        self.leftovers = Leftovers(record, self._companions, overwrite=batch.settings.overwrite)
        choices = resumption.choices.items()
        self._chosen = {
            known: (plans.ranking_of(entry.item), plans.strokes_of(entry))
            for known, entry in choices
            if known == entry.picture
        }

    def take(self, source: Source, name: str) -> Iterator[Item]:
        """Start on a photo, and yield those that end meanwhile."""
        yield from self.land(self._executor.capacity - 1)
        job = Job(source.path, self._batch.output / name)
        try:
            item, error = (None, source.error) if source.error else (self._send(source, job, name), None)
        except PhotoError as refusal:
            item, error = None, str(refusal)
        if item or error:
            if self._executor.size == 1:
                yield from self.land(0)
            yield item or self._fail(job, str(error))

    def land(self, most: int) -> Iterator[Item]:
        """Commit the photos that have ended, and wait until at most `most` are in flight."""
        while True:
            must_wait = len(self._flights) > most
            done = wait(self._flights, _HEARTBEAT if must_wait else 0, FIRST_COMPLETED).done
            if future := next((future for future in self._flights if future in done), None):
                yield self._commit(self._flights.pop(future), future.result())
            elif not must_wait:
                return

    def _send(self, source: Source, job: Job, name: str) -> Item | None:
        """The item of a photo that needs no work; None for the others."""
        if self._batch.inputs.include(job.target):
            reason = "is an input or lies among them, and SEAR never writes over an input; use another folder"
            raise PhotoError(f"{job.source}: the output {job.target} {reason}")
        occupant, plan = jobs.occupant(job.target), self._resumption.plan_for(job, name)
        if item := self._resumption.skipped(job, name, plan):
            for note in () if self._settings.dry_run else self._accompany(job, name, job.target):
                log.warning("%s: %s", job.source, note)
            self._keep_private(job, name)
            return item
        original, receipt = jobs.fetch(job, self._settings)
        if not self._settings.dry_run:
            with contextlib.suppress(OSError):  # Writing the output will name the cause.
                mirror_folders(source, self._batch.output)
        if plan := plan or self._resumption.choices.get(receipt.content.sha256):
            original = replace(original, ranking=plans.ranking_of(plan.item), strokes=plans.strokes_of(plan))
        else:
            original = replace(original, chosen=self._chosen, in_series=self._resumption.in_series(job))
        self._flights[self._executor.submit(original)] = _Flight(job, name, receipt, plan, occupant)
        return None

    def _commit(self, flight: _Flight, outcome: Outcome) -> Item:
        job = flight.job
        item, staged = jobs.deliver(job, flight.receipt, outcome, self._settings)
        content, picture = flight.receipt.content, outcome.picture
        entry = replace(self._entry(job, item), name=flight.name, source_content=content, picture=picture)
        try:
            if item["status"] != "failed":
                return self._publish(flight, entry, staged)
            error = item["error"]
        except PhotoError as refusal:
            error = str(refusal)
        except OSError as fault:
            error = jobs.unwritable(job, fault)
        finally:
            if staged:
                discard(staged.path)
        return self._fail(job, error, item["seconds"])

    def _publish(self, flight: _Flight, entry: Entry, staged: Staged | None) -> Item:
        """A dry run has nothing staged."""
        job, item = flight.job, entry.item
        plan = flight.plan or self._resumption.choices.get(entry.picture or "")
        if not plan and (warning := self._resumption.lost_choice(job, flight.name)):
            log.warning("%s: %s", job.source, warning)
            item["notes"].append(warning)
        if staged:
            self._check_vacant(flight)
            item["notes"] += self._accompany(job, flight.name, staged.path)
        if plan:
            entry, item = (plans.carried_out if staged else plans.planned_again)(plan, entry)
        self._record.add(replace(entry, output_content=staged.output if staged else None))
        if staged:
            self._check_vacant(flight)  # Recording waits for the disk, and an editor takes no lock.
            staged.path.replace(job.target)
        if (
            plan
            and plan.name
            and self._record.plans.get(plan.name) is plan
            and not os.path.lexists(plan.source)
        ):
            self._record.drop_plan(plan.name)  # Its picture has been renamed.
        return item

    def _accompany(self, job: Job, name: str, output: Path) -> list[str]:
        """Bring what lies beside the output into line with it. `output` holds its bytes."""
        if self._settings.strip_metadata:
            return self.leftovers.clear(job.source, name, replaced=output != job.target)
        return self._companions.carry(job.source, job.target, output)

    def _keep_private(self, job: Job, name: str) -> None:
        """Its input may have been closed to others since it was written."""
        readers = readers_of([job.source], job.target.parent)
        if job.source.exists() and not (readers.everyone or self._settings.dry_run):
            for path in (
                job.target,
                undo_folder(self._record.folder, name),
                *self._companions.copies(job.target),
            ):
                restrict(path, readers)

    def _check_vacant(self, flight: _Flight) -> None:
        job = flight.job
        if not self._settings.overwrite and jobs.occupant(job.target) not in (None, flight.occupant):
            reason = "was saved while SEAR worked on this photo, and was left alone; --overwrite replaces it"
            raise PhotoError(f"{job.source}: {job.target} {reason}")

    def _fail(self, job: Job, error: str, seconds: float = 0.0) -> Item:
        item = jobs.failed(job.source, error) | {"seconds": seconds}
        with contextlib.suppress(OSError):
            self._record.add(self._entry(job, item))
        return item

    def _entry(self, job: Job, item: Item) -> Entry:
        return Entry(self._resumption.number, self._resumption.recipe, absolute(job.source), item)
