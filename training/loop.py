"""The seeded, resumable loop that every recipe shares."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from numpy.random import Generator, default_rng
from safetensors.torch import load_file
from torch import Tensor, nn

from sear_tools.networks.store import WEIGHTS, channels_last
from training import provenance
from training.cache import cached
from training.optimiser import Optimiser
from training.run import Run
from training.weights import export

__all__ = ["Loss", "Run", "cached", "export", "log_error", "train"]

Loss = Callable[[Generator], Tensor]


def train(
    name: str,
    network: nn.Module,
    loss_at: Loss,
    run: Run,
    rate: float = 1e-3,
    *,
    validation: Loss | None = None,
    validation_batches: int = 8,
    every: int = 250,
) -> None:
    """Minimise `loss_at`, leaving NAME.safetensors in `run.out`. The same call resumes a stopped run.

    `validation` is a loss on held-out examples. Before the first step and after `every` steps, it is averaged
    over the same `validation_batches` seeds. The file, and the network on return, hold the weights that had
    the lowest; without it they hold the last.
    """
    file = WEIGHTS / f"{name}.safetensors"
    if shipped := load_file(file) if run.tune and file.exists() else None:
        network.load_state_dict(shipped)
    channels_last(network.to(run.device)).train()
    optimiser, folders = Optimiser(network), provenance.data(run)
    checkpoint = run.out / f"{name}.checkpoint"

    def measured(step: int) -> dict[str, Any]:
        figure = _validate(network, validation, validation_batches) if validation else math.nan
        weights = {key: value.clone() for key, value in network.state_dict().items()}
        return {"step": step, "figure": figure, "weights": weights}

    def write() -> None:
        figures = {"validation": best["figure"], "validation_at_start": at_start} if validation else {}
        halves = {key: value.half() for key, value in best["weights"].items()}
        export(name, halves, run, steps=step, kept_step=best["step"], **figures)

    if state := _resumable(checkpoint, folders, run):
        network.load_state_dict(state["network"])
        optimiser.load(state["optimisers"])
        step, spent, best, at_start = (state[key] for key in ("step", "seconds", "best", "at_start"))
    else:
        step, spent, best = 0, 0.0, measured(0)
        at_start = best["figure"]
    provenance.inputs(folders)  # Reads the code now, before anybody can edit it.

    def progress() -> float:
        return (time.monotonic() - started) / 60 / run.minutes if run.minutes else step / run.steps

    # A GPU's figures are read only at a checkpoint: each reading waits for all its queued work.
    losses, started, warm_up = [], time.monotonic() - spent, min(100, run.steps / 10)
    done = progress()
    while done < 1:
        torch.manual_seed(run.seed * run.steps + step)  # for dropout
        loss = loss_at(default_rng([run.seed, step]))
        network.zero_grad()
        loss.backward()
        optimiser.step(rate * min((step + 1) / warm_up, 1, (1 - done) / 0.7))
        losses.append(loss.detach())
        step += 1
        if (done := progress()) < 1 and step % every:
            continue
        mean, spent = float(torch.stack(losses).float().mean()), time.monotonic() - started
        if not (math.isfinite(mean) and all(p.isfinite().all() for p in network.parameters())):
            raise SystemExit(f"{name}: the loss or the weights were no longer finite by step {step}")
        latest = measured(step)
        if not validation or latest["figure"] < best["figure"] or math.isnan(best["figure"]):
            best = latest
        state = {"network": network.state_dict(), "optimisers": optimiser.state(), "best": best}
        state["size"] = [run.scenes, run.batches]
        state |= {"step": step, "seconds": spent, "at_start": at_start, "begun": [run.seed, run.tune]}
        write()
        torch.save({**state, "inputs": provenance.inputs(folders)}, checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)
        held_out = f" validation {latest['figure']:.4f} (best {best['figure']:.4f})" * bool(validation)
        print(f"{name} step {step} ({done:.0%}) loss {mean:.4f}{held_out} {spent:.0f} s", flush=True)
        losses.clear()
    if shipped and validation:  # The mean of the start and the end often beats both (Wortsman et al., 2022).
        network.load_state_dict({k: (v + shipped[k].to(v)) / 2 for k, v in network.state_dict().items()})
        best = min(best, measured(step), key=lambda each: each["figure"])
    if not best["step"]:
        print(f"{name}: no checkpoint beat the starting weights in validation, so the file holds those")
    network.load_state_dict(best["weights"])
    network.eval()
    write()


@torch.no_grad()
def _validate(network: nn.Module, validation: Loss, batches: int) -> float:
    network.eval()
    figures = []
    for index in range(batches):
        torch.manual_seed(index)
        figures.append(validation(default_rng([index, 0, 1])).float())  # No step of training has this seed.
    network.train()
    return float(torch.stack(figures).mean())


def _resumable(checkpoint: Path, folders: dict[str, str], run: Run) -> dict[str, Any] | None:
    if not checkpoint.exists():
        return None
    state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    changed = [] if run.reuse else provenance.changes(state.get("inputs", {}), folders)
    changed = [key for key in changed if key != f"weights:{checkpoint.stem}"]
    if not run.reuse and state.get("size") != [run.scenes, run.batches]:
        changed.append("--scenes or --batches")
    if state.get("begun") != [run.seed, run.tune]:
        changed.append("--seed or --tune")
    if not changed:
        return state
    aside = checkpoint.replace(checkpoint.with_suffix(".outdated"))
    print(f"{checkpoint.stem}: {changed[0]} has changed, so training starts again; the old state is {aside}")
    return None


def log_error(output: Tensor, target: Tensor, floor: float) -> Tensor:
    """Mean log squared error, which is PSNR up to a constant: mild and heavy damage count alike."""
    return ((output - target).square().mean((1, 2, 3)) + floor).log().mean()
