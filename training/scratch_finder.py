"""Train the network that marks dust, scratches, creases and tears.

Few places in a photo look like damage, so a first network finds those, and the second meets them often.
"""

from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor

from sear.imaging import from_bytes, luma
from sear_tools.filters import box
from sear_tools.networks.store import WEIGHTS
from sear_tools.networks.unet import UNet
from sear_tools.prints.scratch_finder import logits, scratch_finder
from training import ageing, faults, good, graphics, wear
from training.eyes import Eyes
from training.loop import Run, train
from training.photos import Photos

_SIDE = 80
# Whether each example of a step is an old print, and whether it is worn.
_BATCH = [(False, True)] * 5 + [(False, False)] * 2 + [(True, True)] * 7 + [(True, False)] * 2
_ON_EYES = (0, 7, 8, 14)  # the examples of a step that show eyes
_CAUTION, _CAUTION_ON_EYES = 14.0, 40.0
_CELL, _MINED, _MINED_AT = 16, 100_000, 0.6  # The last is a scale.
_RATE = 2e-3
_PLAIN = 0.06  # A change of this size is surely damage.


def _tricky(image: np.ndarray, rng: Generator, *, old: bool) -> np.ndarray:
    """Sometimes with specks and lines of its own. Without colours, stars and rain are just like wear."""
    if (kind := rng.random()) < 0.08:
        image = graphics.lettered(image, rng, (8, 44))
    elif kind < 0.18 and old:
        image = graphics.bordered(image, rng)
    elif kind < 0.14:
        image = graphics.starry(image, rng)
    elif kind < 0.18:
        image = faults.rain(rng).render(image)
    elif kind < 0.26 and image.mean() > 0.35:
        image = graphics.wired(image, rng)
    elif kind < 0.33:
        image = good.sharpened(image, rng)
    elif kind < (0.45 if old else 0.6):
        image = graphics.rigged(image, rng)
    elif kind < (0.52 if old else 0.8):
        image = graphics.lamplit(image, rng)
    return image.clip(0, 1)


@torch.no_grad()
def _mistakes(network: UNet, photos: Photos, run: Run) -> np.ndarray:
    """Rows of a photo's index and a row and a column in it, the more often the more damage is seen there.

    Every other photo is searched in grey, where no colour tells a lamp or a glint from dust.
    """
    places, weights = [], []
    for index, photo in enumerate(photos.images):
        image = cv2.resize(photo, None, fx=_MINED_AT, fy=_MINED_AT, interpolation=cv2.INTER_AREA)
        if (index + run.seed) % 2:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        pixels = run.batch(
            [from_bytes(image[: len(image) // _CELL * _CELL, : image.shape[1] // _CELL * _CELL])]
        )
        cost = F.avg_pool2d(logits(network, pixels)[:, :1].sigmoid().square() * _contrast(pixels), _CELL)[
            0, 0
        ]
        places += [(index, *((np.array(cell) + 0.5) * _CELL / _MINED_AT)) for cell in np.ndindex(cost.shape)]
        weights.append(
            (cost / (cost.sum() + 1e-9) ** 0.4).flatten().cpu()
        )  # so that a few photos do not have them all
    return np.array(places, int)[
        torch.multinomial(torch.cat(weights) + 1e-12, _MINED, replacement=True).numpy()
    ]


def _contrast(pixels: Tensor) -> Tensor:
    plane = luma(pixels)
    return (plane - box(plane, 3)).abs()


def _aged(images: np.ndarray, rng: Generator, *, monochrome: bool) -> np.ndarray:
    """Pictures above one another, all faded and toned alike."""
    if rng.random() < (0.45 if monochrome else 0.15):
        images = ageing.faded(images, rng, neutral=monochrome)
    if monochrome and rng.random() < 0.75:
        images = ageing.toned(images, rng, stained=False)
    return images.clip(0, 1).astype(np.float32)


def _on_film(image: np.ndarray, rng: Generator) -> np.ndarray:
    """In grey, and often through a soft lens and with grain."""
    image = ageing.grey(image, rng)
    if rng.random() < 0.35:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.6))
    if rng.random() < 0.45:
        grain = cv2.GaussianBlur(
            rng.standard_normal(image.shape[:2], np.float32), (0, 0), rng.uniform(0.3, 1)
        )
        image = image + (grain * (faults.log_uniform(rng, 1.5, 9) / 255 / grain.std()))[..., None]
    return image.clip(0, 1)


def example(
    clean: np.ndarray,
    shapes: list[np.ndarray],
    worn: bool,
    rng: Generator,
    *,
    old: bool,
    caution: float = _CAUTION,
) -> tuple[np.ndarray, np.ndarray]:
    """The scan; and planes of what is to be filled, what is torn, and the cost of a mistake.

    A mistake costs the damage that it leaves, which shows more in a calm place, or `caution` times the
    detail that a fill would take out. An `old` print has no colours.
    """
    clean = _on_film(clean, rng) if old else clean
    if not (shows_paper := rng.random() < (0.55 if old else 0.15)):
        clean = _aged(clean, rng, monochrome=old)
    hole: np.ndarray = np.zeros(clean.shape[:2], np.float32)
    image, covered = wear.worn(clean, shapes, rng, old=old) if worn else (clean, hole)
    if worn and rng.random() < 0.06:
        image, hole = wear.torn(image, rng)
    both: np.ndarray = np.vstack([image, clean]).clip(0, 1).astype(np.float32)
    both = _aged(both, rng, monochrome=old) if shows_paper else both
    if rng.random() < (0.7 if old else 0.4):  # The scanner's lens, and its sharpening.
        sigma = rng.uniform(0.35, 0.9)
        both, covered = (cv2.GaussianBlur(one, (0, 0), sigma) for one in (both, covered))
        both = both + (both - cv2.GaussianBlur(both, (0, 0), 1.1)) * max(0, rng.uniform(-0.5, 1.2))
    image, clean = np.split(both, 2)
    size = np.abs(image - clean).mean(2)
    marked = (size / _PLAIN).clip(0, 1) * (covered * 6 - 0.3).clip(0, 1) * (1 - hole)
    detail = np.abs(clean - cv2.blur(clean, (7, 7))).mean(2)
    calm = np.exp(-cv2.blur(detail, (11, 11)) / 0.02)
    beside = cv2.dilate(marked, np.ones((3, 3), np.uint8))
    left, needless = (
        (0.5 + 8 * size) * (1 + calm * (2 if old else 0.5)),
        0.5 - 0.3 * beside + caution * detail,
    )
    cost = marked * left + (1 - marked) * needless
    later = [faults.camera_noise(rng, 1, 9)] * (rng.random() < 0.22) + [faults.jpeg(rng, 60, 96)] * (
        rng.random() < (0.45 if old else 0.35)
    )
    later += [faults.white_noise(rng)] * (rng.random() < 0.03)
    image = faults.render(image.clip(0, 1).astype(np.float32), later)
    return faults.quantise(image), np.stack([marked * left / cost, hole, cost], 2).astype(np.float32)


def main(run: Run) -> None:
    photos, shapes, network = Photos(run.photos), wear.real_shapes(run.dust), scratch_finder()
    batch = [(*kind, place in _ON_EYES) for place, kind in enumerate(_BATCH)] * run.batches
    eyes_in = cache(Eyes)

    def picture(photos: Photos, mistakes: np.ndarray, old: bool, eyes: bool, rng: Generator) -> np.ndarray:
        if eyes and eyes_in(photos).faces:
            apart = faults.log_uniform(rng, *((10, 60) if rng.random() < 0.4 else (50, 190)))
            return eyes_in(photos).patch(_SIDE, apart, rng, crisp=1.4)
        if len(mistakes) and rng.random() < 0.55:
            index, row, column = mistakes[rng.integers(len(mistakes))]
            near = photos.around(index, row, column, round(_SIDE / faults.log_uniform(rng, 0.5, 1.5)), rng)
            method = cv2.INTER_AREA if len(near) > _SIDE else cv2.INTER_CUBIC
            return cv2.resize(near, (_SIDE, _SIDE), interpolation=method).clip(0, 1)
        zoom = 1.0 if rng.random() < 0.35 else faults.log_uniform(rng, 0.35, 2.5)
        return _tricky(photos.patch(_SIDE, rng, zoom), rng, old=old)

    def loss(photos: Photos, mistakes: np.ndarray, rng: Generator) -> Tensor:
        examples = (
            example(
                picture(photos, mistakes, old, eyes, rng),
                shapes,
                worn,
                rng,
                old=old,
                caution=_CAUTION_ON_EYES if eyes else _CAUTION,
            )
            for old, worn, eyes in batch
        )
        scans, planes = map(run.batch, zip(*examples, strict=True))
        weight = torch.cat([planes[:, 2:], torch.full_like(planes[:, 2:], 0.15)], 1)
        return 10 * F.binary_cross_entropy_with_logits(logits(network, scans), planes[:, :2], weight)

    if run.tune:
        network.to(run.device).load_state_dict(load_file(WEIGHTS / "scratch_finder.safetensors"))
    else:
        first = replace(run, steps=max(1, run.steps // 3), minutes=run.minutes and run.minutes / 3)
        train("scratch_finder_first", network, partial(loss, photos, np.empty(0)), first, rate=_RATE)
    mined = partial(loss, photos, _mistakes(network, photos, run))
    validation = partial(loss, Photos(run.photos, held_out=True), np.empty(0))
    train("scratch_finder", network, mined, run, rate=_RATE / 6 if run.tune else _RATE, validation=validation)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=9000))
