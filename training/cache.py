"""Examples that are slow to make, kept on disk for as long as their inputs stay the same."""

import json
import zlib
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from numpy.random import Generator, default_rng
from safetensors.torch import load_file
from torch import Tensor

from training import provenance
from training.run import Run
from training.weights import metadata, save

_SHARD = 250
Item = TypeVar("Item")


def cached(
    name: str, count: int, make: Callable[[Generator], dict[str, Tensor]], run: Run
) -> dict[str, Tensor]:
    """The rows of `count` seeded calls of `make`, joined."""
    stream = zlib.crc32(name.encode())
    return cached_each(name, range(count), lambda index: make(default_rng([run.seed, stream, index])), run)


def cached_each(
    name: str, items: Sequence[Item], make: Callable[[Item], dict[str, Tensor]], run: Run
) -> dict[str, Tensor]:
    """The rows that `make` gives for each item, joined. They are saved in shards, so this resumes too."""
    count = len(items)
    shards, folders = [], provenance.data(run)
    provenance.inputs(folders)  # Reads the code now, before anybody can edit it.
    for first in range(0, count, _SHARD):
        last = min(first + _SHARD, count)
        path = run.out / name / f"{run.seed}-{first}-{last}.safetensors"
        usable = path.exists()
        if usable and not run.reuse:
            changed = provenance.changes(json.loads(metadata(path).get("inputs", "{}")), folders)
            if changed:
                usable = False
                print(f"{name}: {changed[0]} has changed, so examples {first} to {last} are made again")
        if not usable:
            rows = _joined([make(item) for item in items[first:last]])
            save(rows, path, {"inputs": json.dumps(provenance.inputs(folders))})
            print(f"{name} {last}/{count}", flush=True)
        shards.append(load_file(path))
    return _joined(shards)


def _joined(parts: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {key: torch.cat([part[key] for part in parts]).contiguous() for key in parts[0]}
