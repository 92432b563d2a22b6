"""A pool of workers on a Ray cluster. A batch's photos travel as bytes, so only one node needs the files."""

import logging
import math
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sear.batch.loopback import NODE, on_loopback
from sear.batch.pool import ATTEMPTS, Pool, WorkerDied
from sear.batch.sizing import WORKERS_A_GPU, memory_needed
from sear.batch.worker import Reply, Start
from sear.errors import UsageError
from sear.execution import machine
from sear.execution.activity import Activity
from sear.installer import pip_command
from sear.memory import open_memory
from sear.settings import Settings, home

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError as error:
    raise UsageError(f"--ray needs Ray, which is an extra: {pip_command('ray>=2.61,<2.62')}") from error

from sear.batch.actors import RayWorker, RemoteMemory, StoreActor, WitnessActor, last_line

_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
_LONG_WAIT = 120  # seconds


@contextmanager
def connected(settings: Settings) -> Iterator[None]:
    address = settings.ray or "local"
    if "://" in address:
        raise UsageError(f"--ray {address}: run SEAR on a node of the cluster, and give auto or HOST:PORT")
    if settings.device.startswith("cuda:"):
        raise UsageError("Ray assigns the GPUs; use --device cuda")
    with ExitStack() as stack:
        if address == "local" or address.rpartition(":")[0] in ("localhost", "127.0.0.1", "[::1]"):
            stack.enter_context(on_loopback(own=address == "local"))
        own: dict[str, Any] = NODE | {"num_cpus": machine.cores()} if address == "local" else {}
        stack.callback(ray.shutdown)
        try:
            ray.init(address, **own, **_QUIET)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise UsageError(f"--ray {address}: cannot use this cluster: {last_line(error)}") from error
        if settings.device == "cuda" and not ray.cluster_resources().get("GPU"):
            raise UsageError(f"--ray {address}: the cluster has no GPU; use --device cpu")
        yield


def pool(start: Start, photos: Sequence[Path], settings: Settings, failed: Callable[[Any, str], Any]) -> Pool:
    """On the cluster that is connected, and of a size that suits the photos."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    size, share = share_out(nodes, photos, settings)
    workers = ray.remote(RayWorker).options(scheduling_strategy="SPREAD", **share)
    witness = _on_this_node(WitnessActor).remote()
    make = partial(workers.remote, start, share["num_cpus"], witness)
    return Pool(size, lambda: _Actor(make, witness), settings.tool_timeout, failed)


def share_out(
    nodes: list[dict[str, float]], photos: Sequence[Path], settings: Settings
) -> tuple[int, dict[str, Any]]:
    """How many workers these nodes' resources hold, and what each one gets."""
    on_gpu = settings.device in ("auto", "cuda") and any(node.get("GPU") for node in nodes)
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1 and (node.get("GPU") or not on_gpu)]
    places = [int(node["CPU"]) for node in nodes]
    if settings.workers == "auto":
        need = memory_needed(photos, settings)
        for i, node in enumerate(nodes):
            by_gpu = WORKERS_A_GPU * node["GPU"] if on_gpu else places[i]
            places[i] = max(1, int(min(places[i], by_gpu, node.get("memory", 0) // need)))
    size = max(
        1, min(sum(places), len(photos), len(photos) if settings.workers == "auto" else settings.workers)
    )
    # A cluster that scales up on demand may have no node with a core yet.
    cores = [int(node["CPU"]) for node in nodes] or [1]
    threads = max(n for n in range(1, max(cores) + 1) if sum(count // n for count in cores) >= size)
    gpus = sum(node.get("GPU", 0) for node in nodes)
    return size, {"num_cpus": threads, "num_gpus": 1 / math.ceil(size / gpus) if on_gpu and gpus else 0}


def shared_memory(settings: Settings) -> Any:
    """For workers to take as their `Memory`: an actor on this node, whose disk the store is on. Or None."""
    if (memory := open_memory(settings)) is None:
        return None
    memory.close()
    return RemoteMemory(_on_this_node(StoreActor).remote(settings, Path.cwd(), home()))


def _on_this_node(actor: type) -> Any:
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ray.remote(actor).options(
        num_cpus=0, scheduling_strategy=here, max_restarts=-1, max_task_retries=ATTEMPTS
    )


class _Actor:
    def __init__(self, make: Callable[[str], Any], witness: Any) -> None:
        self._name, self._witness = secrets.token_hex(8), witness
        self._actor, self._stopped = make(self._name), False

    def ask(self, request: Any) -> Reply:
        reply, warn_at = self._actor.answer.remote(request), time.monotonic() + _LONG_WAIT
        while not ray.wait([reply], timeout=0.5)[0]:
            if self._stopped:
                raise WorkerDied("stopped")
            if request is None and time.monotonic() > warn_at:
                logging.getLogger("sear").warning("a worker is waiting for room on the Ray cluster")
                warn_at = math.inf
        try:
            return ray.get(reply)
        except ray.exceptions.RayError as error:
            raise WorkerDied(last_line(error) if request is None else type(error).__name__) from error

    def activity(self) -> Activity | None:
        with suppress(ray.exceptions.RayError):
            return ray.get(self._witness.activity.remote(self._name), timeout=5)
        return None

    def stop(self) -> None:
        self._stopped = True
        ray.kill(self._actor)
