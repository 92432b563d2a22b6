"""Tools for motion blur and defocus."""

from collections.abc import Callable

from torch import Tensor

from sear import Call, Proxy, Tool
from sear_tools.declare import learned
from sear_tools.deconvolution import Blur, deconvolve
from sear_tools.kernels import estimate_defocus, estimate_motion
from sear_tools.networks import unet


def _guided(pixels: Tensor, call: Call) -> Tensor:
    rough = deconvolve(pixels, call.fitted, call.strength)
    return unet.run(unet.sharpener, unet.SHARPENER_MODES.index("guided"), rough, pixels)


def _tools(task: str, name: str, kind: str, estimate: Callable[[Proxy], Blur]) -> list[Tool]:
    return [
        learned(
            name=name,
            task=task,
            summary="deconvolves with an estimated kernel; a network removes the ringing",
            apply=_guided,
            fit=estimate,
            strengths=(1, 0.5),
            cost=1.5,
            multiple=8,
            reach=96,
        ),
        learned(
            name=f"sharpen-{kind}",
            task=task,
            summary="a network that needs no kernel; gentler, and at home with uneven blur",
            apply=unet.as_tool(unet.sharpener, unet.SHARPENER_MODES.index("blind")),
            rank=1,
            multiple=8,
            reach=48,
        ),
    ]


TOOLS = [
    *_tools("motion_blur", "unshake", "motion", estimate_motion),
    *_tools("defocus_blur", "refocus", "defocus", estimate_defocus),
]
