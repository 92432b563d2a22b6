"""Who restores a batch's photos: this process, several processes, or a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from sear.batch.isolation import Isolating, judged_by_plugins
from sear.batch.job import Original, Outcome
from sear.batch.photo import engine_of, restore_photo
from sear.batch.pipeline import Pipeline
from sear.batch.pool import Pool
from sear.batch.process import Process
from sear.batch.sizing import count_workers
from sear.batch.worker import long_running, threads_for
from sear.execution import machine
from sear.execution.devices import choose_device
from sear.memory import Memory
from sear.restorer import Restorer
from sear.settings import Settings


class Executor(Protocol):
    """size: its workers. capacity: how many photos it should be given at a time."""

    size: int
    capacity: int

    def submit(self, original: Original) -> Future[Outcome]: ...


# Makes the executor for the photos that are left to do, after a run that broke off or not.
Launch = Callable[[Sequence[Path], bool], AbstractContextManager[Executor]]


@contextmanager
def launcher(settings: Settings, given: Restorer | None = None) -> Iterator[Launch]:
    """Wrong settings, an unusable store and an unreachable cluster are all found on entering."""
    if given is not None:
        yield lambda *_: closing(Pipeline(settings, engine_of(given)))
    elif settings.ray:
        from sear.batch import cluster

        Restorer(replace(settings, device="cpu")).close()  # The devices are the cluster's.
        with cluster.connected(settings):
            start = partial(_restoring, settings, cluster.shared_memory(settings))
            yield lambda photos, _: closing(cluster.pool(start, photos, settings, _failed))
    else:
        with Restorer(settings) as restorer:
            yield partial(_local, restorer)


@contextmanager
def _local(restorer: Restorer, photos: Sequence[Path], after_a_break: bool) -> Iterator[Executor]:
    settings, cores = restorer.settings, machine.cores()
    on_gpu = choose_device(settings.device).type != "cpu"
    size = count_workers(photos, settings, cores, machine.free_memory(), on_gpu)
    start, threads = partial(_restoring, settings), threads_for(size)
    with closing(Pool(size, lambda: Process(start, threads), settings.tool_timeout, _failed)) as pool:
        # One of these photos may be what ended the last run, and must not end this one too.
        if size > 1 or after_a_break or judged_by_plugins(settings):
            yield pool
        else:
            with (
                long_running(engine_of(restorer), threads) as engine,
                closing(Isolating(settings, engine, pool)) as one,
            ):
                yield one


def _restoring(settings: Settings, store: Memory | None = None) -> Callable[[Original], Outcome]:
    """What a worker does with each photo."""
    return partial(restore_photo, settings=settings, engine=engine_of(Restorer(settings, store=store)))


def _failed(original: Original, error: str) -> Outcome:
    return Outcome(error=error)
