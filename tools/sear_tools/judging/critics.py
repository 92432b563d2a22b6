"""How a change is judged without the truth, and the network that does so for tone.

With input x, candidate c and truth g, let d = c - x. Write g - x = b d + r, with r at right angles to
d. Then the squared error is |r|^2 + b^2 |d|^2 before the change, and |r|^2 + (1 - b)^2 |d|^2 after it.
|d| is known, so a network predicts only b, the share of the change that was right, and |r|^2. No
change is worth exactly nothing, and a large one needs evidence.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import resize
from sear_tools.light import tone

CELL = 8
# An error below this is not seen, which also bounds the gain.
TONE_FLOOR = 4e-4
TONE_FEATURES = 2 * tone.SUMMARY + 21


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


def tone_features(first: tone.Reading, second: tone.Reading, before: Tensor, after: Tensor) -> Tensor:
    """The tone network's view of one overview and N changed ones, beside its own corrections."""
    before, after = resize(before, 16, 16), resize(after, 16, 16)
    step = after - before
    size = step.square().mean((1, 2, 3)).add(1e-8).sqrt()[:, None]
    tint = (step - step.mean(1, keepdim=True)).square().mean((1, 2, 3)).sqrt()[:, None]
    columns = [
        size.log() + 2.5,
        step.mean((2, 3)) / size,
        3 * tint / size,
        first.logits / 4,
        second.logits / 4,
    ]
    columns += [4 * image.mean((1, 2, 3))[:, None] - 2 for image in (before, after)]
    corrections = (tone.dehaze(before, first.air, first.density), tone.brighten(before, first.curve))
    for corrected, odds in zip(corrections, first.logits.sigmoid().split(1, 1), strict=True):
        _, share, rest = true_split(before, after, corrected.clamp(0, 1), 16)
        share = share.clamp(-2, 4)
        columns += [
            share,
            share * odds,
            odds,
            (rest + TONE_FLOOR).log() / 2 + 3,
            (rest.sqrt() / size).clamp(max=3),
        ]
    return torch.cat(
        [column.expand(len(after), -1) for column in (*columns, first.summary, second.summary)], 1
    )


class ToneCritic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.summaries = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * tone.SUMMARY, 12))
        self.body = nn.Sequential(
            nn.Linear(TONE_FEATURES - 2 * tone.SUMMARY + 12, 96), nn.GELU(), nn.Linear(96, 96), nn.GELU()
        )
        self.head = nn.Linear(96, 2)

    def forward(self, features: Tensor) -> Split:
        own, summaries = features.split([TONE_FEATURES - 2 * tone.SUMMARY, 2 * tone.SUMMARY], 1)
        share, log_rest = self.head(self.body(torch.cat([own, self.summaries(summaries)], 1))).split(1, 1)
        return Split((2 * (features[:, :1] - 2.5)).exp(), share + 0.5, (log_rest - 6.5).clamp(max=0).exp())


def tone_critic() -> ToneCritic:
    return ToneCritic()
