"""Train the critic of local changes on what the shipped tools produce. Train the tools first."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear import Tool
from sear_tools.judging import critics, detail_critic, provenance
from sear_tools.judging.critics import CELL
from sear_tools.networks.store import fast_precision
from training import scenes
from training.candidates import CANDIDATES, SIDE, detail_candidates, known_tools
from training.loop import Run, cached, train
from training.photos import Photos

_SCENES, _RIVALS, _SEEN = 8, 3, 56
_NAMELESS = 0.15  # the share of candidates whose tools it is not told, so that it learns to judge a stranger


# How often each kind of scene is drawn, and how often a diagnosis might suspect it of each fault.
_KINDS: dict[Callable[[Photos, Generator], scenes.Scene], tuple[float, dict[str, float]]] = {
    scenes.scene: (4, {}),
    scenes.tangled_scene: (3, {}),
    scenes.web_scene: (1.6, {}),
    scenes.soft_scene: (0.9, {"defocus_blur": 0.6, "jpeg": 0.3}),
    scenes.good_scene: (0.6, {"noise": 0.7, "jpeg": 0.5, "rain": 0.3}),
    scenes.enlarged_scene: (0.5, {"defocus_blur": 0.9, "jpeg": 0.3, "motion_blur": 0.3}),
    scenes.shaken_scene: (0.7, {}),
}


def _ranking_loss(miss: Tensor, rivals: int) -> Tensor:
    """Of errors in decibels, in groups of `rivals` candidates for one input. Their order matters most."""
    miss = miss.view(-1, rivals)
    zero = torch.zeros_like(miss)
    return 0.4 * F.huber_loss(miss, zero, delta=2.0) + 1.5 * F.huber_loss(
        miss - miss.mean(1, keepdim=True), zero, delta=0.8
    )


def critic_loss(guess: critics.Split, truth: critics.Split, floor: float, rivals: int) -> Tensor:
    weight = truth.change / (
        truth.change.mean(1, keepdim=True) + truth.rest.mean(1, keepdim=True) / 10 + floor / 10
    )
    shares = F.huber_loss(guess.share, truth.share.clamp(-2, 5), reduction="none", delta=0.5)
    return (
        _ranking_loss(guess.gain(floor) - truth.gain(floor), rivals)
        + 3 * (weight * shares).mean()
        + 0.3 * F.huber_loss((guess.rest + floor).log(), (truth.rest + floor).log())
    )


def _candidates(photos: Photos, tools: list[Tool], small: bool, rng: Generator) -> dict[str, Tensor]:
    """Of a scene with or without an enlargement, as `small` asks."""
    while True:
        odds = np.array([odds for odds, _ in _KINDS.values()])
        make = list(_KINDS)[rng.choice(len(odds), p=odds / odds.sum())]
        case = make(photos, rng)
        if (case.scale > 1) == small:
            suspected = [task for task, chance in _KINDS[make][1].items() if rng.random() < chance]
            return detail_candidates(case, tools, rng, suspected)


def main(run: Run) -> None:
    photos, tools, network = Photos(run.photos), known_tools(), detail_critic.detail_critic()
    with torch.no_grad():
        parts = [
            cached(
                f"{kind}-candidates",
                max(1, round(share * run.scenes)),
                partial(_candidates, photos, tools, kind == "small"),
                run,
            )
            for kind, share in (("large", 0.7), ("small", 0.3))
        ]
    rows = {key: torch.cat([part.pop(key) for part in parts]).to(run.device) for key in list(parts[0])}
    train("detail_critic", network, partial(_loss, network, rows, run), run, rate=1e-3)


def _loss(network: detail_critic.DetailCritic, rows: dict[str, Tensor], run: Run, rng: Generator) -> Tensor:
    drawn = rng.integers(len(rows["facts"]), size=(_SCENES * run.batches, 1))
    chosen = torch.from_numpy(drawn).expand(-1, _RIVALS)
    rivals = torch.from_numpy(2 + rng.permutation(CANDIDATES)[:_RIVALS])
    top, left = rng.integers((SIDE - _SEEN) // CELL + 1, size=2)
    mirrored = [dim for dim in (-1, -2) if rng.random() < 0.5]
    turned, facts = rng.random() < 0.3, rows["facts"][chosen].flatten(0, 1)
    facts = facts + 0.15 * torch.randn_like(facts)  # Or it knows each scene again by them.

    def cut(key: str, which: Tensor | int, cell: int) -> Tensor:
        down, across = (slice(start * cell, (start + _SEEN // CELL) * cell) for start in (top, left))
        part = rows[key][..., down, across][chosen, which].flatten(0, 2).flip(mirrored).float()
        return part.mT if turned else part

    steps = rows["steps"][chosen, rivals - 2].flatten(0, 1)
    steps = steps.where(torch.rand_like(steps[:, :1]) > _NAMELESS, provenance.unknown(steps))
    colours = rng.permutation(3).tolist() if rng.random() < 0.5 else [0, 1, 2]
    before, truth, after = (cut("patches", which, CELL)[:, colours] for which in (0, 1, rivals))
    with fast_precision(run.device):
        split, look = network(before, after, facts, steps)
    true_split = critics.Split(
        *(part.reshape_as(split.change) for part in critics.true_split(before, after, truth))
    )
    true_look = detail_critic.Look(
        *(cut("distances", which, 1).reshape_as(split.change) for which in (0, rivals))
    )
    places = sum(
        F.huber_loss(
            (guess + detail_critic.LOOK_FLOOR).log(), (true + detail_critic.LOOK_FLOOR).log(), delta=0.5
        )
        for guess, true in zip(look, true_look, strict=True)
    )
    ranking = _ranking_loss(2 * (look.gain() - true_look.gain()), _RIVALS)
    return critic_loss(split, true_split, detail_critic.FLOOR, _RIVALS) + ranking + 2 * places


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=6000, scenes=7500))
