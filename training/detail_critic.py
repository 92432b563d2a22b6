"""Train the critic of local changes on what the shipped tools produce. Train the tools first."""

from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.judging import critics, detail_critic
from sear_tools.judging.critics import CELL
from sear_tools.networks.store import fast_precision
from training.candidates import CANDIDATES, SCENES, SIDE, detail_examples
from training.loop import Run, train

_SCENES, _RIVALS, _SEEN = 8, 3, 72


def _ranking_loss(guess: Tensor, truth: Tensor, rivals: int) -> Tensor:
    """Of gains in decibels, in groups of `rivals` candidates for one input. Their order matters most.

    The last term keeps the small gains, which decide whether a step is worth taking, from being drowned.
    """
    miss = (guess - truth).view(-1, rivals)
    zero = torch.zeros_like(miss)
    return (
        0.4 * F.huber_loss(miss, zero, delta=2.0)
        + 1.5 * F.huber_loss(miss - miss.mean(1, keepdim=True), zero, delta=0.8)
        + F.huber_loss((2 * guess).asinh(), (2 * truth).asinh(), delta=0.5)
    )


def critic_loss(guess: critics.Split, truth: critics.Split, floor: float, rivals: int) -> Tensor:
    weight = truth.change / (
        truth.change.mean(1, keepdim=True) + truth.rest.mean(1, keepdim=True) / 10 + floor / 10
    )
    shares = F.huber_loss(guess.share, truth.share.clamp(-2, 5), reduction="none", delta=0.5)
    return (
        _ranking_loss(guess.gain(floor), truth.gain(floor), rivals)
        + 3 * (weight * shares).mean()
        + 0.3 * F.huber_loss((guess.rest + floor).log(), (truth.rest + floor).log())
    )


def main(run: Run) -> None:
    network = detail_critic.detail_critic()
    seen, unseen = (
        {key: row.to(run.device) for key, row in detail_examples(run, held_out=held_out).items()}
        for held_out in (False, True)
    )
    loss, validation = (partial(_loss, network, rows, run) for rows in (seen, unseen))
    train(
        "detail_critic",
        network,
        loss,
        run,
        6e-4 if run.tune else 1e-3,
        validation=validation,
        validation_batches=40,
    )


def _loss(network: detail_critic.DetailCritic, rows: dict[str, Tensor], run: Run, rng: Generator) -> Tensor:
    drawn = rng.integers(len(rows["facts"]), size=(_SCENES * run.batches, 1))
    chosen = torch.from_numpy(drawn).expand(-1, _RIVALS)
    rivals = torch.from_numpy(2 + rng.permutation(CANDIDATES)[:_RIVALS])
    top, left = rng.integers((SIDE - _SEEN) // CELL + 1, size=2)
    mirrored = [dim for dim in (-1, -2) if rng.random() < 0.5]
    turned, facts = rng.random() < 0.3, rows["facts"][chosen].flatten(0, 1)
    if network.training:  # Or it knows each scene again by them.
        facts = facts + 0.15 * torch.randn_like(facts)

    def cut(key: str, which: Tensor | int, cell: int) -> Tensor:
        down, across = (slice(start * cell, (start + _SEEN // CELL) * cell) for start in (top, left))
        part = rows[key][..., down, across][chosen, which].flatten(0, 1).flip(mirrored).float()
        return part.mT if turned else part

    colours = rng.permutation(3).tolist() if rng.random() < 0.5 else [0, 1, 2]
    before, truth, after = (cut("patches", which, CELL)[:, colours] for which in (0, 1, rivals))
    with fast_precision(run.device):
        split, look = network(before, after, facts)
    true_look = detail_critic.Look(*(cut("distances", which, 1).flatten(1) for which in (0, rivals)))
    places = sum(
        F.huber_loss(
            (guess + detail_critic.LOOK_FLOOR).log(), (true + detail_critic.LOOK_FLOOR).log(), delta=0.5
        )
        for guess, true in zip(look, true_look, strict=True)
    )
    fidelity = critic_loss(split, critics.true_split(before, after, truth), detail_critic.FLOOR, _RIVALS)
    return fidelity + _ranking_loss(2 * look.gain(), 2 * true_look.gain(), _RIVALS) + 2 * places


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000, scenes=SCENES))
