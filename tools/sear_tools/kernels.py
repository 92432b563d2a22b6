"""Estimating a photo's blur. The spectrum is read from the crops before any denoiser has reshaped it."""

import math

import numpy as np
import torch

from sear import Proxy
from sear.imaging import disk_kernel, gaussian_kernel, line_kernel, luma, trail_kernel
from sear_tools.deconvolution import Blur, deconvolve
from sear_tools.networks import spectrum
from sear_tools.networks.store import load
from sear_tools.shake import trace

_GUESSES = 6
_SIDE_GAIN = 600
# Reduction leaves aliasing in a small photo, which deconvolution must treat as noise.
_ALIASING = 0.008
_TRACING_ERROR = 0.015
# By how many decibels the critic underrates each kind of kernel when the spectrum leaves no doubt of it.
# It cannot see that a picture was moved back to its place, nor tell a blur from a lens's own softness.
# Fitted on damaged training photos.
_SURE_LINE, _SURE_DISK, _SURE_GAUSSIAN = 6.0, 1.5, 0.75
_TRACED_SHAKE, _TRACED_LINE = 4.5, 2.0
_SURELY_NOT = 2.0


def estimate_defocus(proxy: Proxy) -> Blur:
    guess, noise = _guess(proxy)
    weights, indices = guess.defocus[0, 1:].softmax(0).topk(_GUESSES // 2)
    shapes = [(disk_kernel, r) for r in spectrum.DISKS] + [(gaussian_kernel, s) for s in spectrum.GAUSSIANS]
    kernels = tuple(shapes[i][0](shapes[i][1]) for i in indices.tolist())
    disks, gaussians = guess.defocus[0].softmax(0)[1:].split([len(spectrum.DISKS), len(spectrum.GAUSSIANS)])
    evidence = float(_SURE_DISK * disks.topk(_GUESSES // 2).values.sum() + _SURE_GAUSSIAN * gaussians.sum())
    # In a small photo, the enlarger for soft pictures does this job better.
    return Blur(kernels, tuple((weights / weights.sum()).tolist()), noise, evidence * (not _small(proxy)))


def estimate_motion(proxy: Proxy) -> Blur:
    guess, noise = _guess(proxy)
    weights, indices = guess.motion[0, 2:].softmax(0).topk(_GUESSES)
    shares = tuple((weights / weights.sum()).tolist())
    lines = [divmod(index, spectrum.ANGLES) for index in indices.tolist()]
    # Angles wrap at half a turn; all the guesses must point the same way as the first.
    half = spectrum.ANGLES // 2
    turns = [(lines[0][1] + (turn - lines[0][1] + half) % spectrum.ANGLES - half) for _, turn in lines]
    forward = tuple(
        _line(size, turn * math.pi / spectrum.ANGLES) for (size, _), turn in zip(lines, turns, strict=True)
    )
    backward = tuple(kernel[::-1, ::-1].copy() for kernel in forward)

    # A trail and its reverse have one power spectrum. The right one leaves sparser edges when undone.
    plane = luma(proxy.crops)
    spread = [
        _spread(proxy.inner(deconvolve(plane, Blur(way, shares, noise)))) for way in (forward, backward)
    ]
    ahead = float((_SIDE_GAIN * (spread[1] - spread[0])).sigmoid())
    both = [
        (k, p * share)
        for way, p in ((forward, ahead), (backward, 1 - ahead))
        if p > 0.05
        for k, share in zip(way, shares, strict=True)
    ]
    total = sum(weight for _, weight in both)
    evidence = _SURE_LINE * float(guess.motion[0].softmax(0)[2:][indices].sum()) - _stillness(guess)
    return Blur(tuple(k for k, _ in both), tuple(weight / total for _, weight in both), noise, evidence)


def estimate_shake(proxy: Proxy) -> Blur:
    guess, noise = _guess(proxy)
    odds = guess.motion[0].softmax(0)
    evidence = float(_TRACED_SHAKE * odds[1] + _TRACED_LINE * odds[2:].sum()) * (not _small(proxy))
    # Where noise outweighs the picture's edges, the trace follows the noise, and that speaks against it.
    evidence += min(1.0, max(0.0, noise - 1)) * (-_SURELY_NOT - evidence)
    return Blur((trace(proxy.plain),), (1.0,), noise + _TRACING_ERROR, evidence - _stillness(guess))


def _stillness(guess: spectrum.Guess) -> float:
    """Against undoing a movement that the spectrum denies. The critic can like the false sharpness."""
    return _SURELY_NOT * max(0.0, 2 * float(guess.motion[0].softmax(0)[0]) - 1)


def _small(proxy: Proxy) -> bool:
    return len(proxy.plain) == 1


def _guess(proxy: Proxy) -> tuple[spectrum.Guess, float]:
    small = _small(proxy)
    network = load(spectrum.blur, proxy.plain.device)
    guess = network(spectrum.polar_spectrum(proxy.plain)[None], proxy.plain.new_tensor([float(small)]))
    return guess, math.exp(min(3.0, float(guess.log_noise))) + _ALIASING * small


def _line(size: int, angle: float) -> np.ndarray:
    if size < len(spectrum.TRAILS):
        return trail_kernel(spectrum.TRAILS[size], angle)
    return line_kernel(spectrum.LINES[size - len(spectrum.TRAILS)], angle)


def _spread(plane: torch.Tensor) -> torch.Tensor:
    """The log of the gradients' mean size over their RMS: lower where they are few and strong."""
    plane = torch.nn.functional.pad(plane, (0, 1, 0, 1), mode="replicate")
    energy = plane.diff(dim=2)[..., :-1].square() + plane.diff(dim=3)[..., :-1, :].square() + 1e-8
    return (energy.sqrt().mean() / energy.mean().sqrt()).log()
