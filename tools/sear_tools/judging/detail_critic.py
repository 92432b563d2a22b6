"""The network that judges a local change, by its squared error and by its look."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear.imaging import luma
from sear_tools.judging.critics import CELL, Split
from sear_tools.judging.detail import asinh, compand
from sear_tools.networks.unet import high_pass

# Errors and distances below these are not seen, which also bounds the gains.
FLOOR, LOOK_FLOOR = 3e-5, 0.008
_FACTS = 16 + 1 + 6  # of the blur, the enlargement and the step


class Look(NamedTuple):
    """The perceptual distance to the truth, before and after the change. Each is N x places."""

    before: Tensor
    after: Tensor

    def gain(self) -> Tensor:
        """In decibels."""
        return 10 * ((self.before.mean(1) + LOOK_FLOOR) / (self.after.mean(1) + LOOK_FLOOR)).log10()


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
        self.context = nn.Sequential(nn.Linear(96 + 1 + _FACTS, 128), nn.GELU(), nn.Linear(128, 96))
        self.cell = nn.Conv2d(96 + 1, 96, 1)
        self.deeper = nn.Sequential(nn.Conv2d(96, 128, 1), nn.GELU(), nn.Conv2d(128, 96, 1))
        self.head = nn.Conv2d(96, 4, 1)
        self.head.weight.data *= 0.1

    def forward(self, before: Tensor, after: Tensor, facts: Tensor) -> tuple[Split, Look]:
        """The patches of N photos, in order. `facts` has a row for each photo: its blur and enlargement."""
        step, count = after - before, len(before) // len(facts)

        def by_photo(values: Tensor) -> Tensor:
            return values.mean((2, 3)).unflatten(0, (-1, count)).mean(1)

        def by_patch(values: Tensor) -> Tensor:
            return values.repeat_interleave(count, 0)[..., None, None]

        change = F.avg_pool2d(step.square(), CELL).mean(1, keepdim=True)
        size = (by_photo(change) + 1e-7).sqrt()
        views = [
            3 * after - 1.5,
            compand(high_pass(before)),
            compand(high_pass(after)),
            asinh(step / by_patch(size)),
        ]
        local = self.local(torch.cat(views, 1).contiguous(memory_format=torch.channels_last))
        local = local + self.wider(local).relu()
        known = [by_photo(local), size.log() + 4, facts, _step_facts(by_photo(_moments(before, after)))]
        context = by_patch(self.context(torch.cat(known, 1)))
        cells = F.gelu(self.cell(torch.cat([local, (change + 1e-7).log() / 3 + 2.5], 1)) + context)
        cells = cells + self.deeper(cells)
        with torch.autocast(cells.device.type, enabled=False):
            outputs = torch.cat([change, self.head(cells.float())], 1)
        change, share, rest, distance, ratio = outputs.transpose(0, 1).reshape(5, len(facts), -1)
        distance = (distance - 2.3).clamp(max=1).exp()
        # No change leaves the look as it was.
        ratio = (ratio.clamp(-4, 4) * change / (change + 2e-6)).exp()
        return Split(change, share + 0.5, (2 * rest - 7.5).clamp(max=0).exp()), Look(
            distance, distance * ratio
        )


def _moments(before: Tensor, after: Tensor) -> Tensor:
    """Products of the step and the gradients, at half the size."""
    old, new = (F.avg_pool2d(luma(pixels), 2) for pixels in (before, after))
    step = (new - old)[..., 1:-1, 1:-1]
    (x0, y0), (x1, y1) = (
        (p[..., 1:-1, 2:] - p[..., 1:-1, :-2], p[..., 2:, 1:-1] - p[..., :-2, 1:-1]) for p in (old, new)
    )
    x, y, had, has = x0 + x1, y0 + y1, x0 * x0 + y0 * y0, x1 * x1 + y1 * y1
    return torch.cat(
        [x * x, x * y, y * y, x * step, y * step, step * step, had, has, had.sqrt(), has.sqrt()], 1
    )


def _step_facts(moments: Tensor) -> Tensor:
    """How far the step moved the picture, how much of it that explains, and what it did to the edges."""
    xx, xy, yy, xs, ys, ss, had, has, had_size, has_size = moments.unbind(1)
    xx, yy = xx + 1e-6, yy + 1e-6
    across, down = (
        (a * b - xy * c) / (xx * yy - xy * xy).clamp(min=1e-13) for a, b, c in ((yy, xs, ys), (xx, ys, xs))
    )
    was, now = ((size + 1e-3) / (power + 1e-6).sqrt() for size, power in ((had_size, had), (has_size, has)))
    facts = [
        asinh(10 * across.hypot(down)),
        3 * ((across * xs + down * ys) / (ss + 1e-8)).clamp(0, 1),
        2 * ((has + 1e-6) / (had + 1e-6)).log(),
        8 * (now / was).log(),
        4 * now - 2.5,
        (had + 1e-6).log() / 2 + 3,
    ]
    return torch.stack(facts, 1).clamp(-5, 5)


def detail_critic() -> DetailCritic:
    return DetailCritic()
