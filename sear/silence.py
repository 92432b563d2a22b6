"""Ignoring a library's warnings in one thread, and leaving those of the host program alone."""

import contextlib
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any


class _ThisThread(threading.local):
    """Takes the place of a filter's pattern. In other threads it matches no message.

    There, `match` runs no Python code, so the list of filters cannot change while it is being searched.
    """

    match: Callable[[str], bool] = frozenset[str]().__contains__


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """`warnings.catch_warnings` swaps the whole process's filters, and two threads leave the wrong ones."""
    pattern = _ThisThread()
    pattern.match = lambda message: True
    entry = ("ignore", pattern, Warning, None, 0)
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):  # The host has reset its filters meanwhile.
            filters.remove(entry)
