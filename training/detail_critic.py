"""Train the critic of local changes on what the shipped tools produce. Train the tools first."""

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.networks import critics
from sear_tools.networks.store import fast_precision
from training.candidates import CANDIDATES, SIDE, detail_candidates, known_tools
from training.loop import Run, cached, train
from training.photos import Photos
from training.scenes import scene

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

    def loss(rng: Generator) -> Tensor:
        scenes = torch.from_numpy(rng.integers(run.scenes, size=(_SCENES, 1))).expand(-1, _RIVALS)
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

    train("detail_critic", network, loss, run, rate=1.5e-3)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=12000, scenes=6000))
