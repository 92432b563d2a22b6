"""Who restores a batch's photos: this process, several processes, or a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from sear.batch.photo import Original, Outcome
from sear.batch.pipeline import Pipeline
from sear.batch.pool import Pool
from sear.batch.process import Process
from sear.batch.sizing import count_workers
from sear.batch.worker import restoring
from sear.execution import machine
from sear.settings import Settings


class Executor(Protocol):
    """size: its workers. capacity: how many photos it should be given at a time."""

    size: int
    capacity: int

    def submit(self, original: Original) -> Future[Outcome]: ...


# Makes the executor for the photos that are left to do.
Launch = Callable[[Sequence[Path]], AbstractContextManager[Executor]]


@contextmanager
def launcher(settings: Settings) -> Iterator[Launch]:
    """Wrong settings, an unusable store and an unreachable cluster are all found on entering."""
    import torch

    from sear.execution.devices import choose_device
    from sear.restorer import Restorer

    if settings.ray:
        from sear.batch.cluster import connected

        Restorer(replace(settings, device="cpu")).close()  # The devices are the cluster's.
        with connected(settings) as launch:
            yield launch
        return

    @contextmanager
    def local(photos: Sequence[Path]) -> Iterator[Executor]:
        cores, on_gpu = machine.cores(), choose_device(settings.device).type != "cpu"
        size = count_workers(photos, settings, cores, machine.free_memory(), on_gpu)
        # PyTorch's own number counts physical cores, and heeds OMP_NUM_THREADS.
        threads = max(1, min(cores // size, torch.get_num_threads()))
        if size > 1:
            with closing(Pool(size, lambda: Process(settings, threads))) as pool:
                yield pool
        else:
            with restoring(restorer, threads) as restore, closing(Pipeline(settings, restore)) as pipeline:
                yield pipeline

    with Restorer(settings) as restorer:
        yield local
