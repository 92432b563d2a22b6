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
from sear_tools.light import network
from sear_tools.light.statistics import statistics
from sear_tools.networks.store import load, once_each
from sear_tools.prints import colour

DETAILS, TONES = detail.TASKS, (*network.TASKS, "fading")
VIEWED = 500  # the side at which people rated the photos
_statistics = once_each(statistics)


class Symptoms(NamedTuple):
    """Each has a row for each photo."""

    logits: Tensor  # of the degradations, by the networks that were trained on simulated damage alone
    levels: Tensor  # likewise
    rest: Tensor  # a few facts, and then longer descriptions, as `fusion` lists them


def of_detail(proxy: Proxy, scale: int) -> Symptoms:
    crops, overview = proxy.crops, proxy.overview
    small, reader = crops.new_tensor([float(scale > 1)]), load(detail.detail, crops.device)
    summary = reader.summary(crops, spectrum.polar_spectrum(crops)[None], small)
    share = float((proxy.windows[0, 2:] - proxy.windows[0, :2]).prod())
    reduction = max(0.0, math.log(crops[0, 0].numel() / share / VIEWED**2) / 2)
    facts = [colour.read(overview).toned[:, None], 4 * small[None], crops.new_tensor([[4 * reduction]])]
    described = [summary, _statistics(overview), close_up(proxy), backbone.described(overview)]
    return Symptoms(*reader.verdict(summary), torch.cat([*facts, *described], 1))


def of_tone(overview: Tensor) -> Symptoms:
    light, dyes = network.read(overview), colour.read(overview)
    fading, cast = colour.log_odds(dyes.states).split(1, 1)
    facts = [cast, dyes.toned[:, None], light.log_errors]
    return Symptoms(
        torch.cat([light.logits, fading], 1),
        torch.cat([light.levels, torch.full_like(fading, 2)], 1),
        torch.cat([*facts, light.summary, _statistics(overview), backbone.described(overview)], 1),
    )


@remembered
def close_up(proxy: Proxy) -> Tensor:
    return backbone.described(judged_patches(proxy, proxy.crops, 8))[:, : backbone.LOCAL_FEATURES]
