"""The workers of a batch or a benchmark, each with one photo at a time. A dead or hung one is replaced."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol

from sear.batch.worker import Reply
from sear.errors import SearError
from sear.execution.activity import Activity

ATTEMPTS = 3
_TICK = 0.25  # seconds
log = logging.getLogger("sear")


class WorkerDied(SearError):
    """Its message says how."""


class Link(Protocol):
    """The way to one `Worker`."""

    def ask(self, request: Any) -> Reply:
        """Raises WorkerDied."""

    def activity(self) -> Activity | None:
        """The call of a tool that the worker is in, or died in. Any thread may ask."""

    def stop(self) -> None:
        """End the worker, whatever it is doing. Any thread may call it, and more than once."""


class _Task(NamedTuple):
    request: Any
    future: Future[Any]
    deaths: int = 0

    @property
    def name(self) -> str:
        return str(getattr(self.request, "path", self.request))


class _Watch(threading.Thread):
    """Over one photo: it names a tool that takes long over one call, and in the end stops the worker.

    It counts its own ticks and not the clock's, so that a machine that sleeps fails nothing.
    """

    def __init__(self, link: Link, path: str, timeout: float) -> None:
        super().__init__(daemon=True)
        self._link, self._path, self._timeout = link, path, timeout
        self.done = threading.Event()
        self.verdict: str | None = None

    def run(self) -> None:
        last, waited = None, 0.0
        while not self.done.wait(_TICK):
            now = self._link.activity()
            last, waited = now, (waited + _TICK if now == last else 0.0)
            if now is None:
                continue
            limit = self._timeout * max(1, now.cost)
            if waited - _TICK < limit / 4 <= waited:
                message = "%s: still waiting for the tool %s; the photo fails after %.0f s"
                log.warning(message, self._path, now.tool, limit)
            if waited >= limit:
                self.verdict = (
                    f"the tool {now.tool} gave no answer in {limit:.0f} s; tool_timeout sets that limit"
                )
                self._link.stop()
                return


class Pool:
    """A thread minds each of `size` workers, which `start` starts when the first photo comes.

    timeout: the seconds that one call of a tool of cost 1 may take.
    failed: from a request that hangs or kills its workers, and the error, the answer to give in its place.
    """

    def __init__(
        self, size: int, start: Callable[[], Link], timeout: float, failed: Callable[[Any, str], Any]
    ) -> None:
        self.size, self.capacity = size, size + 1 + size // 4  # A free worker finds a photo waiting.
        self._start, self._timeout, self._failed = start, timeout, failed
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._links: dict[int, Link] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._closed = False
        self._left = size

    def submit(self, request: Any) -> Future[Any]:
        """Messages call the request by its `path`."""
        self._tasks.put(task := _Task(request, Future()))
        for number in range(len(self._threads), self.size):
            (thread := threading.Thread(target=self._mind, args=(number,), daemon=True)).start()
            self._threads.append(thread)
        return task.future

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for _ in range(self.size):
            self._tasks.put(None)
        for link in self._links.values():
            link.stop()
        for thread in self._threads:
            while thread.is_alive():  # On Windows, a wait with no timeout does not hear Ctrl-C.
                thread.join(_TICK)

    def _mind(self, number: int) -> None:
        try:
            while (link := self._started(number)) and self._serve(link):
                link.stop()
        except Exception as error:
            with self._lock:
                self._left -= 1
                last = not self._left
            if not (last or self._closed):
                log.warning("going on with a worker fewer: %s", error)
            while last and (task := self._tasks.get()):
                task.future.set_exception(error)

    def _started(self, number: int) -> Link | None:
        """A worker that is ready, or None once the pool is closed."""
        for _ in range(ATTEMPTS):
            with self._lock:
                if self._closed:
                    return None
                link = self._links[number] = self._start()
            try:
                _heard(link.ask(None))
                return link
            except WorkerDied as death:
                cause = str(death)
                link.stop()
        raise SearError(f"a worker could not start ({cause})")

    def _serve(self, link: Link) -> bool:
        """True when the worker has died, and False when there is no more to do."""
        while (task := self._tasks.get()) and not self._closed:
            (watch := _Watch(link, task.name, self._timeout)).start()
            try:
                task.future.set_result(_heard(link.ask(task.request)))
            except WorkerDied as death:
                if watch.verdict:
                    task.future.set_result(self._failed(task.request, f"{task.name}: {watch.verdict}"))
                else:
                    self._retry(
                        task, f"{death}, in the tool {last.tool}" if (last := link.activity()) else str(death)
                    )
                return True
            except Exception as error:
                task.future.set_exception(error)
            finally:
                watch.done.set()
                watch.join()
        return False

    def _retry(self, task: _Task, death: str) -> None:
        if task.deaths + 1 == ATTEMPTS:
            task.future.set_result(
                self._failed(task.request, f"{task.name}: {ATTEMPTS} workers died on it ({death})")
            )
        elif not self._closed:
            log.warning("%s: its worker died (%s); trying again", task.name, death)
            self._tasks.put(task._replace(deaths=task.deaths + 1))


def _heard(reply: Reply) -> Any:
    for warning in reply.warnings:
        log.warning("%s", warning)
    if reply.fault:
        raise reply.fault
    return reply.answer
