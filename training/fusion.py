"""Train the network that makes the diagnosis from a photo's symptoms, on real photos and simulated ones."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear import Proxy
from sear.imaging.pixels import to_tensor
from sear_tools.declare import SURE
from sear_tools.judging.fusion import MEMBERS, Fusion, fusion, row_of
from sear_tools.judging.symptoms import TASKS, Symptoms, symptoms_of
from training import shots
from training.cache import cached, cached_each
from training.loop import Run, export, train
from training.photos import Photos
from training.rated import GOOD, Rated, rated_photos

Rows = dict[str, Tensor]
_BATCH = {"shots": 150, "look-alikes": 56, "streaks": 20, "rated": 50, "clean": 40}
# For what may be a matter of taste: the shares of good photos in which it may be named where it is
# expected, named elsewhere, and taken for sure.
_ACCUSED = {
    "haze": (0.06, 0.04, 0.0025),
    "dark": (0.06, 0.028, 0.006),
    "fading": (0.05, 0.025, 0.004),
    "colour_cast": (0.12, 0.012, 0.0005),
}


def _row(proxy: Proxy, scale: int, levels: dict[str, float], fold: int) -> Rows:
    symptoms = {name: part.half() for name, part in symptoms_of(proxy, scale)._asdict().items()}
    truth = torch.tensor([[levels.get(task, 0.0) for task in TASKS]])
    return {**symptoms, "truth": truth, "fold": torch.tensor([fold])}


def _shot(make: Callable[..., shots.Shot], folds: list[Photos], rng: Generator) -> Rows:
    fold = int(rng.integers(len(folds)))
    shot = make(folds[fold], rng=rng)
    return _row(shot.proxy, shot.scale, shot.levels, fold)


def _rated(view: tuple[int, Rated, bool]) -> Rows:
    index, photo, mirrored = view
    levels = {task: float(level) for task, level in photo.levels.items()}
    row = _row(Proxy.of(to_tensor(photo.pixels(mirrored=mirrored))), 1, levels, index % MEMBERS)
    return {**row, "score": torch.tensor([photo.score])}


def _clean(photo: tuple[int, np.ndarray]) -> Rows:
    return _row(Proxy.of(to_tensor(photo[1])), 1, {}, photo[0])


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


def _labelled(name: str, rows: Rows) -> Rows:
    """With each task's chance of being present, and the weight of that label."""
    truth = rows["truth"]
    present, weight = (truth > 0).float(), truth.isfinite().float()
    if name == "rated":  # The labels' level 1 is borderline, the more so the better people liked the photo.
        slight = (1.15 - rows["score"] / 80).clamp(0.1, 0.8)[:, None]
        present = torch.where(truth == 1, slight, present)
    if name in ("rated", "clean"):  # Nobody looked closely enough to rule these out.
        weight[:, [TASKS.index("noise"), TASKS.index("jpeg")]] = torch.tensor([0.5, 0.15])
    return {
        **{key: rows[key].float() for key in Symptoms._fields},
        "truth": truth,
        "fold": rows["fold"],
        "present": present,
        "weight": weight,
    }


def _symptoms(rows: Rows) -> Symptoms:
    return Symptoms(*(rows[key] for key in Symptoms._fields))


def _loss(network: Fusion, sets: dict[str, Rows], rng: Generator, *, unseen: bool = False) -> Tensor:
    drawn = {name: rng.integers(len(sets[name]["fold"]), size=size) for name, size in _BATCH.items()}
    batch = {key: torch.cat([sets[name][key][drawn[name]] for name in drawn]) for key in sets["shots"]}
    logits, levels = network(_symptoms(batch))
    present, truth = batch["present"].expand_as(logits), batch["truth"].nan_to_num()
    errors = F.binary_cross_entropy_with_logits(logits, present, batch["weight"], reduction="none")
    errors = errors + 0.15 * present * F.huber_loss(levels, truth.expand_as(levels), reduction="none")
    own = batch["fold"] % MEMBERS == torch.arange(MEMBERS, device=logits.device)[:, None]
    return errors[own == unseen].mean()


@torch.no_grad()
def unseen_logits(network: Fusion, rows: Rows) -> Tensor:
    """By the member that has not met the photo."""
    return network(_symptoms(rows))[0][rows["fold"] % MEMBERS, torch.arange(len(rows["fold"]))]


def _calibrate(network: Fusion, good: Tensor) -> None:
    """`good` are the logits of photos whose tones need no work."""
    network.calibration.copy_(torch.tensor([[1.0], [0.0], [0.0]]))
    for task, shares in _ACCUSED.items():
        i = TASKS.index(task)
        expected, named, sure = good[:, i].quantile(1 - good.new_tensor(shares)).tolist()
        gain = math.log(SURE / (1 - SURE)) / max(sure - named, 0.5)
        network.calibration[:, i] = torch.tensor([gain, -gain * named, gain * (named - expected)])
        print(f"{task}: named from {named:.2f}, or {expected:.2f} where expected, and sure from {sure:.2f}")


def main(run: Run) -> None:
    network, made = fusion(), examples(run)
    sets = {
        name: {k: v.to(run.device) for k, v in _labelled(name, rows).items()} for name, rows in made.items()
    }
    inputs = torch.cat([row_of(_symptoms(rows)) for rows in sets.values()])
    network.moments.copy_(torch.stack([inputs.mean(0), inputs.std(0) + 0.01]))
    loss = partial(_loss, network, sets)
    train(
        "fusion", network, loss, run, validation=partial(loss, unseen=True), validation_batches=24, every=100
    )
    liked = unseen_logits(network, sets["rated"])[made["rated"]["score"] >= GOOD]
    _calibrate(
        network, torch.cat([liked, *(unseen_logits(network, sets[n]) for n in ("clean", "look-alikes"))])
    )
    export("fusion", network, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=600, scenes=6000))
