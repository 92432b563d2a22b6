"""Train the network that mends the classical fill of dust, scratches and creases.

It learns from the squared error alone, so where the surroundings do not say what was there, it stays soft.
"""

from functools import partial

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from sear_tools.prints.inpainting import filled, filler, refined
from training import ageing, faults, wear
from training.eyes import Eyes
from training.loop import Run, log_error, train
from training.photos import Photos

_SIDE, _BATCH, _ON_FACES = 64, 16, 0.4
_FLOOR = 4e-5


def example(clean: np.ndarray, shapes: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """The classical fill, its hole, and the truth without the scan's grain, which is added apart.

    The finder misses some of the wear beside a hole, and that must not be carried into it.
    """
    if old := rng.random() < 0.45:
        clean = ageing.grey(clean, rng)
        clean = ageing.toned(clean, rng, stained=False) if rng.random() < 0.6 else clean
    clean = clean.clip(0, 1).astype(np.float32)
    worn, covered = wear.worn(clean, shapes, rng, old=old)
    reach = int(rng.choice((1, 3, 5, 7), p=(0.2, 0.5, 0.2, 0.1)))
    rim = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach))
    hole = cv2.dilate((covered > faults.log_uniform(rng, 0.05, 0.7)).astype(np.uint8), rim) > 0
    later = [faults.camera_noise(rng, 1, 7)] * (rng.random() < 0.35)
    later += [faults.jpeg(rng, 70, 96)] * (rng.random() < 0.3)
    scan = faults.quantise(faults.render(worn.clip(0, 1).astype(np.float32), later))
    return [filled(scan, hole), hole[..., None].astype(np.float32), np.where(hole[..., None], clean, scan)]


def main(run: Run) -> None:
    network, shapes = filler(), wear.real_shapes(run.dust)

    def picture(photos: Photos, eyes: Eyes, rng: Generator) -> np.ndarray:
        if eyes.faces and rng.random() < _ON_FACES:
            return eyes.patch(_SIDE, faults.log_uniform(rng, 8, 190), rng)
        # A flat place needs no network.
        return max((photos.patch(_SIDE, rng, faults.log_uniform(rng, 0.5, 2)) for _ in range(3)), key=np.std)

    def loss(photos: Photos, eyes: Eyes, rng: Generator) -> Tensor:
        made = (example(picture(photos, eyes, rng), shapes, rng) for _ in range(_BATCH * run.batches))
        rough, hole, truth = map(run.batch, zip(*made, strict=True))
        return log_error(refined(network, rough, hole), truth, _FLOOR)

    shares = (Photos(run.photos, held_out=held_out) for held_out in (False, True))
    seen, unseen = (partial(loss, photos, Eyes(photos)) for photos in shares)
    train("filler", network, seen, run, 1e-3 if run.tune else 2e-3, validation=unseen, every=500)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=8000))
