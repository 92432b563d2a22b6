"""Tools for motion blur and defocus. Most deconvolve with an estimated kernel, and a network tidies up."""

from functools import partial

from torch import Tensor

from sear import Call
from sear_tools.blur.deconvolution import deconvolve
from sear_tools.blur.kernels import estimate_defocus, estimate_motion, estimate_shake
from sear_tools.declare import learned
from sear_tools.networks import unet


def _guided(pixels: Tensor, call: Call) -> Tensor:
    rough = deconvolve(pixels, call.fitted, call.strength)
    return unet.run(unet.sharpener, unet.SHARPENER_MODES.index("guided"), rough, pixels)


_deconvolving = partial(
    learned,
    apply=_guided,
    strengths=(1, 0.5),
    cost=1.5,
    multiple=8,
    reach=112,
    reducible=True,
    version="3",
)

TOOLS = [
    _deconvolving(
        name="unshake",
        task="motion_blur",
        summary="undoes a straight movement, and traces one that is clearly curved",
        fit=estimate_motion,
        version="4",
    ),
    _deconvolving(
        name="unshake-path",
        task="motion_blur",
        summary="traces and undoes a shake of any shape",
        fit=estimate_shake,
        covers=("defocus_blur",),  # the trace is the whole blur, and undoing any of it twice rings
        rank=1,
    ),
    _deconvolving(
        name="refocus", task="defocus_blur", summary="undoes a disk or a Gaussian", fit=estimate_defocus
    ),
    learned(
        name="sharpen",
        task="defocus_blur",
        summary="a network that needs no kernel; gentle, and at home with uneven blur",
        apply=unet.as_tool(unet.sharpener, unet.SHARPENER_MODES.index("blind")),
        rank=1,
        multiple=8,
        reach=48,
        reducible=True,
        version="3",
    ),
]
