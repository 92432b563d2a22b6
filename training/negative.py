"""Train the network that knows a film negative and makes its positive. It starts as the one for fading."""

from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor

from sear.imaging import luma
from sear_tools.networks.store import weights_path
from sear_tools.prints import negatives
from sear_tools.prints.colour import SIDE
from training import ageing, camera, faults, good
from training.faults import log_uniform
from training.loop import Run, log_error, train
from training.photos import Photos

_NEGATIVES, _OTHERS = 20, 20  # in a step


def _scene(photos: Photos, rng: Generator) -> np.ndarray:
    frame = photos.whole(SIDE, rng, 0.3 if rng.random() < 0.3 else 0.75, cv2.INTER_NEAREST)
    return frame ** (rng.normal(1, 0.015, 3) * rng.uniform(0.85, 1.15)).astype(np.float32)


def _mask(rng: Generator) -> np.ndarray:
    """The colour of unexposed film, as a scan shows it."""
    green = rng.uniform(0.5, 0.87)
    return rng.uniform(0.6, 1) * np.array([1, green, green * rng.uniform(0.5, 0.98)])


def _developed(scene: np.ndarray, rng: Generator, *, grey: bool) -> np.ndarray:
    """The share of the light that each dye passes. Films and scanners' curves differ, so three laws do."""
    if (law := rng.random()) < 0.55:
        toe = log_uniform(rng, 0.003, 0.12)
        exposure = np.log1p(scene**2.2 / toe) / np.log1p(1 / toe)
    else:
        exposure = scene ** np.float32(log_uniform(rng, 0.6, 1.3))
    exposure = exposure + rng.uniform(0, 0.25) * (rng.random() < 0.4) * (
        exposure.mean(2)[..., None] - exposure
    )
    depth = log_uniform(rng, 0.45, 2.2) * np.exp(rng.normal(0, 0.1, 3) * (not grey))
    return np.exp(-depth * exposure) if law < 0.82 else 1 + np.expm1(-depth) * exposure


def _scanned(frame: np.ndarray, rng: Generator) -> np.ndarray:
    frame = frame + rng.uniform(0, 0.06) * (rng.random() < 0.3) * (1 - frame)
    frame = frame + log_uniform(rng, 0.001, 0.012) * rng.standard_normal(frame.shape, np.float32)
    return faults.quantise(frame.astype(np.float32))


def negative_example(photos: Photos, rng: Generator) -> tuple[np.ndarray, np.ndarray, bool]:
    """The scan, its positive, and whether that is grey."""
    scene, grey = _scene(photos, rng), rng.random() < 0.1
    scene = ageing.grey(scene, rng) if grey else scene.copy()
    margin = int(rng.integers(2, 11)) * (rng.random() < 0.2)  # unexposed film, beside the picture
    scene[:margin] = scene[SIDE - margin :] = 0
    mask = (
        _mask(rng)
        if rng.random() < (0.3 if grey else 0.9)
        else rng.uniform(0.6, 0.9) + rng.normal(0, 0.03, 3)
    )
    return _scanned(_developed(scene, rng, grey=grey) * mask, rng), scene, grey


def other_example(photos: Photos, rng: Generator) -> np.ndarray:
    """A positive that is orange too: by its subject, its light, its age, its tone or a filter."""
    while True:
        scene, kind = _scene(photos, rng), rng.random()
        if kind < 0.3:
            scene = ageing.faded(scene, rng)
        elif kind < 0.45:
            scene = ageing.toned(ageing.faded(ageing.grey(scene, rng), rng, neutral=True), rng)
        elif kind < 0.55:
            scene = camera.miscast(scene, rng)
        elif kind < 0.62:
            scene = camera.miscast((good.low_key, good.foggy)[rng.integers(2)](scene, rng), rng)
        elif kind < 0.67:
            scene = (ageing.faded(scene, rng) if rng.random() < 0.6 else scene) * _mask(rng) ** rng.random()
        red, green, blue = np.quantile(scene[::4, ::4], (0.5, 0.99), (0, 1)).T
        if ((red > 1.1 * blue) & (red > green)).all():
            return _scanned(scene.clip(0, 1) * min(1.0, rng.uniform(0.65, 1.4)), rng)


def main(run: Run) -> None:
    network, count = negatives.negative(), _NEGATIVES * run.batches
    network.load_state_dict(load_file(weights_path("colour")))

    def loss(photos: Photos, rng: Generator) -> Tensor:
        scans, scenes, greys = zip(*(negative_example(photos, rng) for _ in range(count)), strict=True)
        others = [other_example(photos, rng) for _ in range(_OTHERS * run.batches)]
        film, grey = negatives.film_of(run.batch([*scans, *others])), torch.tensor(greys, device=run.device)
        reading = negatives.reading_of(network, film)
        printed = negatives.positive(film[..., ::3, ::3], reading.dyes)[:count]
        printed = printed.lerp(printed.clamp(0, 1), 0.9)
        printed = luma(printed).where(grey[:, None, None, None], printed)
        is_negative = (torch.arange(len(film), device=run.device) < count).float()
        asked = negatives.is_orange(film[..., ::2, ::2]).float()
        return (
            log_error(printed, run.batch(scenes)[..., ::3, ::3], 6e-4)
            + 3 * F.binary_cross_entropy_with_logits(reading.log_odds, is_negative, asked)
            + 0.5 * F.binary_cross_entropy_with_logits(reading.is_grey[:count], grey.float())
        )

    seen, unseen = (partial(loss, Photos(run.photos, held_out=aside)) for aside in (False, True))
    train("negative", network, seen, run, rate=1.5e-3, validation=unseen)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=1500))
