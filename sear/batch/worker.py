"""What a worker does, be it a process of this machine or an actor of a Ray cluster."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import cv2
import torch

from sear.batch.job import Original, Outcome, Ranking
from sear.batch.photo import Engine, engine_of, restore_photo
from sear.errors import SearError
from sear.execution import machine
from sear.execution.activity import Witness, witnessed_by
from sear.files.photo import Photo
from sear.restorer import Restorer
from sear.result import Result
from sear.settings import Settings

_SLACK = 300 << 20  # bytes that the allocator may keep for the next photo


@dataclass(frozen=True)
class Reply:
    """fault: an error that would recur with every photo. warnings: those logged since the last reply."""

    outcome: Outcome
    fault: SearError | None
    warnings: tuple[str, ...]


@contextmanager
def restoring(restorer: Restorer, threads: int) -> Iterator[Engine]:
    """A restorer fit for a long run, in a process that does little else."""
    engine, at_rest = engine_of(restorer), machine.resident_memory()

    def tidily(photo: Photo, ranking: Ranking | None) -> Result:
        nonlocal at_rest
        try:
            return engine(photo, ranking)
        finally:
            # The collector counts objects, not bytes, so pixels caught in a cycle would pile up for long.
            if swollen := machine.resident_memory() > at_rest + _SLACK:
                gc.unfreeze()
            gc.collect()
            gc.freeze()  # Or else each collection would go through the record of every photo so far.
            if swollen:
                machine.return_freed_memory()
                at_rest = machine.resident_memory()

    machine.reuse_freed_memory()
    machine.bound_kernel_caches()
    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    gc.freeze()  # Collections pass over what has been imported, and so cost next to nothing.
    try:
        yield tidily
    finally:
        gc.unfreeze()
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])


class Worker(logging.Handler):
    """Holds the models, and answers each request with a `Reply`."""

    def __init__(self, settings: Settings, threads: int, make: Callable[[Settings], Restorer]) -> None:
        super().__init__(logging.WARNING)
        self._settings, self._threads, self._make = settings, threads, make
        self._engine: Engine | None = None
        self._warnings: list[str] = []
        self._held = ExitStack()  # never closed: the process is killed
        logging.getLogger("sear").addHandler(self)
        logging.getLogger("sear").propagate = False

    def answer(self, original: Original | None, witness: Witness) -> Reply:
        """With no photo, it only gets ready."""
        outcome, fault = Outcome(), None
        try:
            if self._engine is None:
                self._engine = self._held.enter_context(restoring(self._make(self._settings), self._threads))
            if original:
                with witnessed_by(witness):
                    outcome = restore_photo(original, self._settings, self._engine)
        except SearError as error:
            fault = error
        warnings, self._warnings = self._warnings, []
        return Reply(outcome, fault, tuple(warnings))

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings.append(record.getMessage())
