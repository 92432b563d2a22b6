"""Muon for the hidden layers' weights, and AdamW for the rest."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from sear_tools.networks.store import fast_precision


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._network = network
        self._hidden = [
            p for key, p in network.named_parameters() if p.ndim > 1 and "weight" in key and "head" not in key
        ]
        # Muon takes matrices, so each of those weights gets a flat alias of the same memory.
        self._aliases = [nn.Parameter(_matrix(p.data)) for p in self._hidden]
        rest = [p for p in network.parameters() if all(p is not h for h in self._hidden)]
        self._both = (
            Muon([{"params": self._aliases}], weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([{"params": rest}], betas=(0.9, 0.99), weight_decay=0),
        )

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        for alias, parameter in zip(self._aliases, self._hidden, strict=True):
            alias.grad = None if parameter.grad is None else _matrix(parameter.grad)
        for optimiser in self._both:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._both]

    def load(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._both, states, strict=True):
            optimiser.load_state_dict(state)


class Muon(torch.optim.Muon):
    """PyTorch's step always computes in bfloat16, which many processors emulate slowly, a matrix at a time.

    This one uses the device's fast precision, on all the matrices of one shape at once.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,), by_shape = self.param_groups, defaultdict(list)
        rate, momentum = group["lr"], group["momentum"]
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
                mean = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - momentum)
                by_shape[weight.shape].append((weight, weight.grad.lerp(mean, momentum)))
        for shape, pairs in by_shape.items():
            updates = _orthogonalised(torch.stack([update for _, update in pairs]), group)
            for (weight, _), update in zip(pairs, updates, strict=True):
                weight.mul_(1 - rate * group["weight_decay"])
                weight.sub_(update, alpha=rate * 0.2 * math.sqrt(max(shape)))


def _orthogonalised(matrices: Tensor, group: dict[str, Any]) -> Tensor:
    """By Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT, group).mT
    a, b, c = group["ns_coefficients"]
    matrices = nn.functional.normalize(matrices, dim=(1, 2), eps=group["eps"])  # type: ignore[arg-type]
    with fast_precision(matrices.device):
        for _ in range(group["ns_steps"]):
            gram = matrices @ matrices.mT
            matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


def _matrix(weight: Tensor) -> Tensor:
    return (weight.permute(0, 2, 3, 1) if weight.ndim == 4 else weight).flatten(1)
