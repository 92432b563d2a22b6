"""The network that judges a change of the whole frame's tones and colours."""

import torch
from torch import Tensor, nn

from sear.imaging import resize
from sear_tools.judging.critics import Split, true_split
from sear_tools.judging.tone_diagnoser import verdict_on
from sear_tools.light import tone
from sear_tools.prints import colour
from sear_tools.prints.recolouring import cured

FLOOR = 4e-4  # An error below this is not seen, which also bounds the gain.
_SIDE = 16
_SUMMARIES, _OWN = 2 * tone.SUMMARY, 5 + 2 * 19 + 4 * 5


def features_of(before: Tensor, after: Tensor) -> Tensor:
    """A row for two overviews: how each looks to the networks, and how the step meets their own estimates."""
    old, new = resize(before, _SIDE, _SIDE), resize(after, _SIDE, _SIDE)
    step = new - old
    size = step.square().mean((1, 2, 3)).add(1e-8).sqrt()[:, None]
    tint = (step - step.mean(1, keepdim=True)).square().mean((1, 2, 3)).sqrt()[:, None]
    columns = [size.log() + 2.5, step.mean((2, 3)) / size, 3 * tint / size, _look(before), _look(after)]
    light, dyes = tone.read(before), colour.read(before)
    estimates = [tone.dehaze(old, light.air, light.density), tone.brighten(old, light.curve)]
    estimates += [cured(task, old, before) for task in colour.STATES[1:3]]
    chances = torch.cat([light.logits, colour.log_odds(dyes.states)], 1).sigmoid()
    for estimate, chance in zip(estimates, chances.split(1, 1), strict=True):
        _, share, rest = true_split(old, new, estimate.clamp(0, 1), _SIDE)
        share = share.clamp(-2, 4)
        columns += [
            share,
            share * chance,
            chance,
            (rest + FLOOR).log() / 2 + 3,
            (rest.sqrt() / size).clamp(max=3),
        ]
    return torch.cat([*columns, light.summary, tone.read(after).summary], 1)


def _look(overview: Tensor) -> Tensor:
    dyes, brightest = colour.read(overview), tone.hsv_value(overview)
    logits = [tone.read(overview).logits, *verdict_on(overview), dyes.states, dyes.toned[:, None]]
    spread = tone.quantiles(brightest)[:, (1, 4, 7, 10, 13)]
    clipped = (brightest > 0.99).float().mean((2, 3)).sqrt()
    return torch.cat([torch.cat(logits, 1) / 4, 4 * spread - 2, 4 * clipped], 1)


class ToneCritic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.summaries = nn.Sequential(nn.Dropout(0.3), nn.Linear(_SUMMARIES, 12))
        self.body = nn.Sequential(nn.Linear(_OWN + 12, 96), nn.GELU(), nn.Linear(96, 96), nn.GELU())
        self.head = nn.Linear(96, 2)

    def forward(self, features: Tensor) -> Split:
        own, summaries = features.split([_OWN, _SUMMARIES], 1)
        share, log_rest = self.head(self.body(torch.cat([own, self.summaries(summaries)], 1))).split(1, 1)
        return Split((2 * (features[:, :1] - 2.5)).exp(), share + 0.5, (log_rest - 6.5).clamp(max=0).exp())


def tone_critic() -> ToneCritic:
    return ToneCritic()
