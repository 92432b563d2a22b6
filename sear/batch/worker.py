"""What a worker does, be it a process of this machine or an actor of a Ray cluster."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import cv2
import torch

from sear.errors import SearError
from sear.execution import machine
from sear.execution.activity import Witness, witnessed_by

_SLACK = 300 << 20  # bytes that the allocator may keep for the next photo
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
# Called once in each worker, to which it travels as a pickle. It returns what answers each request.
Start = Callable[[], Callable[[Any], Any]]


@dataclass(frozen=True)
class Reply:
    """fault: an error that would recur with every request. warnings: those logged since the last reply."""

    answer: Any
    fault: SearError | None
    warnings: tuple[str, ...]


def threads_for(workers: int) -> int:
    """For each. PyTorch's own number counts physical cores, and heeds OMP_NUM_THREADS."""
    return max(1, min(machine.cores() // workers, torch.get_num_threads()))


@contextmanager
def long_running(work: Callable[Arguments, Answer], threads: int) -> Iterator[Callable[Arguments, Answer]]:
    """The same work, fit to be done on photo after photo in a process that does little else."""
    at_rest = machine.resident_memory()

    def tidily(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        nonlocal at_rest
        try:
            return work(*arguments, **keywords)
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

    def __init__(self, start: Start, threads: int) -> None:
        super().__init__(logging.WARNING)
        self._start, self._threads = start, threads
        self._work: Callable[[Any], Any] | None = None
        self._warnings: list[str] = []
        self._held = ExitStack()  # never closed: the process is killed
        logging.getLogger("sear").addHandler(self)
        logging.getLogger("sear").propagate = False

    def answer(self, request: Any, witness: Witness) -> Reply:
        """For None, it only gets ready."""
        answer, fault = None, None
        try:
            if self._work is None:
                self._work = self._held.enter_context(long_running(self._start(), self._threads))
            if request is not None:
                with witnessed_by(witness):
                    answer = self._work(request)
        except SearError as error:
            fault = error
        warnings, self._warnings = self._warnings, []
        return Reply(answer, fault, tuple(warnings))

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings.append(record.getMessage())
