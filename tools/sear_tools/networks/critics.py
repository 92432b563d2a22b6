"""The networks that judge a change without seeing the truth.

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
from sear_tools.networks import tone
from sear_tools.networks.detail import asinh, compand
from sear_tools.networks.unet import high_pass

CELL = 8
# Errors below these are not seen, which also bounds the gain.
DETAIL_FLOOR = 3e-5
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

    def joined(self, count: int) -> "Split":
        """With every `count` consecutive rows as one."""
        return Split(*(part.reshape(-1, count * part.shape[1]) for part in self))


def cell_means(values: Tensor, side: int = CELL) -> Tensor:
    return F.avg_pool2d(values, side).mean(1).flatten(1)


def true_split(before: Tensor, after: Tensor, truth: Tensor, side: int = CELL) -> Split:
    step, wanted = after - before, truth - before
    change, agreement = cell_means(step.square(), side), cell_means(step * wanted, side)
    share = agreement / (change + 1e-10)
    return Split(change, share, (cell_means(wanted.square(), side) - share * agreement).clamp(min=0))


class DetailCritic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Conv2d(12, 48, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(48, 64, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(64, 64, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(64, 96, 2, stride=2),
            nn.ReLU(inplace=True),
        )
        self.wider = nn.Conv2d(96, 96, 3, padding=1)
        self.context = nn.Sequential(nn.Linear(96 + 1, 128), nn.GELU(), nn.Linear(128, 96))
        self.cell = nn.Conv2d(96 + 1, 96, 1)
        self.head = nn.Conv2d(96, 2, 1)
        self.head.weight.data *= 0.1

    def forward(self, before: Tensor, after: Tensor, count: int) -> Split:
        """Every `count` consecutive patches belong to one photo, and share their context."""
        step = after - before
        change = F.avg_pool2d(step.square(), CELL).mean(1, keepdim=True)
        size = (
            (change.mean((1, 2, 3)).view(-1, count).mean(1) + 1e-7).sqrt().repeat_interleave(count)[:, None]
        )
        views = [
            3 * after - 1.5,
            compand(high_pass(before)),
            compand(high_pass(after)),
            asinh(step / size[..., None, None]),
        ]
        local = self.local(torch.cat(views, 1).contiguous(memory_format=torch.channels_last))
        local = local + self.wider(local).relu()
        overall = local.mean((2, 3)).unflatten(0, (-1, count)).mean(1).repeat_interleave(count, 0)
        context = self.context(torch.cat([overall, size.log() + 4], 1))[..., None, None]
        cells = F.gelu(self.cell(torch.cat([local, (change + 1e-7).log() / 3 + 2.5], 1)) + context)
        with torch.autocast(cells.device.type, enabled=False):
            share, log_rest = self.head(cells.float()).flatten(2).unbind(1)
        return Split(change.flatten(1), share + 0.5, (2 * log_rest - 7.5).clamp(max=0).exp()).joined(count)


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


def detail_critic() -> DetailCritic:
    return DetailCritic()


def tone_critic() -> ToneCritic:
    return ToneCritic()
