"""Estimating a photo's blur. The spectrum is read from the crops before any denoiser has reshaped it."""

import math

import numpy as np
import torch
from torch import Tensor

from sear import Proxy
from sear.imaging import disk_kernel, gaussian_kernel, line_kernel, luma, trail_kernel
from sear_tools.blur import heading, spectrum
from sear_tools.blur.deconvolution import Blur, deconvolve
from sear_tools.blur.shake import trace
from sear_tools.networks.store import load

_CORNER = 160
_GUESSES = 6
_SIDE_GAIN, _HEADING_GAIN, _NOISY = 600, 5, 0.08
# Reduction leaves aliasing in a small photo, which deconvolution must treat as noise.
_ALIASING = 0.008
_TRACING_ERROR = 0.015


def estimate_defocus(proxy: Proxy) -> Blur:
    guess, noise = _guess(proxy)
    weights, indices = guess.defocus[0, 1:].softmax(0).topk(_GUESSES // 2)
    shapes = [(disk_kernel, r) for r in spectrum.DISKS] + [(gaussian_kernel, s) for s in spectrum.GAUSSIANS]
    kernels = tuple(shapes[i][0](shapes[i][1]) for i in indices.tolist())
    return Blur(kernels, tuple((weights / weights.sum()).tolist()), noise)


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

    ahead = _ahead(proxy, Blur(forward, shares, noise), Blur(backward, shares, noise), turns[0])
    both = [
        (k, p * share)
        for way, p in ((forward, ahead), (backward, 1 - ahead))
        if p > 0.05
        for k, share in zip(way, shares, strict=True)
    ]
    total = sum(weight for _, weight in both)
    return Blur(tuple(k for k, _ in both), tuple(weight / total for _, weight in both), noise)


def _ahead(proxy: Proxy, forward: Blur, backward: Blur, turn: int) -> float:
    """The probability of the first. A trail and its reverse have one power spectrum.

    The right one leaves sparser edges when it is undone. Noise and blocks spoil that test, so with those a
    network has more of the say.
    """
    right, wrong = (_spread(proxy.inner(deconvolve(luma(proxy.crops), way))) for way in (forward, backward))
    planes = heading.along(proxy.plain, turn * math.pi / spectrum.ANGLES)
    learned = _HEADING_GAIN * load(heading.heading, planes.device)(planes).mean()
    return float(
        (_SIDE_GAIN * (wrong - right)).lerp(learned, forward.noise / (forward.noise + _NOISY)).sigmoid()
    )


def estimate_shake(proxy: Proxy) -> Blur:
    return Blur((trace(proxy.plain),), (1.0,), _guess(proxy)[1] + _TRACING_ERROR)


def blur_facts(crops: Tensor, scale: int) -> Tensor:
    """What the spectrum of a photo's crops says of its blur, and its enlargement, as a row for the critic.

    A judge who sees only the result cannot tell a blur from a lens's own softness, nor see that a
    picture was moved back to its place.
    """
    if len(crops) == 1 == scale:  # Its corners stand for a larger photo's crops.
        ends = (slice(_CORNER), slice(-_CORNER, None))
        crops = torch.cat([crops[..., rows, columns] for rows in ends for columns in ends])
    guess = _read([crops, *crops.split(1)], small=len(crops) == 1)
    motion, defocus = guess.motion.softmax(1), guess.defocus.softmax(1)
    lines = motion[:, 2:].unflatten(1, (-1, spectrum.ANGLES))
    disks, gaussians = defocus[0, 1:].split([len(spectrum.DISKS), len(spectrum.GAUSSIANS)])
    best = motion[0, 2:].topk(_GUESSES)
    trails = lines[0, : len(spectrum.TRAILS)].sum(1)
    # Where the crops disagree on the direction or the length, no one kernel fits the frame.
    turns = torch.polar(
        torch.ones(spectrum.ANGLES), torch.arange(spectrum.ANGLES) * math.tau / spectrum.ANGLES
    )
    heading = (lines[1:].sum(1).cpu() * turns).sum(1)
    sizes = crops.new_tensor([3 * size for size in spectrum.TRAILS] + list(spectrum.LINES)).log()
    lengths = guess.motion[:, 2:].softmax(1).view_as(lines).sum(2) @ sizes
    shares = [
        *motion[0, :2],
        *motion[1:, :2].mean(0),
        best.values.sum(),
        motion[1:, 2:][:, best.indices].sum(1).mean(),
        trails.sum(),
        heading.mean().abs() / (heading.abs().mean() + 0.01),
        lengths[0] / 3,
        lengths[1:].std(correction=0),
        defocus[0, 0],
        defocus[1:, 0].amax(),
        disks.topk(_GUESSES // 2).values.sum(),
        gaussians.sum(),
        (disks @ crops.new_tensor(spectrum.DISKS) + 2 * gaussians @ crops.new_tensor(spectrum.GAUSSIANS)) / 5,
        (guess.log_noise[0] + 6) / 6,
    ]
    return crops.new_tensor([[*(3 * float(share) - 1 for share in shares), math.log2(scale)]])


def _guess(proxy: Proxy) -> tuple[spectrum.Guess, float]:
    small = len(proxy.plain) == 1
    guess = _read([proxy.plain], small=small)
    return guess, math.exp(min(3.0, float(guess.log_noise))) + _ALIASING * small


def _read(groups: list[Tensor], *, small: bool) -> spectrum.Guess:
    spectra = torch.stack([spectrum.polar_spectrum(crops) for crops in groups])
    return load(spectrum.blur, spectra.device)(spectra, spectra.new_full((len(groups),), float(small)))


def _line(size: int, angle: float) -> np.ndarray:
    if size < len(spectrum.TRAILS):
        return trail_kernel(spectrum.TRAILS[size], angle)
    return line_kernel(spectrum.LINES[size - len(spectrum.TRAILS)], angle)


def _spread(plane: Tensor) -> Tensor:
    """The log of the gradients' mean size over their RMS: lower where they are few and strong."""
    plane = torch.nn.functional.pad(plane, (0, 1, 0, 1), mode="replicate")
    energy = plane.diff(dim=2)[..., :-1].square() + plane.diff(dim=3)[..., :-1, :].square() + 1e-8
    return (energy.sqrt().mean() / energy.mean().sqrt()).log()
