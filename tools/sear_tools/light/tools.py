"""The tools that apply the light network's corrections."""

from functools import partial

from torch import Tensor

from sear import Call, Tool
from sear_tools.declare import learned
from sear_tools.light import network


def _corrected(task: str, pixels: Tensor, call: Call) -> Tensor:
    return pixels.lerp(network.corrected(task, pixels, call.fitted, call.windows), call.strength)


def _tool(name: str, task: str, summary: str, *strengths: float) -> Tool:
    return learned(
        name=name,
        task=task,
        summary=summary,
        apply=partial(_corrected, task),
        fit=lambda proxy: network.read(proxy.overview),
        strengths=strengths,
        cost=0.15,
        reach=0,
        is_global=True,
        version="3",
    )


TOOLS = [
    _tool("brighten", "dark", "a network fits a tone curve, and lifts what stands against the light", 1, 0.7),
    _tool("darken", "overexposure", "a network brings the tones down, and rebuilds clipped colours", 1, 0.7),
    _tool("dehaze", "haze", "a network estimates the air's colour and density", 1, 0.75),
    _tool("white-balance", "colour_cast", "a network estimates the colour of the light", 1, 0.7),
]
