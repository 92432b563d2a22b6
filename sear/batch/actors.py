"""What runs on a Ray cluster: workers that hold the models, and actors that serve them all."""

import os
from pathlib import Path
from typing import Any

import ray

from sear.batch.worker import Reply, Start, Worker
from sear.errors import StoreError
from sear.execution.activity import Activity
from sear.memory import open_memory
from sear.settings import Settings


class StoreActor:
    """Opens the store as the command would, from its working folder and with its SEAR_HOME."""

    def __init__(self, settings: Settings, folder: Path, home: Path) -> None:
        os.chdir(folder)
        os.environ["SEAR_HOME"] = str(home)
        self._memory = open_memory(settings)

    def call(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return getattr(self._memory, name)(*arguments, **keywords)


class RemoteMemory:
    """Stands in for the store actor's `Memory`, all of whose methods take and return plain values."""

    def __init__(self, store_actor: Any) -> None:
        self._store_actor = store_actor

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return RemoteMemory, (self._store_actor,)

    def __getattr__(self, name: str) -> Any:
        def method(*arguments: Any, **keywords: Any) -> Any:
            return _answer(self._store_actor.call.remote(name, arguments, keywords))

        return method


def _answer(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        if isinstance(error, ray.exceptions.RayTaskError):
            raise error.cause from None
        raise StoreError(f"the actor that holds the memory store was lost: {last_line(error)}") from error


def last_line(error: Exception) -> str:
    """Ray's errors run to pages, and end with the cause."""
    return str(error).strip().rpartition("\n")[2].strip()[:300]


class WitnessActor:
    """Knows which tool each worker is in, also after that worker has died."""

    def __init__(self) -> None:
        self._activities: dict[str, Activity | None] = {}

    def tell(self, worker: str, activity: Activity | None) -> None:
        self._activities[worker] = activity

    def activity(self, worker: str) -> Activity | None:
        return self._activities.get(worker)


class RayWorker:
    def __init__(self, start: Start, threads: int, witness: Any, name: str) -> None:
        self._worker = Worker(start, threads)
        self._witness, self._name = witness, name

    def answer(self, request: Any) -> Reply:
        return self._worker.answer(request, self._tell)

    def _tell(self, activity: Activity | None) -> None:
        told = self._witness.tell.remote(self._name, activity)
        if activity:  # The tool may end this process before the word is out.
            ray.wait([told], timeout=1)
