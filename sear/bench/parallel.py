"""Running one function over many items, on every core or on a Ray cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import cv2
import torch

from sear.errors import SearError
from sear.execution import machine

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_work: Callable[[Any], Any]  # in a worker


def parallel_map(
    work: Callable[[Item], Answer], items: Sequence[Item], workers: int
) -> Generator[Answer, None, None]:
    """The answers in the items' order, as they come. Each process gets one copy of `work`, and keeps it.

    One worker is this process. The others end with it, however it ends.
    """
    workers = min(workers, len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    threads = max(1, min(machine.cores() // workers, torch.get_num_threads()))
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (work, threads)) as pool:
        try:
            yield from pool.map(_call, items)
        except BrokenProcessPool as error:
            raise SearError("a worker died, perhaps for lack of memory; try fewer --workers") from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def cluster_map(
    work: Callable[[Item], Answer], items: Sequence[Item], workers: int, share: dict[str, Any]
) -> Generator[Answer, None, None]:
    """The same on the Ray cluster that is connected. `share` holds each worker's resources."""
    import ray
    from ray.util import ActorPool

    actor = ray.remote(_Actor).options(scheduling_strategy="SPREAD", **share)
    pool = ActorPool([actor.remote(work, share["num_cpus"]) for _ in range(workers)])
    try:
        yield from pool.map(lambda worker, item: worker.call.remote(item), list(items))
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        raise cause if isinstance(cause, SearError) else SearError(f"a worker failed: {error}") from error


class _Actor:
    def __init__(self, work: Callable[[Any], Any], threads: int) -> None:
        _take(work, threads)

    def call(self, item: Any) -> Any:
        return _call(item)


def _start(work: Callable[[Any], Any], threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # What plugins print stays out of the results.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _take(work, threads)


def _take(work: Callable[[Any], Any], threads: int) -> None:
    global _work
    _work = work
    machine.reuse_freed_memory()
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)


def _call(item: Any) -> Any:
    return _work(item)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
