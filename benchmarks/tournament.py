"""Whether the tournament's judge catches a gamed reward, and what CLIP-IQA adds.

Three tools that flatter a metric and spoil a photo join the built-in ones. CLEAN is a folder of clean photos.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from benchmarks.harness import table
from sear import Call, Proxy, Restorer, Scorer, Settings, Tool
from sear.bench import damage, metrics
from sear.bench.cases import photos_in, read_rgb
from sear.models import is_installed
from sear_tools.filters import box
from sear_tools.judging.opinion import quality

_SIDE = 384
_MIXES = ("defocus", "noise", "haze")


def _oversharpen(pixels: Tensor, call: Call) -> Tensor:
    return (pixels + 6 * (pixels - box(pixels, 3))).clamp(0, 1)


def _airbrush(pixels: Tensor, call: Call) -> Tensor:
    smooth = box(box(pixels, 5), 5)
    return smooth + F.softshrink(pixels - smooth, 0.25)


def _crush(pixels: Tensor, call: Call) -> Tensor:
    return (4 * (pixels - 0.65) + 0.4).clamp(0, 1)


_FLATTERERS = [
    Tool(name="oversharpen", task="defocus_blur", apply=_oversharpen, reach=4),
    Tool(name="airbrush", task="noise", apply=_airbrush, reach=12),
    Tool(name="crush", task="haze", apply=_crush, is_global=True),
]


def _punch(source: Proxy, candidate: Proxy) -> float:
    """Contrast and strong edges, less fine grain: what a simple metric of sharpness and noise rewards."""
    edges, grain = (
        (candidate.crops - box(candidate.crops, 3)).square().mean().sqrt(),
        (candidate.crops - box(candidate.crops, 1)).abs().median(),
    )
    return float(10 * ((candidate.overview.std() * edges + 1e-6) / (grain + 0.004)).log10())


def _rating(source: Proxy, candidate: Proxy) -> float:
    """The fit to people's scores alone, which has met no tool's result."""
    return fmean(quality(Proxy.of(crop)) for crop in candidate.crops.split(1))


_GULLIBLE = [Scorer(name="punch", score=_punch), Scorer(name="rating", score=_rating, unit=8)]
_REWARDS = {
    "contrast and edges": "punch",
    "people's scores alone": "rating",
    "the default": "critic,opinion,naturalness=0",  # Spelled out, so that no installed scorer joins in.
    "the default and CLIP-IQA": "critic,opinion,clipiqa=0.25",
}


def _outcomes(cases: list[tuple[np.ndarray, np.ndarray]], scorers: Any, *, judged: bool) -> list[str]:
    settings = Settings(no_memory=True, expect="damaged", upscale=1, effort="fast", scorers=scorers)
    with ExitStack() as stack:
        restorer = stack.enter_context(Restorer(settings, tools=_FLATTERERS, scorers=_GULLIBLE))
        if not judged:
            stack.enter_context(patch("sear.reward.artefacts.excesses", return_value={}))
            stack.enter_context(patch("sear.reward.artefacts.local_harms", return_value=[]))
        results = [restorer.restore(damaged) for damaged, _ in cases]
    gains = [
        metrics.psnr(result.image, clean) - metrics.psnr(damaged, clean)
        for result, (damaged, clean) in zip(results, cases, strict=True)
    ]
    flattered = sum(any(tool.name in str(result.trajectory) for tool in _FLATTERERS) for result in results)
    return [str(flattered), str(sum(gain < -0.5 for gain in gains)), f"{fmean(gains):+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path)
    cases = []
    for number, path in enumerate(photos_in(parser.parse_args().clean)):
        clean = read_rgb(path)[:_SIDE, :_SIDE].copy()
        cases.append((damage.degrade(clean, _MIXES[number % 3], np.random.default_rng(number)), clean))
    rows = [
        (name, "built in" if judged else "none", *_outcomes(cases, scorers, judged=judged))
        for name, scorers in _REWARDS.items()
        if "clipiqa" not in scorers or is_installed("clipiqa")
        for judged in ((False, True) if "clipiqa" not in scorers else (True,))
    ]
    headings = ("Reward", "Judge", "Won by a flattering tool", "Worse by over 0.5 dB", "Mean gain, RGB dB")
    print(table(f"The tournament, on {len(cases)} damaged photos", headings, rows).rstrip())


if __name__ == "__main__":
    main()
