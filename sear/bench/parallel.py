"""One function over many items, on the pool of workers that a batch uses."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sear.batch.pool import Pool
from sear.batch.process import Process
from sear.batch.worker import threads_for
from sear.errors import SearError
from sear.settings import Settings

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def parallel_map(
    work: Callable[[Item], Answer],
    items: Sequence[Item],
    workers: int,
    timeout: float = Settings.tool_timeout,
) -> Generator[Answer, None, None]:
    """The answers in the items' order, as they come. One worker is this process.

    Any other gets one copy of `work`, and keeps it. It must be importable there, so not from `__main__`.
    """
    if (workers := min(workers, len(items))) <= 1:
        yield from map(work, items)
    else:
        start = partial(Process, partial(_itself, work), threads_for(workers))
        yield from _in_order(Pool(workers, start, timeout, _error), items)


def cluster_map(
    work: Callable[[Item], Answer], items: Sequence[Item], photos: Sequence[Path], settings: Settings
) -> tuple[int, Generator[Answer, None, None]]:
    """The same on the Ray cluster that is connected, after the number of workers that the photos allow."""
    from sear.batch import cluster

    pool = cluster.pool(partial(_itself, work), photos, settings, _error)
    return pool.size, _in_order(pool, items)


def _in_order(pool: Pool, items: Sequence[Item]) -> Generator[Any, None, None]:
    with closing(pool):
        for future in [pool.submit(item) for item in items]:
            if isinstance(answer := future.result(), SearError):
                raise answer
            yield answer


def _itself(work: Callable[[Item], Answer]) -> Callable[[Item], Answer]:
    return work


def _error(item: object, error: str) -> SearError:
    """Figures with an item missing would mislead, so the run ends."""
    return SearError(f"{error}; if memory ran out, try fewer --workers")
