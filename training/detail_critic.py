"""Train the critic of local changes on what the shipped tools produce. Train the tools first."""

from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import critics
from sear_tools.networks.store import fast_precision
from training.candidates import CANDIDATES, SIDE, detail_candidates, known_tools
from training.loop import Run, cached, train
from training.photos import Photos
from training.scenes import scene, soft_scene, tangled_scene

_SCENES, _RIVALS, _SEEN = 8, 3, 56


def critic_loss(guess: critics.Split, truth: critics.Split, floor: float, rivals: int) -> Tensor:
    """Rows come in groups of `rivals` candidates for one input; their order matters most."""
    miss = (guess.gain(floor) - truth.gain(floor)).view(-1, rivals)
    weight = truth.change / (
        truth.change.mean(1, keepdim=True) + truth.rest.mean(1, keepdim=True) / 10 + floor / 10
    )
    zero = torch.zeros_like(miss)
    return (
        0.3 * F.huber_loss(miss, zero, delta=2.0)
        + 1.5 * F.huber_loss(miss - miss.mean(1, keepdim=True), zero, delta=0.6)
        + 3
        * (weight * F.huber_loss(guess.share, truth.share.clamp(-2, 5), reduction="none", delta=0.5)).mean()
        + 0.3 * F.huber_loss((guess.rest + floor).log(), (truth.rest + floor).log())
    )


def main(run: Run) -> None:
    photos, tools, network = Photos(run.photos), known_tools(), critics.detail_critic()
    with torch.no_grad():
        rows = cached(
            "candidates", run.scenes, lambda rng: detail_candidates(scene(photos, rng), tools, rng), run
        )

    first = partial(_loss, network, rows, run)
    train("detail_critic_first", network, first, run, rate=1.5e-3)

    # Then it also meets soft photos that are no fault, on which deblurring only seems to help,
    # and more of the mixes that are hardest to judge.
    def soft(rng: Generator) -> dict[str, Tensor]:
        suspected = [task for task, odds in (("defocus_blur", 0.7), ("jpeg", 0.3)) if rng.random() < odds]
        return detail_candidates(soft_scene(photos, rng), tools, rng, suspected)

    with torch.no_grad():
        harder = [
            cached("soft-candidates", max(1, run.scenes // 4), soft, run),
            cached(
                "tangled-candidates",
                max(1, run.scenes // 4),
                lambda rng: detail_candidates(tangled_scene(photos, rng), tools, rng),
                run,
            ),
        ]
    rows = {key: torch.cat([rows[key][: run.scenes // 2], *(part[key] for part in harder)]) for key in rows}
    both = partial(_loss, network, rows, run)
    train("detail_critic", network, both, replace(run, steps=max(1, run.steps // 3)), rate=7e-4)


def _loss(network: critics.DetailCritic, rows: dict[str, Tensor], run: Run, rng: Generator) -> Tensor:
    scenes = torch.from_numpy(rng.integers(len(rows["after"]), size=(_SCENES, 1))).expand(-1, _RIVALS)
    rivals = torch.from_numpy(rng.permutation(CANDIDATES)[:_RIVALS])
    top, left = rng.integers(SIDE - _SEEN + 1, size=2)
    mirrored = [dim for dim in (-1, -2) if rng.random() < 0.5]
    colours = torch.from_numpy(rng.permutation(3))
    before, after, truth = (
        part[..., colours, top : top + _SEEN, left : left + _SEEN]
        .flatten(0, 2)
        .flip(mirrored)
        .float()
        .to(run.device)
        for part in (rows["before"][scenes], rows["after"][scenes, rivals], rows["truth"][scenes])
    )
    with fast_precision(run.device):
        guess = network(before, after, 2)
    return critic_loss(
        guess, critics.true_split(before, after, truth).joined(2), critics.DETAIL_FLOOR, _RIVALS
    )


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=12000, scenes=6000))
