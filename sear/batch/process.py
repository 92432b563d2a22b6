"""A worker in a new Python process, which takes requests and gives replies through a pair of pipes.

Not `multiprocessing`: its children import the caller's script again, and hear Ctrl-C while they start.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from queue import SimpleQueue
from typing import IO, Any

from sear.batch.pool import WorkerDied
from sear.batch.worker import Reply, Start, Worker
from sear.execution.activity import Activity

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Process:
    def __init__(self, start: Start, threads: int) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._unsent = [(start, threads)]
        self._activity: Activity | None = None
        self._stopped, self._stopping = False, threading.Lock()

    def ask(self, request: Any) -> Reply:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            for message in (*self._unsent, request):
                pickle.dump(message, requests)
            self._unsent = []
            requests.flush()
            while not isinstance(heard := pickle.load(replies), Reply):
                self._activity = heard
            return heard
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)  # It may still be saying why.
            self.stop()
            status = self._process.returncode
            cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
            raise WorkerDied(cause.lower()) from None

    def activity(self) -> Activity | None:
        return self._activity

    def stop(self) -> None:
        """Nothing is lost by the kill: a worker writes files atomically, and memory in transactions."""
        with self._stopping:  # Once: its number may be another's afterwards.
            if not self._stopped:
                _kill_group(self._process.pid)
            self._stopped = True
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()


def serve() -> None:
    """The worker's side. The pipes are moved out of the way of whatever plugins read or print."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: SimpleQueue = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    start, threads = inbox.get()

    def send(message: Reply | Activity | None) -> None:
        try:
            pickle.dump(message, replies)
            replies.flush()
        except BrokenPipeError:
            _quit()

    worker = Worker(start, threads)
    while True:
        send(worker.answer(inbox.get(), send))


def _listen(requests: IO[bytes], inbox: SimpleQueue) -> None:
    """The pipe ends when the parent does, however it dies; and so does this process, even in mid-photo."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        _quit()


def _quit() -> None:
    _kill_group(os.getpid())
    os._exit(1)


def _kill_group(worker: int) -> None:
    """A worker leads a group, with the programs that its tools have started. Windows has no such groups."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
