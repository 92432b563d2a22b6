"""Train the network that names wrong light and colour, and tells them from a picture's chosen mood."""

import math
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear import Proxy
from sear.imaging import convolve
from sear.imaging.pixels import to_tensor
from sear_tools.declare import SURE
from sear_tools.judging.fusion import MEMBERS, Fusion, tone_fusion
from sear_tools.judging.symptoms import TONES, of_tone
from training import ageing, faults, frames, fusing, good, lighting
from training.batched.optics import blur_of
from training.cache import cached, cached_each
from training.fusing import Rows
from training.loop import Run, export
from training.photos import Photos
from training.rated import GOOD, Rated, rated_photos

_KINDS = {
    "dark": 8,
    "overexposure": 3,
    "haze": 3,
    "colour_cast": 4,
    "fading": 3,
    "fine": 4,
    "odd": 6,
    "drawn": 2,
}
_BATCH = {"frames": 200, "rated": 70, "clean": 60, "monochrome": 8}
# The shares of good photos in which each may be named where it is expected, named elsewhere, and taken for
# sure. They say how much a needless change weighs against a missed one.
_ACCUSED = (0.08, 0.025, 0.004)
# Times those, for the commonest fault of real photos and for the rarest.
_LEEWAY = {"dark": (1.5, 1.5, 1), "overexposure": (0.6, 0.6, 0.6)}


def _row(image: np.ndarray, levels: dict[str, float] | dict[str, int], fold: int) -> Rows:
    return fusing.row(of_tone(Proxy.of(to_tensor(image)).overview), TONES, levels, fold)


def _frame(sources: list[list[list[np.ndarray]]], rng: Generator) -> Rows:
    fold, kinds = int(rng.integers(MEMBERS)), [kind for kind, count in _KINDS.items() for _ in range(count)]
    images, kind = sources[rng.integers(len(sources))][fold], kinds[rng.integers(len(kinds))]
    if kind == "drawn":
        return _row(good.drawn(frames.reduced(images, 384, 0.7, rng), rng).astype(np.float32), {}, fold)
    frame = frames.frame(partial(_view, images, 32 * int(rng.integers(4, 9))), kind, rng)
    later = [faults.white_noise(rng)] * (rng.random() < 0.08) + [faults.jpeg(rng, 15)] * (rng.random() < 0.15)
    return _row(faults.render(frame.seen, later), frame.levels, fold)


def _view(images: list[np.ndarray], side: int, least: float, rng: Generator) -> np.ndarray:
    """Often with damaged detail. Among real photos that goes with bad light, and must not count as such."""
    image = frames.reduced(images, side, least, rng)
    if rng.random() < 0.1:
        image = image + (faults.rain(rng).render(image).clip(0, 1) - image) * rng.uniform(0.3, 0.8)
    if rng.random() < 0.4:
        blur = blur_of((faults.motion if rng.random() < 0.5 else faults.defocus)(rng))
        image = convolve(image, faults.reduced(blur, rng.uniform(1.5, 3)).kernel)
    return image.clip(0, 1)


def _monochrome(sources: list[list[np.ndarray]], rng: Generator) -> Rows:
    """Black and white is often printed dark on purpose."""
    fold = int(rng.integers(MEMBERS))
    grey = ageing.grey(frames.reduced(sources[fold], 224, 0.35, rng), rng)
    deep = lighting.blurred_or_rainy(grey, rng) ** rng.uniform(1.2, 2.2) * rng.uniform(0.7, 1)
    return _row(deep.astype(np.float32), {}, fold)


def _rated(view: tuple[int, Rated, bool]) -> Rows:
    index, photo, mirrored = view
    return {
        **_row(photo.pixels(mirrored=mirrored), photo.levels, index),
        "score": torch.tensor([photo.score]),
    }


@torch.no_grad()
def examples(run: Run) -> dict[str, Rows]:
    """Half of the simulated frames are of photos that the specialists have not met, and so cannot know."""
    rated, aside = rated_photos(run), Photos(run.photos, held_out=True).images
    known = [fold.images for fold in Photos(run.photos).split(MEMBERS)]
    right = [(i, photo) for i, photo in enumerate(rated) if not any(map(photo.levels.get, TONES))]
    unknown = [
        [*aside[k::MEMBERS], *(photo.pixels() for i, photo in right if i % MEMBERS == k)] or known[k]
        for k in range(MEMBERS)
    ]
    clean = [(image, k) for k in range(MEMBERS) for image in (*known[k], *aside[k::MEMBERS])]
    views = [(i, photo, mirrored) for i, photo in enumerate(rated) for mirrored in (False, True)]
    return {
        "frames": cached("frames", run.scenes, partial(_frame, [known, unknown]), run),
        "monochrome": cached(
            "monochrome", max(MEMBERS, run.scenes // 12), partial(_monochrome, unknown), run
        ),
        "rated": cached_each("rated-tones", views, _rated, run),
        "clean": cached_each("clean-tones", clean, lambda photo: _row(photo[0], {}, photo[1]), run),
    }


def _calibrate(network: Fusion, right: Tensor) -> None:
    """`right` are the logits of photos whose tones need no work."""
    shares = (right.new_tensor(_ACCUSED) * right.new_tensor(_LEEWAY.get(task, 1)) for task in TONES)
    expected, named, sure = torch.stack(
        [column.quantile(1 - share) for column, share in zip(right.T, shares, strict=True)], 1
    )
    gain = math.log(SURE / (1 - SURE)) / (sure - named).clamp(min=0.5)
    network.calibration.copy_(torch.stack([gain, -gain * named, gain * (named - expected)]))


def main(run: Run) -> None:
    network, made = tone_fusion(), examples(run)
    sets = {name: fusing.labelled(rows, run) for name, rows in made.items()}
    fusing.fit("tone_fusion", network, [(rows, _BATCH[name]) for name, rows in sets.items()], run)
    logits = {name: fusing.unseen_logits(network, rows) for name, rows in sets.items()}
    right = [
        logits["frames"][sets["frames"]["truth"].sum(1) == 0],
        logits["rated"][made["rated"]["score"] >= GOOD],
        logits["clean"],
    ]
    _calibrate(network, torch.cat(right))
    export("tone_fusion", network, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=600, scenes=12000))
