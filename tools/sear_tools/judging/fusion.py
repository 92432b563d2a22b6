"""The networks that weigh a photo's symptoms together. They alone have met real, rated photos."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sear import Finding
from sear_tools.judging import backbone, detail
from sear_tools.judging.symptoms import DETAILS, TONES, Symptoms
from sear_tools.light import network
from sear_tools.light.statistics import STATISTICS

MEMBERS = 4


class Description(NamedTuple):
    """A long row of the symptoms: its size, what it is reduced to, and how much of it training drops."""

    size: int
    reduced: int
    dropout: float


class Weighed(NamedTuple):
    """Each has a number for each degradation. when_expected: what the user's word adds to the logit."""

    logits: Tensor
    when_expected: Tensor
    levels: Tensor

    def findings(self, tasks: Sequence[str], expected: Collection[str]) -> dict[str, Finding]:
        told = self.logits.new_tensor([task in expected for task in tasks])
        chances = (self.logits + self.when_expected * told).sigmoid()
        return dict(zip(tasks, map(Finding, chances.tolist(), self.levels.tolist()), strict=True))


class _Member(nn.Module):
    def __init__(self, tasks: int, short: int, long: Sequence[Description]) -> None:
        super().__init__()
        self.sizes = [short, *(each.size for each in long)]
        self.heads = nn.ModuleList(nn.Sequential(nn.Dropout(p), nn.Linear(n, k)) for n, k, p in long)
        self.body = nn.Sequential(
            nn.Linear(short + sum(each.reduced for each in long), 128),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(128, 96),
            nn.GELU(),
        )
        self.head = nn.Linear(96, 2 * tasks)
        self.head.weight.data *= 0.1

    def forward(self, row: Tensor) -> Tensor:
        short, *long = row.split(self.sizes, 1)
        reduced = [
            head(part) * (32 / part.shape[1]) ** 0.25 for head, part in zip(self.heads, long, strict=True)
        ]
        return self.head(self.body(torch.cat([short, *reduced], 1)))


class Fusion(nn.Module):
    """Each member has been kept from another part of the photos, on which it was then calibrated."""

    def __init__(self, tasks: int, facts: int, *long: Description) -> None:
        super().__init__()
        short = 2 * tasks + facts
        self.members = nn.ModuleList(_Member(tasks, short, long) for _ in range(MEMBERS))
        self.moments: Tensor  # the mean and the deviation of each input
        self.calibration: Tensor  # a gain and an offset of each logit, and what expecting it adds
        self.register_buffer("moments", torch.ones(2, short + sum(each.size for each in long)))
        self.register_buffer("calibration", torch.tensor([[1.0], [0.0], [0.0]]).repeat(1, tasks))

    def forward(self, symptoms: Symptoms) -> tuple[Tensor, Tensor]:
        """Each member's logits and levels: MEMBERS x N x tasks. They correct those of the specialists."""
        row = ((row_of(symptoms) - self.moments[0]) / self.moments[1]).clamp(-5, 5)
        logits, levels = torch.stack([member(row) for member in self.members]).chunk(2, 2)
        return _tamed(symptoms.logits) + 2 * logits, symptoms.levels + levels

    def weighed(self, symptoms: Symptoms) -> Weighed:
        """Of one photo, by all the members."""
        (logits, levels), (gain, offset, when_expected) = self(symptoms), self.calibration
        return Weighed(gain * logits.mean(0)[0] + offset, when_expected, levels.mean(0)[0].clamp(0.5, 4))


def row_of(symptoms: Symptoms) -> Tensor:
    return torch.cat([_tamed(symptoms.logits), *symptoms[1:]], 1)


def _tamed(logits: Tensor) -> Tensor:
    """A specialist is far too sure of itself on a photo unlike any that it has seen."""
    return 5 * (logits / 6).tanh()


def fusion() -> Fusion:
    return Fusion(
        len(DETAILS),
        3,
        Description(detail.SUMMARY, 32, 0.2),
        Description(STATISTICS, 48, 0.15),
        Description(backbone.LOCAL_FEATURES, 24, 0.6),
        Description(backbone.FEATURES, 24, 0.6),
    )


def tone_fusion() -> Fusion:
    return Fusion(
        len(TONES),
        2 + len(network.TASKS),
        Description(network.SUMMARY, 32, 0.2),
        Description(STATISTICS, 48, 0.15),
        Description(backbone.FEATURES, 24, 0.6),
    )
