"""Kill a batch at random moments, resume it, and check that nothing was lost or done twice.

    python benchmarks/kill_and_resume.py [--kills 20] [--seed 0] [--workers 1]

Each run is killed outright within about a photo's time of finishing its second new photo, and after its
third at the latest, so that every kill lands in mid-batch. The exit status is 1 if any check fails.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

SUFFIXES = (".png", ".jpg", ".tif", ".webp")
PHOTOS_A_KILL = 4  # A killed run finishes two or three; the rest is room for a quick one.


def make_photos(folder: Path, count: int, seed: int) -> None:
    """Dark and noisy, so that there is something to restore and to remember, and too large to be enlarged."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        scene = cv2.resize(rng.uniform(0, 255, (6, 15, 3)), (320, 128), interpolation=cv2.INTER_CUBIC)
        damaged = scene * rng.uniform(0.2, 0.6) + rng.normal(0, rng.uniform(5, 25), scene.shape)
        path = folder / f"roll {index // 16}" / f"{index:03}{SUFFIXES[index % len(SUFFIXES)]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(damaged.clip(0, 255).astype(np.uint8)).save(path)


def run(command: list[str], env: dict[str, str], patience: float | None) -> tuple[list[dict[str, Any]], int]:
    """The items and exit status of a run, killed `patience` photos' time after its second new photo."""
    items = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
        assert process.stdout
        for line in process.stdout:
            if line.endswith(b"\n"):
                items.append(json.loads(line))
            done = [item for item in items if item["status"] != "skipped"]
            # The first photo also loads the models, so the second sets the pace.
            if patience is not None and len(done) == 2:
                threading.Timer(patience * done[-1]["seconds"], process.kill).start()
            elif patience is not None and len(done) == 3:  # One from memory can be far quicker.
                process.kill()
    return items, process.returncode


def outputs(folder: Path) -> dict[Path, tuple[int, int, bytes]]:
    """Enough of each output to tell whether it has been written again."""
    paths = (path for path in folder.rglob("*") if path.suffix in SUFFIXES)
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns, path.read_bytes()) for path in paths}


def faults(items: list[dict[str, Any]], before: dict[Path, Any], after: dict[Path, Any]) -> Iterator[str]:
    for item in items:
        if item["status"] == "failed":
            yield item["error"]
        elif Path(item["output"]) not in after:
            yield f"{item['output']} was reported, but is missing"
        elif (item["status"] == "skipped") != (Path(item["output"]) in before):
            yield f"{item['input']} was wrongly {item['status']}"
    yield from (f"{path} was finished, then changed" for path in before if after.get(path) != before[path])
    for path in after.keys() - before.keys():
        try:
            with Image.open(path) as image:
                image.load()
        except (OSError, SyntaxError, ValueError) as error:
            yield f"{path} is torn: {error}"


def count_episodes(store: Path) -> int:
    """It reads every record, so a damaged store raises."""
    from sear.memory import Memory

    with Memory(store) as memory:
        memory.export()
        return memory.counts()["episode"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", default="1")
    parser.add_argument(
        "--sear", type=shlex.split, default=[sys.executable, "-m", "sear"], help="the command"
    )
    options = parser.parse_args()
    rng, count = random.Random(options.seed), PHOTOS_A_KILL * options.kills + 4
    found: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        photos, output, store = (Path(scratch, name) for name in ("in", "out", "memory"))
        make_photos(photos, count, options.seed)
        originals = outputs(photos)
        command = [*options.sear, "restore", str(photos), "-o", str(output), "--memory", str(store), "--json"]
        command += ["--workers", options.workers]
        env = os.environ | {"SEAR_HOME": str(Path(scratch, "home"))}
        finished: dict[Path, Any] = {}
        records = 0
        for number in range(1, options.kills + 2):
            last = number > options.kills
            items, status = run(command, env, None if last else rng.uniform(0, 1.2))
            before, finished = finished, outputs(output)
            known, records = records, count_episodes(store)
            found += faults(items, before, finished)
            if records < known:
                found.append(f"the store went from {known} episodes to {records}")
            if last and (status or len(items) != count or len(finished) != count):
                found.append(f"the last run ended with status {status} and {len(finished)} outputs")
            if not last and not len(before) < len(finished) < count:
                found.append(f"kill {number} did not land in mid-batch (status {status})")
            label = "resumed to the end" if last else f"kill {number}"
            print(f"{label}: {len(finished)} of {count} outputs, {records} episodes in memory", flush=True)
        found += (f"{path} was left behind" for path in output.rglob("*.tmp"))
        if outputs(photos) != originals:
            found.append("an input was changed")
    print(*found, f"{options.kills} kills, {len(found)} faults", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
