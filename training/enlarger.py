"""Train the network that enlarges four times. Its "soft" mode also undoes blur in the small picture."""

from functools import partial

from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import unet
from training.batched.compression import jpeg
from training.batched.draws import one_of, quantise, sometimes, where
from training.batched.noise import camera_noise, white_noise
from training.batched.optics import defocus, lowres, motion
from training.batched.patches import Patches
from training.batched.weather import dark, haze
from training.loop import Run
from training.restorers import train_modes

_SIDE, _MARGIN = 176, 8
_BATCH = {"plain": 4, "soft": 6}


def examples(patches: Patches, mode: str, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    large = target = sometimes(patches.draw(count, _SIDE + 2 * _MARGIN, rng), rng, (0.12, dark), (0.12, haze))
    if mode == "soft":
        kind = rng.random(count)  # A few have both.
        large = where(kind > 0.55, defocus, where(kind < 0.6, partial(motion, trails=0.8), large, rng), rng)
    small, edge = lowres(sometimes(large, rng, (0.1, white_noise)), rng), _MARGIN // 4
    later = (0.12, partial(jpeg, low=45, high=95)), (0.08, partial(camera_noise, low=1, high=5))
    small = quantise(one_of(small, rng, *later))
    return small[..., edge:-edge, edge:-edge], target[..., _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def main(run: Run) -> None:
    train_modes("enlarger", unet.enlarger(), unet.ENLARGER_MODES, _BATCH, examples, run, floor=3e-4, look=0)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000))
