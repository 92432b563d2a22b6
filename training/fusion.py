"""Train the network that names noise, compression, blur and rain, on real photos and simulated ones."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.random import Generator

from sear import Proxy
from sear.imaging.pixels import to_tensor
from sear_tools.judging.fusion import MEMBERS, fusion
from sear_tools.judging.symptoms import DETAILS, of_detail
from training import fusing, shots
from training.cache import cached, cached_each
from training.fusing import Rows
from training.loop import Run
from training.photos import Photos
from training.rated import Rated, rated_photos

_BATCH = {"shots": 150, "look-alikes": 56, "streaks": 20, "rated": 50, "clean": 40}
# Nobody looked closely enough at the real photos to rule out these two.
_OF_REAL = [{"noise": 0.5, "jpeg": 0.15}.get(task, 1.0) for task in DETAILS]


def _shot(make: Callable[..., shots.Shot], folds: list[Photos], rng: Generator) -> Rows:
    fold = int(rng.integers(len(folds)))
    shot = make(folds[fold], rng=rng)
    return fusing.row(of_detail(shot.proxy, shot.scale), DETAILS, shot.levels, fold)


def _rated(view: tuple[int, Rated, bool]) -> Rows:
    index, photo, mirrored = view
    symptoms = of_detail(Proxy.of(to_tensor(photo.pixels(mirrored=mirrored))), 1)
    return {**fusing.row(symptoms, DETAILS, photo.levels, index), "score": torch.tensor([photo.score])}


def _clean(photo: tuple[int, np.ndarray]) -> Rows:
    return fusing.row(of_detail(Proxy.of(to_tensor(photo[1])), 1), DETAILS, {}, photo[0])


@torch.no_grad()
def examples(run: Run) -> dict[str, Rows]:
    folds = Photos(run.photos).split(MEMBERS)
    camera = Photos(run.camera) if run.camera else folds[0]
    views = [(i, photo, mirrored) for i, photo in enumerate(rated_photos(run)) for mirrored in (False, True)]
    every = [*folds, Photos(run.photos, held_out=True)]
    clean = [(fold, image) for fold, photos in enumerate(every) for image in photos.images]
    return {
        "shots": cached("shots", run.scenes, partial(_shot, partial(shots.shot, camera=camera), folds), run),
        "look-alikes": cached(
            "look-alikes", max(1, run.scenes // 3), partial(_shot, shots.look_alike, folds), run
        ),
        "streaks": cached("streaks", max(1, run.scenes // 6), partial(_shot, shots.streaked, folds), run),
        "rated": cached_each("rated-symptoms", views, _rated, run),
        "clean": cached_each("clean-symptoms", clean, _clean, run),
    }


def main(run: Run) -> None:
    sets = [
        (fusing.labelled(rows, run, _OF_REAL if name in ("rated", "clean") else [1.0]), _BATCH[name])
        for name, rows in examples(run).items()
    ]
    fusing.fit("fusion", fusion(), sets, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=600, scenes=6000))
