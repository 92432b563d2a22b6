"""The network that weighs all of a photo's symptoms together. It alone has met real, rated photos."""

import torch
from torch import Tensor, nn

from sear_tools.judging import backbone, detail, tone_diagnoser
from sear_tools.judging.symptoms import FACTS, TASKS, Symptoms

MEMBERS = 4
# The size of each long row of the symptoms, what it is reduced to, and how much of it training drops.
_LONG = (
    (detail.SUMMARY, 32, 0.2),
    (tone_diagnoser.STATISTICS, 48, 0.15),
    (backbone.LOCAL_FEATURES, 24, 0.6),
    (backbone.FEATURES, 24, 0.6),
)
_SHORT = 2 * len(TASKS) + FACTS


class _Member(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.heads = nn.ModuleList(nn.Sequential(nn.Dropout(p), nn.Linear(n, k)) for n, k, p in _LONG)
        self.body = nn.Sequential(
            nn.Linear(_SHORT + sum(k for _, k, _ in _LONG), 128),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(128, 96),
            nn.GELU(),
        )
        self.head = nn.Linear(96, 2 * len(TASKS))
        self.head.weight.data *= 0.1

    def forward(self, row: Tensor) -> Tensor:
        short, *long = row.split([_SHORT, *(n for n, _, _ in _LONG)], 1)
        reduced = [
            head(part) * (32 / part.shape[1]) ** 0.25 for head, part in zip(self.heads, long, strict=True)
        ]
        return self.head(self.body(torch.cat([short, *reduced], 1)))


class Fusion(nn.Module):
    """Each member has been kept from another part of the photos, on which it was then calibrated."""

    def __init__(self) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Member() for _ in range(MEMBERS))
        self.moments: Tensor  # the mean and the deviation of each input
        self.calibration: (
            Tensor  # for each task: a gain and an offset of its logit, and what expecting it adds
        )
        self.register_buffer("moments", torch.ones(2, _SHORT + sum(n for n, _, _ in _LONG)))
        self.register_buffer("calibration", torch.zeros(3, len(TASKS)))

    def forward(self, symptoms: Symptoms) -> tuple[Tensor, Tensor]:
        """Each member's logits and levels: MEMBERS x N x TASKS. They correct those of the specialists."""
        row = ((row_of(symptoms) - self.moments[0]) / self.moments[1]).clamp(-5, 5)
        logits, levels = torch.stack([member(row) for member in self.members]).chunk(2, 2)
        return _tamed(symptoms.logits) + 2 * logits, symptoms.levels + levels


def row_of(symptoms: Symptoms) -> Tensor:
    return torch.cat([_tamed(symptoms.logits), *symptoms[1:]], 1)


def _tamed(logits: Tensor) -> Tensor:
    """A specialist is far too sure of itself on a photo unlike any that it has seen."""
    return 5 * (logits / 6).tanh()


def fusion() -> Fusion:
    return Fusion()
