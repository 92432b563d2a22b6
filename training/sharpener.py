"""Train the network that finishes a deconvolution, or sharpens without one. It starts from the cleaner."""

import math

import numpy as np
from numpy.random import Generator

from sear.imaging import kernels
from sear.imaging.pixels import to_tensor
from sear_tools.blur.deconvolution import Blur, deconvolve
from sear_tools.networks import unet
from sear_tools.networks.store import load
from training import faults
from training.loop import Run
from training.photos import Photos
from training.restorers import train_modes

_SIDE, _DECONVOLVED, _RENDERED = 96, 128, 160
_BATCH = ["guided"] * 11 + ["blind"] * 3


def _estimated(blur: faults.Blur, noise: float, rng: Generator) -> Blur:
    """The kernel as the estimator might report it: the noisier the photo, the further off."""
    doubt = 3 if rng.random() < 0.08 else 1.6 if noise > 0.01 else 0.7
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
    return Blur((kernel(spread), kernel(-spread)), (0.5, 0.5), noise * math.exp(rng.normal(0, 0.7)))


def example(photos: Photos, mode: str, rng: Generator) -> tuple[np.ndarray, ...]:
    """What the network is given, what that was before deconvolution, and the target."""
    sharp = photos.patch(_RENDERED, rng, rng.uniform(1, 1.6) if rng.random() < 0.15 else 1)
    sharp = faults.render(sharp, [kind(rng) for kind in (faults.dark, faults.haze) if rng.random() < 0.13])
    shape = ("trail", "trail", "trail", "line", "shake")[rng.integers(5)] if mode == "guided" else "shake"
    both = [faults.motion(rng, shape), faults.defocus(rng)][:: 1 if rng.random() < 0.55 else -1]
    target = both[1].render(sharp) if rng.random() < 0.1 else sharp
    blur = both[0].blur
    assert blur is not None
    if mode == "blind" or rng.random() < 0.15:
        blur = faults.reduced(blur, rng.uniform(1, 3) if mode == "blind" else 4)
    fault = faults.blurred(both[0].task, blur)
    if mode == "blind" and rng.random() < 0.3:
        fault = faults.in_part(fault, rng.uniform(0.1, 0.9), rng)
    rim = (_RENDERED - _DECONVOLVED) // 2
    blurry, target = (image[rim:-rim, rim:-rim].clip(0, 1) for image in (fault.render(target), target))

    kind = rng.choice(["noise", "grain", "jpeg", "none"], p=(0.1, 0.12, 0.23, 0.55))
    later = {
        "noise": [faults.white_noise(rng)],
        "grain": [faults.camera_noise(rng, 1, 6)],
        "jpeg": [faults.jpeg(rng, 9, 95)],
    }
    damaged = faults.quantise(faults.render(blurry, later.get(kind, [])))
    noise = (float(np.var(damaged - blurry)) + (0.4 / 255) ** 2) / (
        float(np.diff(sharp, axis=1).var()) + 5e-4
    )
    pixels = to_tensor(damaged)
    if kind == "noise" or (kind != "none" and rng.random() < 0.6):
        pixels = unet.run(unet.cleaner, unet.CLEANER_MODES.index(kind), pixels).clamp(0, 1)
    rough = deconvolve(pixels, _estimated(blur, noise, rng)) if mode == "guided" else pixels
    top, left = rng.integers(_DECONVOLVED - _SIDE + 1, size=2)
    window = (..., slice(top, top + _SIDE), slice(left, left + _SIDE))
    return tuple(part[window][0].permute(1, 2, 0).numpy() for part in (rough, pixels, to_tensor(target)))


def main(run: Run) -> None:
    network = unet.sharpener()
    network.load_state_dict(load(unet.cleaner, run.device).state_dict())
    # The cleaner only ever saw zeros where the sharpener sees what deconvolution undid.
    network.stem.weight.data[:, 24:] = 0
    train_modes("sharpener", network, unet.SHARPENER_MODES, _BATCH, example, run, floor=3e-4)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=6000))
