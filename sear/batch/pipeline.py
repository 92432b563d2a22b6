"""One worker, within this process: it decodes the next photo and encodes the last while it restores one."""

import contextlib
import ctypes
import threading
from concurrent.futures import Future
from queue import SimpleQueue

from sear.batch.job import Original, Outcome
from sear.batch.photo import STAGES, Engine, PhotoTask
from sear.settings import Settings

_PATIENCE = 10  # seconds, for a thread to come back from native code


class Pipeline:
    """A thread a stage, which leaves the caller's free to report each photo as it ends, in order."""

    size = 1
    capacity = len(STAGES)

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings, self._engine = settings, engine
        self._queues: list[SimpleQueue[tuple[PhotoTask, Future[Outcome]] | None]] = [
            SimpleQueue() for _ in STAGES
        ]
        self._busy = [False] * len(STAGES)
        self._closed = False
        self._lock = threading.Lock()
        self._threads = [
            threading.Thread(target=self._serve, args=(number,), daemon=True) for number in range(len(STAGES))
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, original: Original) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        self._queues[0].put((PhotoTask(original, self._settings, self._engine), future))
        return future

    def close(self) -> None:
        """Abandon what is unfinished. Ctrl-C reaches only the main thread, so it is passed on."""
        with self._lock:
            self._closed = True
            for thread, queue, busy in zip(self._threads, self._queues, self._busy, strict=True):
                queue.put(None)
                if busy:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
                    )
        for thread in self._threads:
            thread.join(_PATIENCE)

    def _serve(self, number: int) -> None:
        with contextlib.suppress(KeyboardInterrupt):
            while (task := self._queues[number].get()) and self._mark(number, busy=True):
                self._pass_on(number, *task)
                del task  # An idle stage holds no pixels.
                if not self._mark(number, busy=False):
                    return

    def _pass_on(self, number: int, task: PhotoTask, future: Future[Outcome]) -> None:
        try:
            task.advance(STAGES[number])
        except BaseException as error:
            future.set_exception(error)
            return
        if number + 1 < len(STAGES):
            self._queues[number + 1].put((task, future))
        else:
            future.set_result(task.outcome())

    def _mark(self, number: int, *, busy: bool) -> bool:
        """False once it is closed."""
        with self._lock:
            self._busy[number] = busy
            return not self._closed
