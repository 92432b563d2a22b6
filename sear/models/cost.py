"""A network's cost from the work that it does, so that the figure is the same on every machine."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

# What the built-in denoiser's time for one pixel buys. Fitted to the catalogue's timings on a CPU.
OPERATIONS = 250_000
_VALUES = 350
_SIDE, _FACE = 64, 512


def estimate_cost(network: nn.Module, run: Callable[[Tensor], object], channels: int) -> float:
    return max(0.5, round(_work(network, run, channels, _SIDE) / _SIDE**2, 1))


def estimate_cost_of_a_face(network: nn.Module, run: Callable[[Tensor], object], channels: int) -> float:
    """A face model's work is the same for a face of any size. This is for one in each megapixel."""
    return max(0.5, round(_work(network, run, channels, _FACE) / 1e6, 1))


def _work(network: nn.Module, run: Callable[[Tensor], object], channels: int, side: int) -> float:
    """Counts arithmetic, and the values that layers write: those are what slows a transformer."""
    written: list[int] = []

    def count(layer: nn.Module, inputs: object, output: object) -> None:
        written.append(output.numel() if isinstance(output, Tensor) else 0)

    hooks = [layer.register_forward_hook(count) for layer in network.modules() if not any(layer.children())]
    try:
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            run(torch.full((1, channels, side, side), 0.5))
    finally:
        for hook in hooks:
            hook.remove()
    return (counter.get_total_flops() / OPERATIONS + sum(written) / _VALUES) * 3 / channels
