"""Train the network that enlarges four times. Its "soft" mode also undoes blur in the small picture."""

import numpy as np
from numpy.random import Generator

from sear_tools.networks import unet
from training import faults
from training.loop import Run
from training.photos import Photos
from training.restorers import train_modes

_SIDE = 176
_MARGIN = 8
_BATCH = ["plain"] * 4 + ["soft"] * 6


def example(photos: Photos, mode: str, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    target = photos.patch(_SIDE + 2 * _MARGIN, rng)
    target = faults.render(target, [kind(rng) for kind in (faults.dark, faults.haze) if rng.random() < 0.12])
    damage = []
    if mode == "soft":
        motion = faults.motion(rng, "trail" if rng.random() < 0.8 else None)
        damage = ([motion], [faults.defocus(rng)], [motion, faults.defocus(rng)])[
            rng.choice(3, p=(0.55, 0.4, 0.05))
        ]
    damage += [faults.white_noise(rng)] * (rng.random() < 0.1) + [faults.lowres(rng)]
    if rng.random() < 0.2:
        damage += [faults.jpeg(rng, 45, 95) if rng.random() < 0.6 else faults.camera_noise(rng, 1, 5)]
    small, edge = faults.quantise(faults.render(target, damage)), _MARGIN // 4
    return small[edge:-edge, edge:-edge], target[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def main(run: Run) -> None:
    train_modes("enlarger", unet.enlarger(), unet.ENLARGER_MODES, _BATCH, example, run, floor=3e-4, look=0)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000))
