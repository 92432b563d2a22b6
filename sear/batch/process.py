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
from typing import IO

from sear.batch.photo import Original
from sear.batch.pool import WorkerDied
from sear.batch.worker import Reply, Worker
from sear.settings import Settings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Process:
    def __init__(self, settings: Settings, threads: int) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._unsent = [(settings, threads)]

    def ask(self, original: Original | None) -> Reply:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            for message in (*self._unsent, original):
                pickle.dump(message, requests)
            self._unsent = []
            requests.flush()
            return pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)  # It may still be saying why.
            self.stop()
            status = self._process.returncode
            cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
            raise WorkerDied(cause.lower()) from None

    def stop(self) -> None:
        """Nothing is lost by the kill: a worker writes no file, and memory only in transactions."""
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
    settings, threads = inbox.get()
    from sear.restorer import Restorer

    worker = Worker(settings, threads, Restorer)
    while True:
        reply = worker.answer(inbox.get())
        try:
            pickle.dump(reply, replies)
            replies.flush()
        except BrokenPipeError:
            os._exit(1)


def _listen(requests: IO[bytes], inbox: SimpleQueue) -> None:
    """The pipe ends when the parent does, however it dies; and so does this process, even in mid-photo."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(1)
