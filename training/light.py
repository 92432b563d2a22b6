"""Train the network that names and undoes a wrong exposure, haze and a wrong white balance."""

from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.imaging import luma
from sear_tools.light.grading import CORRECTIONS
from sear_tools.light.network import SIDE, TASKS, light
from training import frames
from training.loop import Run, train
from training.photos import Photos

# Each correction also meets frames that need none, so that it does little when it is tried by mistake.
_BATCH = {"dark": 16, "overexposure": 12, "haze": 14, "colour_cast": 14}
_RIGHT = ["fine", "fine", "fine", "odd", "odd"]
_WEIGHT_OF_RIGHT = 0.15
_FLOOR = 8e-4
_OF_COLOUR = 3.0  # Squared error alone cares little whether skin comes out grey.
_STRIDE = 4  # The loss looks at one pixel for each cell of the maps.


def main(run: Run) -> None:
    network = light()
    groups = {task: ([task] * count + _RIGHT) * run.batches for task, count in _BATCH.items()}
    kinds = [kind for task in TASKS for kind in groups[task]]
    sizes = [len(groups[task]) for task in TASKS]
    weights = torch.tensor([1 if kind in TASKS else _WEIGHT_OF_RIGHT for kind in kinds], device=run.device)

    def loss(photos: Photos, rng: Generator) -> Tensor:
        def view(least: float, rng: Generator) -> np.ndarray:
            return photos.whole(2 * SIDE, rng, least, cv2.INTER_LINEAR)[::2, ::2].copy()

        made = [frames.frame(view, kind, rng) for kind in kinds]
        seen, aims = run.batch(one.seen for one in made), run.batch(one.aim for one in made)
        levels = seen.new_tensor([[one.levels.get(task, 0) for task in TASKS] for one in made])
        reading = network(seen.contiguous())
        seen, aims = (part[..., 2::_STRIDE, 2::_STRIDE].contiguous() for part in (seen, aims))
        results, expected = [], []
        for i, rows in enumerate(torch.arange(len(kinds)).split(sizes)):
            results.append(
                CORRECTIONS[TASKS[i]](seen[rows], reading.numbers[rows, i], reading.planes[rows, i])
            )
            expected.append(reading.log_errors[rows, i])
        result = torch.cat(results)
        misses = result.lerp(result.clamp(0, 1), 0.9) - aims
        squares, of_colour = (each.square().mean((1, 2, 3)) for each in (misses, misses - luma(misses)))
        errors = (squares + _OF_COLOUR * of_colour + _FLOOR).log()
        errors = errors + 0.1 * (torch.cat(expected) - (squares.detach() + _FLOOR).log()).square()
        slopes, planes = reading.numbers[:, :2, 2:16], reading.planes
        return (
            (weights * errors).sum() / weights.sum()
            + 0.3 * slopes.diff().square().mean()
            + 0.3 * (planes.diff().square().mean() + planes.diff(dim=-2).square().mean())
            + 0.1 * planes[:, TASKS.index("dark")].square().mean()
            + 2 * F.binary_cross_entropy_with_logits(reading.logits, (levels > 0).float())
            + 0.3 * ((levels > 0) * (reading.levels - levels).square()).mean()
        )

    seen, unseen = (partial(loss, Photos(run.photos, held_out=aside)) for aside in (False, True))
    train(
        "light",
        network,
        seen,
        run,
        rate=4e-4 if run.tune else 2e-3,
        validation=unseen,
        validation_batches=16,
        every=500,
    )


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=10000))
