"""Estimating a photo's blur. The spectrum is read from the crops before any denoiser has reshaped it."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sear import Proxy
from sear.imaging import disk_kernel, gaussian_kernel, line_kernel, luma, trail_kernel
from sear_tools.blur import heading, shake, spectrum
from sear_tools.blur.deconvolution import CAMERA, Blur, deconvolve, to_light
from sear_tools.blur.pieces import busiest_pieces
from sear_tools.networks.store import load, once_each

_CORNER = 160
_GUESSES = 6
_SIDE_GAIN, _HEADING_GAIN, _NOISY = 600, 5, 0.08
# Reduction leaves aliasing in a small photo, which deconvolution must treat as noise.
_ALIASING = 0.008
_AS_WIENER = 1.3  # the strength at which one round is the plain filter
_TRACING_ERROR = 0.008
CURVED = 0.6  # a probability that 9 of 10 curved shakes of training photos reach, and 1 of 100 straight ones
# With this allowance, nine of ten blurred training photos are given the right gamma.
_FOR_THE_CAMERA = 0.005
_SHRUNK = 0.7  # No training photo whose pixels were blurred had traces that differed as much.


def estimate_defocus(proxy: Proxy) -> Blur:
    guess, noise = _guess(proxy)
    weights, indices = guess.defocus[0, 1:].softmax(0).topk(_GUESSES // 2)
    shapes = [(disk_kernel, r) for r in spectrum.DISKS] + [(gaussian_kernel, s) for s in spectrum.GAUSSIANS]
    kernels = tuple(shapes[i][0](shapes[i][1]) for i in indices.tolist())
    return with_gamma(proxy.plain, Blur(kernels, tuple((weights / weights.sum()).tolist()), noise))


def estimate_motion(proxy: Proxy) -> Blur:
    """A straight line. Undoing one for a curved path would leave ghosts, so such a path is traced."""
    guess, noise = _guess(proxy)
    if guess.motion[0].softmax(0)[1] > CURVED:
        return estimate_shake(proxy)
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
    blur = Blur(tuple(k for k, _ in both), tuple(weight / total for _, weight in both), noise)
    return with_gamma(proxy.plain, blur)


def _ahead(proxy: Proxy, forward: Blur, backward: Blur, turn: int) -> float:
    """The probability of the first. A trail and its reverse have one power spectrum.

    The right one leaves sparser edges when it is undone. Noise and blocks spoil that test, so with those a
    network has more of the say.
    """
    right, wrong = (
        _spread(proxy.inner(deconvolve(luma(proxy.crops), way, _AS_WIENER, rounds=1)))
        for way in (forward, backward)
    )
    planes = heading.along(proxy.plain, turn * math.pi / spectrum.ANGLES)
    learned = _HEADING_GAIN * load(heading.heading, planes.device)(planes).mean()
    return float(
        (_SIDE_GAIN * (wrong - right)).lerp(learned, forward.noise / (forward.noise + _NOISY)).sigmoid()
    )


def estimate_shake(proxy: Proxy) -> Blur:
    """A photo so large that it was reduced is a camera's own, so light was blurred in it."""
    picture, of_a_camera = whole_picture(proxy), proxy.reduction > 1
    blur = Blur((np.ones((1, 1), np.float32),), (1.0,), _guess(proxy)[1] + _TRACING_ERROR)
    traces = _traces(proxy.plain if picture is None else picture)
    if of_a_camera not in traces:
        pieces = proxy.plain.cpu() if picture is None else busiest_pieces(picture)
        if min(pieces.shape[-2:]) < shake.SIDE:  # no room for a trace
            return blur
        as_light = replace(blur, kernels=(shake.trace(pieces, CAMERA),), gamma=CAMERA)
        traces[of_a_camera] = as_light if of_a_camera else _or_as_pixels(pieces, as_light)
    return replace(traces[of_a_camera], noise=blur.noise)


def whole_picture(proxy: Proxy) -> Tensor | None:
    """If it is at hand, and no step has enlarged it."""
    return None if proxy.plain.shape[-1] > proxy.original.shape[-1] else proxy.picture


def _or_as_pixels(pieces: Tensor, as_light: Blur) -> Blur:
    """Traced in the wrong kind of light, a path rings or shrinks towards a dot."""
    as_pixels = replace(as_light, kernels=(shake.trace(pieces, 1),), gamma=1.0)
    of_light, of_pixels = (shake.compactness(blur.kernels[0]) for blur in (as_light, as_pixels))
    return (
        as_light if of_light < _SHRUNK * of_pixels or with_gamma(pieces, as_pixels).gamma > 1 else as_pixels
    )


@once_each
def _traces(pixels: Tensor) -> dict[bool, Blur]:
    """By whether it is known to be a camera's. Tracing is slow."""
    return {}


def with_gamma(pieces: Tensor, blur: Blur) -> Blur:
    """Undone in the wrong kind of light, one side of each edge rings. That is measured between the two."""
    ways, roughness = (blur, replace(blur, gamma=CAMERA)), []
    for way in ways:
        sharp = to_light(deconvolve(luma(pieces), way, rounds=1).clamp(0, 1), (1 + CAMERA) / 2)
        rim = min(16, min(sharp.shape[-2:]) // 4)
        energy = _energy(sharp[..., rim : sharp.shape[-2] - rim, rim : sharp.shape[-1] - rim])
        roughness.append(float((energy + 1e-5).pow(0.25).mean().log()))
    return ways[roughness[1] < roughness[0] + _FOR_THE_CAMERA]


def blur_facts(crops: Tensor, scale: int) -> Tensor:
    """What the spectrum of a photo's crops says of its blur, and its enlargement, as a row for the critic.

    A judge who sees only the result cannot tell a blur from a lens's own softness, nor see that a
    picture was moved back to its place.
    """
    if len(crops) == 1 == scale:  # Its corners stand for a larger photo's crops.
        ends = (slice(_CORNER), slice(-_CORNER, None))
        crops = torch.cat([crops[..., rows, columns] for rows in ends for columns in ends])
    guess = read([crops, *crops.split(1)], small=len(crops) == 1)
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
    guess = read([proxy.plain], small=small)
    return guess, math.exp(min(3.0, float(guess.log_noise))) + _ALIASING * small


def read(groups: list[Tensor], *, small: bool) -> spectrum.Guess:
    spectra = torch.stack([spectrum.polar_spectrum(crops) for crops in groups])
    return load(spectrum.blur, spectra.device)(spectra, spectra.new_full((len(groups),), float(small)))


def _line(size: int, angle: float) -> np.ndarray:
    if size < len(spectrum.TRAILS):
        return trail_kernel(spectrum.TRAILS[size], angle)
    return line_kernel(spectrum.LINES[size - len(spectrum.TRAILS)], angle)


def _spread(plane: Tensor) -> Tensor:
    """The log of the gradients' mean size over their RMS: lower where they are few and strong."""
    energy = _energy(plane) + 1e-8
    return (energy.sqrt().mean() / energy.mean().sqrt()).log()


def _energy(plane: Tensor) -> Tensor:
    """The squared gradient at each pixel."""
    plane = torch.nn.functional.pad(plane, (0, 1, 0, 1), mode="replicate")
    return plane.diff(dim=2)[..., :-1].square() + plane.diff(dim=3)[..., :-1, :].square()
