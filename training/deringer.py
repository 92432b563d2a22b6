"""Train the network that finishes a deconvolution. It starts from the cleaner."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from torch import Tensor

from sear.imaging import kernels
from sear_tools.blur.deconvolution import MISMATCH, inverted, padded_size
from sear_tools.networks import unet
from sear_tools.networks.store import fast_precision, load
from training import faults
from training.batched.compression import jpeg
from training.batched.draws import Degrade, each, quantise, sometimes, upload, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import blur_of, convolve, enlarged, transfers
from training.batched.patches import Patches
from training.batched.weather import dark, haze
from training.loop import Run
from training.restorers import train_modes

_SIDE, _DECONVOLVED, _RENDERED = 96, 128, 160
_SLIGHT = 12  # pixels across a kernel
_BATCH = {"deconvolved": 11}
# What may follow the blur: its chance, and how often it is cleaned first.
_LATER: dict[str, tuple[float, float, Degrade]] = {
    "noise": (0.1, 1.0, white_noise),
    "grain": (0.12, 0.6, partial(camera_noise, low=1, high=6)),
    "jpeg": (0.23, 0.6, partial(jpeg, low=9, high=95)),
}


def _estimated(blur: faults.Blur, noisy: bool, rng: Generator) -> list[np.ndarray]:
    """Two kernels that the estimator might report. In a noisy photo they are further off."""
    doubt = 3 if rng.random() < 0.08 else 1.6 if noisy else 0.7
    size, angle = blur.size * math.exp(rng.normal(0, 0.05 * doubt)), blur.angle + rng.normal(0, 0.035 * doubt)
    if blur.shape == "shake":
        grid = np.arange(len(blur.kernel)) - len(blur.kernel) // 2
        moment = complex((blur.kernel * (grid + 1j * grid[:, None]) ** 2).sum())
        size, angle = math.sqrt(12 * abs(moment)) + 1, float(np.angle(moment)) / 2

    def kernel(change: float) -> np.ndarray:
        if blur.shape in ("disk", "gaussian"):
            return (kernels.disk_kernel if blur.shape == "disk" else kernels.gaussian_kernel)(
                size * (1 + change)
            )
        return (kernels.trail_kernel if blur.shape == "trail" else kernels.line_kernel)(
            size * (1 + change), angle + change / 2
        )

    spread = rng.uniform(0, 0.07 * doubt)
    return [kernel(spread), kernel(-spread)]


def _blurs(rng: Generator) -> tuple[faults.Blur, faults.Blur | None]:
    """The one to undo, and sometimes one of the other kind, which stays in the target."""
    shape = ("trail", "trail", "trail", "line", "shake")[rng.integers(5)]
    kinds: list[Callable[[Generator], faults.Fault]] = [partial(faults.motion, shape=shape), faults.defocus]
    own, other = kinds if rng.random() < 0.55 else kinds[::-1]
    blur = blur_of(own(rng))
    if rng.random() < 0.15:
        blur = faults.reduced(blur, 4)
    return blur, blur_of(other(rng)) if rng.random() < 0.1 else None


def _cleaned(images: Tensor, rng: Generator, mode: str) -> Tensor:
    build, index = (unet.denoiser, 0) if mode == "noise" else (unet.cleaner, unet.CLEANER_MODES.index(mode))
    with fast_precision(images.device):
        return load(build, images.device)(images, upload([index], images))


def examples(patches: Patches, _mode: str, count: int, rng: Generator) -> list[Tensor]:
    """What the network is given, what that was before deconvolution, and the target."""
    zoom = np.where(rng.random(count) < 0.15, rng.uniform(1, 1.6, count), 1)
    sharp = sometimes(patches.draw(count, _RENDERED, rng, zoom), rng, (0.13, dark), (0.13, haze))
    blurs, others = zip(*(_blurs(rng) for _ in range(count)), strict=True)
    staying, stays = [other.kernel for other in others if other], np.array([bool(other) for other in others])
    target = where(stays, lambda part, _: convolve(part, staying), sharp, rng)
    blurry = convolve(target, [blur.kernel for blur in blurs])
    # An enlargement looks like a slight blur, but undoing it as one brings out its pixels.
    round_ = np.array([blur.shape in ("disk", "gaussian") for blur in blurs])
    slight, draw = np.array([len(blur.kernel) < _SLIGHT for blur in blurs]), rng.random(count)
    blurry = enlarged(target, rng).where(each(round_ & slight & (draw < 0.5), blurry), blurry)
    # A large one has no detail to bring back, so it is to stay as it is.
    coarse, empty = enlarged(target, rng, 5, 16), each(round_ & (draw > 0.78), blurry)
    blurry, target = (coarse.where(empty, images) for images in (blurry, target))
    rim = (_RENDERED - _DECONVOLVED) // 2
    blurry, target = (images[..., rim:-rim, rim:-rim].clamp(0, 1) for images in (blurry, target))

    kinds = np.searchsorted(np.cumsum([chance for chance, _, _ in _LATER.values()]), rng.random(count))
    damaged = blurry
    for kind, (_, _, degrade) in enumerate(_LATER.values()):
        damaged = where(kinds == kind, degrade, damaged, rng)
    pixels = damaged = quantise(damaged)
    for kind, (name, (_, cleaned, _)) in enumerate(_LATER.items()):
        chosen = (kinds == kind) & (rng.random(count) < cleaned)
        pixels = where(chosen, partial(_cleaned, mode=name), pixels, rng)

    error, gradients = (one.square().mean((1, 2, 3), True) for one in (damaged - blurry, sharp.diff()))
    noise = (error + (0.4 / 255) ** 2) / (gradients + 5e-4) * each(rng.lognormal(0, 0.7, count), pixels)
    noisy = (kinds < len(_LATER)).tolist()
    guesses = [one for pair in zip(blurs, noisy, strict=True) for one in _estimated(*pair, rng)]
    size = padded_size(pixels, max(map(len, guesses)) // 2 + 12)
    spectra = transfers(guesses, size[0], pixels).unflatten(0, (count, 2))
    power = (spectra.real**2 + spectra.imag**2).mean(1)
    rough = inverted(pixels, spectra.mean(1), power, noise + MISMATCH, 1.0, size)
    top, left = rng.integers(_DECONVOLVED - _SIDE + 1, size=2)
    return [part[..., top : top + _SIDE, left : left + _SIDE] for part in (rough, pixels, target)]


def main(run: Run) -> None:
    network, start = unet.deringer(), load(unet.cleaner, run.device).state_dict()
    network.load_state_dict({key: start[key][: len(value)] for key, value in network.state_dict().items()})
    # The cleaner only ever saw zeros where this network sees what deconvolution undid.
    network.stem.weight.data[:, 24:] = 0
    rate = 1.5e-4 if run.tune else 5e-4
    train_modes("deringer", network, [*_BATCH], _BATCH, examples, run, floor=3e-4, rate=rate)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=6000))
