"""Weights files, each with the record of how it was made."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from training import provenance
from training.run import Run

# What `train` records, and a later export of the calibrated network keeps.
_OF_TRAINING = ("steps", "kept_step", "validation", "validation_at_start")


def export(name: str, network: nn.Module | Mapping[str, Tensor], run: Run, **facts: object) -> None:
    """Write NAME.safetensors: a network in half precision, or tensors as they are. `facts` are recorded."""
    if isinstance(network, nn.Module):
        network = {key: value.half() for key, value in network.state_dict().items()}
    path, folders = run.out / f"{name}.safetensors", provenance.data(run)
    earlier = metadata(path) if path.exists() and "steps" not in facts else {}
    options = {key: getattr(run, key) for key in ("seed", "scenes", "batches", "minutes", "tune", "reuse")}
    record = {
        "recipe": f"training.{name}",
        "options": json.dumps({**options, "device": run.device.type}),
        "commit": provenance.commit(),
        "data": json.dumps(folders),
        "inputs": json.dumps(provenance.inputs(folders)),
        **{key: earlier[key] for key in _OF_TRAINING if key in earlier},
        **{key: str(value) for key, value in facts.items()},
    }
    save(network, path, record)


def save(tensors: Mapping[str, Tensor], path: Path, record: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({key: value.contiguous().cpu() for key, value in tensors.items()}, partial, record)
    partial.replace(path)


def metadata(path: Path) -> dict[str, str]:
    with safe_open(path, "pt") as file:
        return file.metadata() or {}
