"""All that the diagnoser sees of a photo: its crops close up, its whole frame, and what specialists say."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from sear import Proxy
from sear_tools.blur import spectrum
from sear_tools.judging import backbone, detail
from sear_tools.judging.patches import judged_patches
from sear_tools.judging.remembering import remembered
from sear_tools.judging.tone_diagnoser import statistics, verdict_on
from sear_tools.light import tone
from sear_tools.networks.store import load
from sear_tools.prints import colour

TASKS = (*detail.TASKS, *tone.TASKS, *colour.STATES[1:3])
FACTS = 7
VIEWED = 500  # the side at which people rated the photos


class Symptoms(NamedTuple):
    """Each has a row for each photo."""

    logits: Tensor  # of TASKS, by the networks that were trained on simulated damage alone
    levels: Tensor  # likewise
    facts: Tensor  # their other verdicts, and the photo's size
    detail: Tensor
    tones: Tensor
    close: Tensor  # the backbone's features of the crops
    afar: Tensor  # and of the whole frame


def symptoms_of(proxy: Proxy, scale: int) -> Symptoms:
    crops, overview, device = proxy.crops, proxy.overview, proxy.crops.device
    small, reader = crops.new_tensor([float(scale > 1)]), load(detail.detail, device)
    summary = reader.summary(crops, spectrum.polar_spectrum(crops)[None], small)
    logits, levels = reader.head(summary).chunk(2, 1)
    tones, light, dyes = statistics(overview), tone.read(overview), colour.read(overview)
    present, unintended, tone_levels = verdict_on(overview)
    share = float((proxy.windows[0, 2:] - proxy.windows[0, :2]).prod())
    reduction = max(0.0, math.log(crops[0, 0].numel() / share / VIEWED**2) / 2)
    facts = [
        unintended,
        light.logits,
        dyes.toned[:, None],
        4 * small[None],
        crops.new_tensor([[4 * reduction]]),
    ]
    return Symptoms(
        torch.cat([logits / reader.temperature, present, colour.log_odds(dyes.states)], 1),
        torch.cat([levels + 2, tone_levels, torch.full_like(tone_levels, 2)], 1),
        torch.cat(facts, 1),
        summary,
        tones,
        close_up(proxy),
        backbone.described(overview),
    )


@remembered
def close_up(proxy: Proxy) -> Tensor:
    return backbone.described(judged_patches(proxy, proxy.crops, 8))[:, : backbone.LOCAL_FEATURES]
