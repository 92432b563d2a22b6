"""A network's cost from the work that it does, so that the figure is the same on every machine."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

# What the built-in denoiser's time for one pixel buys. Fitted to the catalogue's timings on a CPU.
OPERATIONS = 250_000
_VALUES = 350
_SIDE = 64


def estimate_cost(network: nn.Module, run: Callable[[Tensor], object], channels: int) -> float:
    """Counts arithmetic, and the values that layers write: those are what slows a transformer."""
    written: list[int] = []

    def count(layer: nn.Module, inputs: object, output: object) -> None:
        written.append(output.numel() if isinstance(output, Tensor) else 0)

    hooks = [layer.register_forward_hook(count) for layer in network.modules() if not any(layer.children())]
    try:
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            run(torch.full((1, channels, _SIDE, _SIDE), 0.5))
    finally:
        for hook in hooks:
            hook.remove()
    work = counter.get_total_flops() / OPERATIONS + sum(written) / _VALUES
    return max(0.5, round(work / _SIDE**2 * 3 / channels, 1))
