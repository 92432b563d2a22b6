"""Tools for motion blur and defocus. Most deconvolve with an estimated kernel, and a network tidies up."""

from functools import partial

from torch import Tensor

from sear import Call
from sear_tools.blur.deconvolution import deconvolve
from sear_tools.blur.kernels import estimate_defocus, estimate_shake
from sear_tools.blur.uneven import deconvolve_unevenly, estimate_as_needed, estimate_uneven
from sear_tools.declare import learned
from sear_tools.networks import unet


def _guided(pixels: Tensor, call: Call) -> Tensor:
    return _finished(deconvolve(pixels, call.fitted, call.strength), pixels)


def _by_region(pixels: Tensor, call: Call) -> Tensor:
    return _finished(deconvolve_unevenly(pixels, call.windows, call.fitted, call.strength), pixels)


def _finished(rough: Tensor, pixels: Tensor) -> Tensor:
    return unet.run(unet.deringer, 0, rough, pixels)


_deconvolving = partial(
    learned,
    apply=_guided,
    strengths=(1, 0.5),
    cost=1.5,
    multiple=8,
    reach=112,
    reducible=True,
    version="5",
)

TOOLS = [
    _deconvolving(
        name="unshake",
        task="motion_blur",
        summary="undoes a straight movement, and traces one that is clearly curved or uneven",
        apply=_by_region,
        fit=estimate_as_needed,
        version="7",
    ),
    _deconvolving(
        name="unshake-path",
        task="motion_blur",
        summary="traces and undoes a shake of any shape",
        fit=estimate_shake,
        covers=("defocus_blur",),  # the trace is the whole blur, and undoing any of it twice rings
        rank=1,
        version="6",
    ),
    _deconvolving(
        name="unshake-uneven",
        task="motion_blur",
        summary="undoes a movement that varies over the frame, and leaves what is sharp",
        apply=_by_region,
        fit=estimate_uneven,
        strengths=(0.7,),
        covers=("defocus_blur",),
        cost=2.5,
        rank=1,
        version="3",
    ),
    _deconvolving(
        name="refocus", task="defocus_blur", summary="undoes a disk or a Gaussian", fit=estimate_defocus
    ),
    learned(
        name="sharpen",
        task="defocus_blur",
        summary="a network that needs no kernel; for soft or enlarged pictures, and slight or uneven blur",
        apply=unet.as_tool(unet.sharpener, 0),
        rank=1,
        multiple=8,
        reach=48,
        reducible=True,
        version="4",
    ),
]
