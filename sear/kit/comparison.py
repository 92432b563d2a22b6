"""A tool's gain and speed beside those of the others for its task."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import torch

from sear.bench.evaluation import compare
from sear.execution import runner
from sear.imaging.pixels import to_array, to_tensor
from sear.imaging.proxy import Proxy
from sear.kit.samples import samples
from sear.plugins.tool import Step, Tool

# Machines differ in what they are quick at, so only a gross understatement is a breach.
_UNDERSTATED, _NEGLIGIBLE = 4, 1.0


@dataclass(frozen=True)
class Measure:
    """gain: RGB PSNR in dB, if the damage is simulated. seconds: a megapixel at best, without `fit`."""

    tool: Tool
    gain: float | None
    seconds: float


@torch.no_grad()
def measure(tool: Tool) -> Measure:
    gains, times = [], []
    for damaged, truth in samples(tool):
        pixels = to_tensor(damaged)
        fitted, started = runner.fit(tool, Proxy.of(pixels)), time.perf_counter()
        output = runner.run_in_tiles(Step(tool, tool.strengths[0]), fitted, pixels, torch.device("cpu"))
        times.append((time.perf_counter() - started) / pixels[0, 0].numel() * 1e6)
        if damaged is not truth:
            gains.append(compare(damaged, to_array(output, damaged), truth)["gain_rgb"])
    return Measure(tool, fmean(gains) if gains else None, min(times))


def rivals(tool: Tool, installed: Iterable[Tool], own: Iterable[str]) -> list[Tool]:
    """Those of SEAR's `own` that do the same job, without the pretrained ones, which take minutes."""
    names = set(own) - {tool.name}
    alike = (other for other in installed if (other.task, other.scale) == (tool.task, tool.scale))
    return [other for other in alike if other.name in names and other.rank >= 0]


def cost_breaches(measured: Measure, unit: Measure) -> list[str]:
    """`unit` is the measure of the tool whose cost is 1."""
    cost, declared = measured.seconds / unit.seconds, measured.tool.cost
    if cost > max(_UNDERSTATED * declared, _NEGLIGIBLE):
        return [f"cost: it declares {declared:g}, but takes {cost:.1f} times as long as {unit.tool.name}"]
    return []
