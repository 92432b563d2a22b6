"""Train the network that names darkness and haze, and tells them from a picture's chosen mood."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging import luma
from sear_tools.judging.tone_diagnoser import MEMBERS, statistics, tone_diagnoser
from sear_tools.light.tone import SIDE, TASKS
from training import good, graphics, lighting
from training.loop import Run, cached, train
from training.photos import Photos

_KINDS = ["photo"] * 12 + ["drawn"] * 3 + ["moody"] * 3 + ["haze"] * 6 + ["dark"] * 8


def _exposed(photos: Photos, rng: Generator) -> np.ndarray:
    """Each view gets its own exposure and white balance."""
    frame = photos.whole(SIDE, rng)
    if rng.random() < 0.05:
        frame = frame.mean(2, keepdims=True).repeat(3, 2)
    power = rng.normal(1, 0.03, 3) * rng.uniform(0.85, 1.12)
    return (frame ** power.astype(np.float32) * rng.uniform(0.96, 1.08)).clip(0, 1)


def _example(photos: Photos, kind: str, rng: Generator) -> tuple[np.ndarray, np.ndarray, bool]:
    """The frame, the one to aim for, and whether it is surely a fault: mist, dusk and backlight never are."""
    clean = _exposed(photos, rng)
    if kind == "drawn":
        draw = (graphics.screenshot, graphics.starry)[rng.integers(2)]
        clean = draw(photos.whole(2 * SIDE, rng), rng).reshape(SIDE, 2, SIDE, 2, 3).mean((1, 3))
    elif kind == "moody":
        clean = (good.low_key, good.foggy)[rng.integers(2)](clean, rng)
    else:
        clean = lighting.blurred_or_rainy(clean, rng)
    if kind == "haze":
        distant = rng.random() < 0.4
        return lighting.hazy(clean, rng, distant=distant), clean, not distant
    if kind == "dark":
        sort = rng.random() ** 0.85
        frame, aim = lighting.darkened(clean, sort, rng)
        # Even at dusk, nobody means a frame to hold nothing bright at all.
        return frame, aim, sort < lighting.UNDEREXPOSED or bool(frame.max() < 0.7)
    return clean, clean, False


def _rows(folds: list[Photos], run: Run, rng: Generator) -> dict[str, Tensor]:
    fold = int(rng.integers(len(folds)))
    frames, aims, sure = zip(*(_example(folds[fold], kind, rng) for kind in _KINDS), strict=True)
    seen = run.batch(lighting.noisy(frame, rng).astype(np.float32).clip(0, 1) for frame in frames).cpu()
    present = torch.tensor([[kind == task for task in TASKS] for kind in _KINDS])
    photo = torch.tensor([kind == "photo" for kind in _KINDS])
    # A suggestion to brighten a night picture, or to clear a misty one, is hardly a mistake.
    misty = seen.amin(1).flatten(1).quantile(0.02, 1) > 0.25
    moody = torch.stack([misty, luma(seen).flatten(1).median(1).values < 0.16], 1)
    forgiven = moody & torch.tensor([kind in ("photo", "moody") for kind in _KINDS])[:, None]
    return {
        "features": statistics(seen).half(),
        "fold": torch.full((len(_KINDS),), fold),
        "photo": photo,
        "present": present,
        "weight": 1 - 0.85 * forgiven,
        "unintended": present & torch.tensor(sure)[:, None],
        "level": lighting.level(run.batch(frames), run.batch(aims)).float().cpu(),
    }


def main(run: Run) -> None:
    folds, network = Photos(run.photos).split(MEMBERS), tone_diagnoser()
    rows = cached("tone-survey", max(1, run.scenes // len(_KINDS)), lambda rng: _rows(folds, run, rng), run)
    rows = {key: row.to(run.device) for key, row in rows.items()}

    def loss(rng: Generator, *, unseen: bool = False) -> Tensor:
        chosen = torch.from_numpy(rng.integers(len(rows["fold"]), size=256))
        batch = {key: row[chosen].float() for key, row in rows.items()}
        verdict = network(batch["features"] + 0.15 * torch.randn_like(batch["features"]))
        present, unintended = (batch[key].expand_as(verdict.present) for key in ("present", "unintended"))
        errors = (
            F.binary_cross_entropy_with_logits(verdict.present, present, batch["weight"], reduction="none")
            + F.binary_cross_entropy_with_logits(verdict.unintended, unintended, reduction="none")
            + 0.2 * present * (verdict.level - batch["level"][:, None]).square()
        )
        own = batch["fold"] == torch.arange(MEMBERS, device=run.device)[:, None]
        return (errors * (own == unseen)[..., None]).mean()

    train("tone_diagnoser", network, loss, run, rate=2e-3, validation=partial(loss, unseen=True))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=2000, scenes=64000))
