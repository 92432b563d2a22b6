"""Train the network that removes noise, camera grain, JPEG artefacts and rain."""

import numpy as np
from numpy.random import Generator

from sear_tools.networks import unet
from training import faults
from training.faults import Fault
from training.loop import Run
from training.photos import Photos
from training.restorers import train_modes

SIDE = 96
_BATCH = ["noise"] * 6 + ["grain"] * 3 + ["jpeg"] * 3 + ["rain"] * 4


def _other_damage(rng: Generator, chance: float) -> list[Fault]:
    """Faults that are other tools' business: they are in the input and stay in the target."""
    kinds = (faults.dark, faults.haze, faults.motion, faults.defocus)
    return [kind(rng) for kind in kinds if rng.random() < chance]


def example(photos: Photos, mode: str, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    if mode == "rain":
        return _rainy(photos, rng)
    zoom = rng.uniform(1, 2.5) if rng.random() < (0.6 if mode == "grain" else 0.1) else rng.uniform(0.7, 1.3)
    target = photos.patch(SIDE, rng, max(zoom, 1) if rng.random() < 0.8 else zoom)
    target = faults.render(target, _other_damage(rng, 0.17 if mode == "jpeg" else 0.07))
    if rng.random() < 0.05:
        target = faults.rain(rng).render(target).clip(0, 1)
    if mode == "jpeg":
        return faults.render(target, [faults.jpeg(rng, 7, 45 if rng.random() < 0.7 else 90)]), target
    if mode == "noise":
        damage = [faults.white_noise(rng)] + [faults.jpeg(rng, 9, 60)] * (rng.random() < 0.22)
    else:
        if rng.random() < 0.12:
            target = faults.dark(rng, deep=True).render(target)
            damage = [faults.camera_noise(rng, 0.8, 5)]
        else:
            damage = [faults.camera_noise(rng, 2, 22)]
        damage += [faults.jpeg(rng, 65, 98)] * (rng.random() < 0.5)
    return faults.quantise(faults.render(target, damage)), target


def _rainy(photos: Photos, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    factor = (1, 1, 1, 1, 1, 2, 4, 4)[rng.integers(8)]
    clean = photos.patch(SIDE * factor, rng, min(factor, 2) if rng.random() < 0.3 else 1)
    later = [faults.lowres(rng, factor)] if factor > 1 else []
    later += [kind(rng) for kind in (faults.dark, faults.haze) if rng.random() < 0.2]
    rainy = faults.render(clean, [faults.rain(rng)] * (rng.random() < 0.96) + later)
    if rng.random() < 0.25:
        rainy = faults.render(
            rainy, [faults.jpeg(rng, 50, 95) if rng.random() < 0.5 else faults.camera_noise(rng, 1, 9)]
        )
    return faults.quantise(rainy), faults.render(clean, later)


def main(run: Run) -> None:
    train_modes("cleaner", unet.cleaner(), unet.CLEANER_MODES, _BATCH, example, run, floor=1.5e-4, look=0.7)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=22000))
