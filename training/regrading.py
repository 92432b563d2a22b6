"""What the tools for tone and colour make of simulated frames, with the true gain of each result."""

from collections.abc import Sequence
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor

from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.plugins.tool import Tool
from sear_tools.judging import critics
from sear_tools.judging.symptoms import TONES
from training import frames
from training.candidates import draw_step
from training.photos import Photos

_RIVALS, _SIDE = 4, 32
_FLOOR = 4e-4  # An error below this is not seen, which also bounds the gain.
_KINDS = {"dark": 0.28, "overexposure": 0.1, "haze": 0.16, "colour_cast": 0.14, "fading": 0.12, "fine": 0.2}


def regraded(photos: Photos, tools: Sequence[Tool], rng: Generator) -> tuple[Proxy, list[Proxy], Tensor]:
    """A frame, its rival results, and their gains in decibels."""
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    frame = frames.frame(partial(frames.reduced, photos.images, 400), kind, rng)
    source, results = Proxy.of(to_tensor(frame.seen)), []
    for _ in range(_RIVALS):
        step = draw_step(tools, kind if kind in TONES and rng.random() < 0.9 else rng.choice(TONES), rng)
        results.append(runner.run_on_proxy(step, runner.fit(step.tool, source), source))
    start, end, aim = (
        resize(image, _SIDE, _SIDE).expand(_RIVALS, -1, -1, -1)
        for image in (source.overview, torch.cat([one.overview for one in results]), to_tensor(frame.aim))
    )
    return source, results, critics.true_split(start, end, aim, _SIDE).gain(_FLOOR)
