"""The command line and the seeded, resumable loop that every recipe shares."""

import argparse
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator, default_rng
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from sear.execution.machine import reuse_freed_memory
from sear_tools.networks.store import WEIGHTS, channels_last

_SHARD = 250


@dataclass(frozen=True)
class Run:
    photos: Path
    out: Path
    steps: int
    scenes: int
    seed: int
    device: torch.device
    camera: Path | None = None
    tune: bool = False
    dust: Path | None = None
    minutes: float | None = None
    batches: int = 1
    workers: int = 0

    @classmethod
    def from_command_line(cls, description: str | None, steps: int, scenes: int = 0) -> "Run":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("photos", type=Path, help="a folder of clean photos")
        parser.add_argument("--camera", type=Path, help="a folder of pieces of camera files, at native size")
        parser.add_argument("--dust", type=Path, help="a folder of masks of real dust, white on black")
        parser.add_argument("--tune", action="store_true", help="start from the shipped weights")
        parser.add_argument("--out", type=Path, default=Path("runs"), help="for weights and checkpoints")
        parser.add_argument("--steps", type=int, default=steps)
        parser.add_argument(
            "--scenes", type=int, default=scenes, help="for recipes that prepare their examples first"
        )
        parser.add_argument("--minutes", type=float, help="train for this long, however many steps that is")
        parser.add_argument("--batches", type=int, default=1, help="how many of the usual make one step")
        parser.add_argument("--workers", type=int, default=0, help="processes that make examples for a GPU")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
        parser.add_argument("--threads", type=int, default=torch.get_num_threads())
        given = parser.parse_args()
        torch.set_num_threads(given.threads)
        cv2.setNumThreads(given.threads)
        reuse_freed_memory()
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(given.seed)
        given.device = torch.device(given.device)
        return cls(**{field.name: getattr(given, field.name) for field in fields(cls)})

    def batch(self, images: Iterable[np.ndarray]) -> Tensor:
        """H x W x 3 arrays as one N x 3 x H x W tensor on the device."""
        return torch.from_numpy(np.stack(list(images))).permute(0, 3, 1, 2).to(self.device)


def train(
    name: str, network: nn.Module, loss_at: Callable[[Generator], Tensor], run: Run, rate: float = 1e-3
) -> None:
    """Minimise `loss_at`, leaving NAME.safetensors in `run.out`. The same call resumes a stopped run."""
    if run.tune and (WEIGHTS / f"{name}.safetensors").exists():
        network.load_state_dict(load_file(WEIGHTS / f"{name}.safetensors"))
    channels_last(network.to(run.device)).train()
    # Muon takes matrices, so each hidden layer's weight gets a flat alias of the same memory.
    hidden = [
        p for key, p in network.named_parameters() if p.ndim > 1 and "weight" in key and "head" not in key
    ]
    aliases = [nn.Parameter(_matrix(p.data)) for p in hidden]
    optimisers = (
        torch.optim.Muon(aliases, rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(
            [p for p in network.parameters() if all(p is not h for h in hidden)],
            rate,
            (0.9, 0.99),
            weight_decay=0,
        ),
    )
    run.out.mkdir(parents=True, exist_ok=True)
    checkpoint, step, spent = run.out / f"{name}.checkpoint", 0, 0.0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=run.device, weights_only=True)
        network.load_state_dict(state["network"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        step, spent = state["step"], state["seconds"]

    def progress() -> float:
        return (time.monotonic() - started) / 60 / run.minutes if run.minutes else step / run.steps

    losses, started = [], time.monotonic() - spent
    done = progress()
    while done < 1:
        network.zero_grad()
        torch.manual_seed(run.seed * run.steps + step)  # for dropout
        loss = loss_at(default_rng([run.seed, step]))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        for alias, parameter in zip(aliases, hidden, strict=True):
            alias.grad = None if parameter.grad is None else _matrix(parameter.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1, (1 - done) / 0.7)
            optimiser.step()
        losses.append(loss.item())
        step += 1
        if (done := progress()) >= 1 or step % 250 == 0:
            spent = time.monotonic() - started
            state = {"network": network.state_dict(), "optimisers": [o.state_dict() for o in optimisers]}
            torch.save({**state, "step": step, "seconds": spent}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            export(name, network, run)
            print(f"{name} step {step} ({done:.0%}) loss {np.mean(losses):.4f} {spent:.0f} s", flush=True)
            losses.clear()
    network.eval()


def export(name: str, network: nn.Module, run: Run) -> None:
    partial = run.out / f"{name}.partial"
    save_file({key: value.half().contiguous().cpu() for key, value in network.state_dict().items()}, partial)
    partial.replace(run.out / f"{name}.safetensors")


def cached(
    name: str, count: int, make: Callable[[Generator], dict[str, Tensor]], run: Run
) -> dict[str, Tensor]:
    """The rows of `count` calls of `make`, joined. They are saved in shards, so this resumes too."""
    folder, shards = run.out / name, []
    folder.mkdir(parents=True, exist_ok=True)
    for first in range(0, count, _SHARD):
        last = min(first + _SHARD, count)
        path = folder / f"{run.seed}-{first}-{last}.safetensors"
        if not path.exists():
            seeds = ([run.seed, zlib.crc32(name.encode()), index] for index in range(first, last))
            save_file(_joined([make(default_rng(seed)) for seed in seeds]), path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
            print(f"{name} {last}/{count}", flush=True)
        shards.append(load_file(path))
    return _joined(shards)


def _joined(parts: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    return {key: torch.cat([part[key] for part in parts]).contiguous() for key in parts[0]}


def _matrix(weight: Tensor) -> Tensor:
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).flatten(1)


def log_error(output: Tensor, target: Tensor, floor: float) -> Tensor:
    """Mean log squared error, which is PSNR up to a constant: mild and heavy damage count alike."""
    return ((output - target).square().mean((1, 2, 3)) + floor).log().mean()
