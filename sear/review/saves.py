"""Choices that are being saved in the background, and the news of those that have ended."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from sear.batch.record import Busy
from sear.errors import SearError
from sear.files.reading import cause
from sear.review.renderer import Abandoned, Order
from sear.review.versions import Version

_NEWS = 50


@dataclass(eq=False)
class Save:
    """`act` does it, and returns what the user should know. An undo has no version."""

    id: str
    label: str
    version: Version | None
    act: Callable[[Order], list[str]]
    order: Order = field(default_factory=Order)
    outcome: Future[list[str]] = field(default_factory=Future)


class Saves:
    """A photo has one at a time. Those of one request go in turn, beside those of any other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: dict[str, Save] = {}
        self._problems: dict[str, str] = {}
        self._news: deque[dict[str, Any]] = deque(maxlen=_NEWS)
        self._threads: list[threading.Thread] = []
        self.ended = 0

    def __len__(self) -> int:
        return len(self._pending)

    def __contains__(self, id: str) -> bool:
        return id in self._pending

    def start(self, saves: Sequence[Save]) -> None:
        with self._lock:
            if busy := [save.label for save in saves if save.id in self._pending]:
                raise Busy(f"{busy[0]} is still being saved.")
            for save in saves:
                self._pending[save.id] = save
                self._problems.pop(save.id, None)
            thread = threading.Thread(target=self._work, args=[saves])
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def announce(self, save: Save) -> None:
        """Put its outcome in the news, since no request waits for it."""
        save.outcome.add_done_callback(lambda _: self._report(save))

    def cancel(self, id: str) -> None:
        """Too late for one that is already being written."""
        if save := self._pending.get(id):
            save.order.abandoned.set()
            self._end(save)

    def finish(self) -> None:
        """Wait for them all. Ctrl-C gives up those that are not yet being written."""
        try:
            for thread in self._threads:
                thread.join()
        finally:
            for id in list(self._pending):
                self.cancel(id)

    def pending(self) -> dict[str, dict[str, Any]]:
        with self._lock:
            return {
                id: {
                    "version": save.version and save.version.to_json(),
                    "progress": round(save.order.progress, 2),
                }
                for id, save in self._pending.items()
            }

    def problem(self, id: str) -> str | None:
        """Why the photo's last save failed, if it did so in the background."""
        return self._problems.get(id)

    def news(self) -> list[dict[str, Any]]:
        return list(self._news)

    def _work(self, saves: Sequence[Save]) -> None:
        for save in saves:
            try:
                save.order.go_on()
                said = save.act(save.order)
            except Exception as error:
                self._end(save)
                save.outcome.set_exception(error)
            else:
                self._end(save)
                save.outcome.set_result(said)

    def _end(self, save: Save) -> None:
        with self._lock:
            if self._pending.get(save.id) is save:
                del self._pending[save.id]
            self.ended += 1

    def _report(self, save: Save) -> None:
        if isinstance(error := save.outcome.exception(), Abandoned):
            return
        if error:
            self._problems[save.id] = cause(error)
            trace = None if isinstance(error, SearError) else error
            logging.getLogger("sear").warning("not saved: %s", cause(error), exc_info=trace)
        for text in [f"Not saved: {cause(error)}"] if error else save.outcome.result():
            with self._lock:
                self._news.append({"number": self._news[-1]["number"] + 1 if self._news else 1, "text": text})
