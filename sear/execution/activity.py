"""Which tool is at work, for whoever must name it if it never returns; and how fast each one has been."""

import statistics
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from sear.plugins.tool import Tool


class Activity(NamedTuple):
    """One call of a tool. `started` only tells two calls apart."""

    tool: str
    cost: float
    started: float


Witness = Callable[[Activity | None], None]
_witness: ContextVar[Witness | None] = ContextVar("witness", default=None)
_current: ContextVar[Activity | None] = ContextVar("current", default=None)
_paces: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=15))


@contextmanager
def witnessed_by(witness: Witness) -> Iterator[None]:
    """In this thread, `witness` is told before each call of a tool, and gets None after it."""
    token = _witness.set(witness)
    try:
        yield
    finally:
        _witness.reset(token)


@contextmanager
def at_work(tool: Tool, megapixels: float = 0) -> Iterator[None]:
    """Calls may nest, since a tool can cut its tile again."""
    witness, outer = _witness.get() or (lambda _: None), _current.get()
    witness(activity := Activity(tool.name, tool.cost, time.perf_counter()))
    token, started = _current.set(activity), time.perf_counter()
    try:
        yield
        if megapixels and outer is None:
            _paces[tool.name].append((time.perf_counter() - started) / megapixels)
    finally:
        _current.reset(token)
        witness(outer and outer._replace(started=time.perf_counter()))


def pace(tool: str) -> float | None:
    """The seconds a megapixel of its last calls in this process, if it has had any."""
    return statistics.median_low(_paces[tool]) if _paces.get(tool) else None
