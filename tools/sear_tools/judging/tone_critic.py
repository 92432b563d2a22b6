"""The expected gain of a change in a frame's tones and colours.

The diagnoser says how likely each degradation is, and the light and colour networks say how the frame would
look without it. That gives a few guesses at the truth, one of which is the frame as it is. The gain is the
mean over those guesses, so it needs no training, and cannot disagree with the diagnosis.
"""

import math
from itertools import compress, product

import torch
from torch import Tensor

from sear import Proxy
from sear.imaging import resize
from sear_tools.judging import critics
from sear_tools.judging.tones import tones_of
from sear_tools.light import network
from sear_tools.networks.store import once_each
from sear_tools.prints import colour
from sear_tools.prints.recolouring import unfaded

_SIDE = 32
_ORDER = ("fading", "colour_cast", "dark", "overexposure", "haze")  # in which they are undone
_AT_ONCE = 2
# Mean squares: by which `unfade` misses, and by which equally good versions of a photo differ
_OF_FADING, _OF_TASTE = 2e-3, 1e-3


def judged(source: Proxy, after: Tensor) -> tuple[float, float]:
    """The gain in decibels, and the share of the change that was right."""
    chances = {task: finding.probability for task, finding in tones_of(source).items()}
    likeliest = sorted(sorted(chances, key=chances.__getitem__)[-_AT_ONCE:], key=_ORDER.index)
    old, new = resize(source.overview, _SIDE, _SIDE), resize(after, _SIDE, _SIDE)
    gain = share = 0.0
    for present in product((False, True), repeat=_AT_ONCE):
        odds = math.prod(chances[t] if p else 1 - chances[t] for t, p in zip(likeliest, present, strict=True))
        truth, error = _guess(source.overview, tuple(compress(likeliest, present)))
        split = critics.true_split(old, new, resize(truth, _SIDE, _SIDE), _SIDE)
        gain += odds * float(split.gain(error))
        share += odds * float(split.overall_share())
    return gain, share


@once_each
def _guesses(overview: Tensor) -> dict[tuple[str, ...], tuple[Tensor, float]]:
    return {}


def _guess(overview: Tensor, tasks: tuple[str, ...]) -> tuple[Tensor, float]:
    """The frame without those degradations, and the mean square by which that is expected to miss."""
    if not tasks:
        return overview, _OF_TASTE
    if tasks not in (known := _guesses(overview)):
        frame, earlier = _guess(overview, tasks[:-1])
        cured, error = _cured(tasks[-1], frame)
        known[tasks] = cured.clamp(0, 1), max(earlier, error)
    return known[tasks]


def _cured(task: str, frame: Tensor) -> tuple[Tensor, float]:
    if task == "fading":
        return unfaded(frame, colour.read(frame)), _OF_FADING
    reading, whole = network.read(frame), torch.tensor([[0.0, 0, 1, 1]], device=frame.device)
    error = float(reading.log_errors[0, network.TASKS.index(task)].exp())
    return network.corrected(task, frame, reading, whole), error
