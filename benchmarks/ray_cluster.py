"""Run a batch on a two-node Ray cluster on this machine, kill a worker midway, and check the outcome.

    python -m benchmarks.ray_cluster [--photos 10]

The cluster stays on loopback. The exit status is 1 if any check fails.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.kill_and_resume import count_episodes, faults, make_photos, outputs
from sear.batch.loopback import NODE, on_loopback
from sear.batch.record import RECORD

SEAR = [sys.executable, "-m", "sear", "restore", "--effort", "fast", "--json"]


@contextmanager
def two_nodes() -> Iterator[tuple[str, list[psutil.Process]]]:
    """The cluster's address, and each node's raylet, whose children are that node's actors."""
    with on_loopback(own=True):
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            nodes = [cluster.add_node(num_cpus=1, **NODE) for _ in range(2)]
            yield cluster.address, [psutil.Process(n.all_processes["raylet"][0].process.pid) for n in nodes]
        finally:
            cluster.shutdown()


def actors(raylet: psutil.Process, kind: str) -> list[psutil.Process]:
    found = []
    for process in raylet.children(recursive=True):
        with suppress(psutil.Error):
            if " ".join(process.cmdline()).startswith(f"ray::{kind}"):
                found.append(process)
    return found


def misplaced(raylets: list[psutil.Process], store: Path) -> Iterator[str]:
    workers = [actors(raylet, "RayWorker") for raylet in raylets]
    holders = [store_actor for raylet in raylets for store_actor in actors(raylet, "StoreActor")]
    if [len(some) for some in workers] != [1, 1]:
        yield f"the nodes have {[len(some) for some in workers]} workers, not one each"
    if len(holders) != 1:
        yield f"{len(holders)} actors hold the store, not one"
    files = (file for some in workers for worker in some for file in worker.open_files())
    yield from (f"a worker has {file.path} open" for file in files if Path(file.path).is_relative_to(store))


def batch_with_a_kill(
    command: list[str], raylets: list[psutil.Process], store: Path, count: int
) -> tuple[list[dict[str, Any]], list[str]]:
    items: list[dict[str, Any]] = []
    found: list[str] = []
    killed = False
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as run,
    ):
        assert run.stdout
        for line in run.stdout:
            items.append(json.loads(line))
            print(f"{len(items)} of {count}: {items[-1]['status']}, {items[-1]['route']}", flush=True)
            if not killed and len(items) >= count // 3 and (busy := actors(raylets[1], "RayWorker.answer")):
                found += misplaced(raylets, store)
                busy[0].kill()
                killed = True
                print("killed the second node's worker", flush=True)
        status = run.wait()
        errors.seek(0)
        print(said := errors.read(), end="")
    if status:
        found.append(f"the run ended with status {status}")
    if "its worker died" not in said:
        found.append("no worker was killed in mid-photo")
    return items, found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=int, default=10)
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as scratch:
        photos, output, store = (Path(scratch, name).resolve() for name in ("in", "out", "memory"))
        os.environ["SEAR_HOME"] = str(Path(scratch, "home"))
        make_photos(photos, count, 0)
        command = [*SEAR, str(photos), "--memory", str(store), "-o"]
        with two_nodes() as (address, raylets):
            on_ray = [*command, str(output), "--ray", address, "--workers", "2"]
            items, found = batch_with_a_kill(on_ray, raylets, store, count)
        found += faults(items, {}, outputs(output))
        lines = map(json.loads, (output / RECORD).read_text().splitlines())
        recorded = Counter(line["photo"]["source"] for line in lines if "photo" in line)
        if not recorded == Counter(item["input"] for item in items) == Counter(map(str, outputs(photos))):
            found.append("not every photo was reported and recorded exactly once")
        found += (f"{path} was left behind" for path in output.rglob("*.tmp"))

        episodes = count_episodes(store)
        resumed, again = (
            [json.loads(line) for line in subprocess.check_output([*command, *more]).splitlines()]
            for more in ([str(output)], [str(Path(scratch, "again")), "--workers", "1"])
        )
        if [item["status"] for item in resumed] != ["skipped"] * count:
            found.append("a local run did not take the cluster's outputs as finished")
        hits = sum(item["route"] == "memory" for item in again)
        print(f"memory holds {episodes} episodes, and answers {hits} of {count} photos in a local run")
        learned = sum(item["route"] != "none" for item in items)
        # The killed worker may have learned from its photo already.
        if episodes not in (learned, learned + 1) or not hits:
            found.append("the cluster's experience is missing from the store")
    print(*found, f"{count} photos on two nodes, {len(found)} faults", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
