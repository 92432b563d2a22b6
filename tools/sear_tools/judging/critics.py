"""How a change is judged without the truth.

With input x, candidate c and truth g, let d = c - x. Write g - x = b d + r, with r at right angles to
d. Then the squared error is |r|^2 + b^2 |d|^2 before the change, and |r|^2 + (1 - b)^2 |d|^2 after it.
|d| is known, so a network predicts only b, the share of the change that was right, and |r|^2. No
change is worth exactly nothing, and a large one needs evidence.
"""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

CELL = 8


class Split(NamedTuple):
    """Each is N x places."""

    change: Tensor  # |d|^2
    share: Tensor  # b
    rest: Tensor  # |r|^2

    def gain(self, floor: float) -> Tensor:
        """In decibels."""
        before = (self.rest + self.share.square() * self.change).mean(1)
        after = (self.rest + (1 - self.share).square() * self.change).mean(1)
        return 10 * ((before + floor) / (after + floor)).log10()

    def overall_share(self) -> Tensor:
        return (self.share * self.change).sum(1) / (self.change.sum(1) + 1e-12)


def cell_means(values: Tensor, side: int = CELL) -> Tensor:
    return F.avg_pool2d(values, side).mean(1).flatten(1)


def true_split(before: Tensor, after: Tensor, truth: Tensor, side: int = CELL) -> Split:
    step, wanted = after - before, truth - before
    change, agreement = cell_means(step.square(), side), cell_means(step * wanted, side)
    share = agreement / (change + 1e-10)
    return Split(change, share, (cell_means(wanted.square(), side) - share * agreement).clamp(min=0))
