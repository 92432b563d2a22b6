"""What the recipes of the diagnoser's two networks share. Each set of examples is a dict of rows."""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.judging.fusion import MEMBERS, Fusion, row_of
from sear_tools.judging.symptoms import Symptoms
from training.loop import Run, train

Rows = dict[str, Tensor]


def row(symptoms: Symptoms, tasks: Sequence[str], levels: Mapping[str, float], fold: int) -> Rows:
    truth = torch.tensor([[float(levels.get(task, 0)) for task in tasks]])
    halves = {name: part.half() for name, part in symptoms._asdict().items()}
    return {**halves, "truth": truth, "fold": torch.tensor([fold % MEMBERS])}


def labelled(rows: Rows, run: Run, weights: Sequence[float] = (1.0,)) -> Rows:
    """With each degradation's chance of being present, and the weight of that label."""
    truth = rows["truth"]
    present = (truth > 0).float()
    if "score" in rows:  # The labels' level 1 is borderline, the more so the better people liked the photo.
        present = torch.where(truth == 1, (1.15 - rows["score"] / 80).clamp(0.1, 0.8)[:, None], present)
    made = {key: rows[key].float() for key in Symptoms._fields} | {"fold": rows["fold"], "present": present}
    made |= {"truth": truth.nan_to_num(), "weight": torch.tensor(weights) * truth.isfinite()}
    return {key: part.to(run.device) for key, part in made.items()}


def _symptoms(rows: Rows) -> Symptoms:
    return Symptoms(*(rows[key] for key in Symptoms._fields))


def _loss(network: Fusion, sets: Sequence[tuple[Rows, int]], rng: Generator, *, unseen: bool) -> Tensor:
    drawn = [(rows, rng.integers(len(rows["fold"]), size=count)) for rows, count in sets]
    batch = {key: torch.cat([rows[key][chosen] for rows, chosen in drawn]) for key in sets[0][0]}
    logits, levels = network(_symptoms(batch))
    present, truth = (batch[key].expand_as(logits) for key in ("present", "truth"))
    errors = F.binary_cross_entropy_with_logits(logits, present, batch["weight"], reduction="none")
    errors = errors + 0.15 * present * F.huber_loss(levels, truth, reduction="none")
    own = batch["fold"] % MEMBERS == torch.arange(MEMBERS, device=logits.device)[:, None]
    return errors[own == unseen].mean()


def fit(name: str, network: Fusion, sets: Sequence[tuple[Rows, int]], run: Run) -> None:
    """Each set comes with the number of its rows in a batch."""
    inputs = torch.cat([row_of(_symptoms(rows)) for rows, _ in sets])
    network.moments.copy_(torch.stack([inputs.mean(0), inputs.std(0) + 0.01]))
    seen, unseen = (partial(_loss, network, sets, unseen=aside) for aside in (False, True))
    train(name, network, seen, run, validation=unseen, validation_batches=24, every=100)


@torch.no_grad()
def unseen_logits(network: Fusion, rows: Rows) -> Tensor:
    """By the member that has not met the photo."""
    return network(_symptoms(rows))[0][rows["fold"] % MEMBERS, torch.arange(len(rows["fold"]))]
