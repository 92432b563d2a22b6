"""Train the network that names noise, JPEG, blur and rain, and calibrate it on held-out photos."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear_tools.blur import spectrum
from sear_tools.judging import detail
from sear_tools.networks.store import fast_precision, load
from training.loop import Run, export, train
from training.survey import SIDE, survey

_SEEN = 64


def main(run: Run) -> None:
    count, network = max(1, run.scenes // 15), detail.detail()
    seen, held_out = survey(run, run.scenes), survey(run, count, held_out=True)
    network.trunk.load_state_dict(load(spectrum.blur, run.device).trunk.state_dict())

    def read(
        rows: dict[str, Tensor], chosen: Tensor, top: int, left: int, side: int
    ) -> tuple[Tensor, Tensor]:
        crops = (
            rows["crops"][chosen, :, top : top + side, left : left + side].flatten(0, 1).permute(0, 3, 1, 2)
        )
        inputs = (crops / 255, rows["spectrum"][chosen].float(), rows["small"][chosen])
        if network.training:  # Or it knows each scene again by its spectrum and its colours.
            pixels, spectra = (
                inputs[0].flip([1] * int(torch.randint(2, ()))),
                inputs[1] + 0.15 * torch.randn_like(inputs[1]),
            )
            if torch.rand(()) < 0.5:
                pixels, spectra = pixels.flip(-1), spectra.flip(-1).roll(1, -1)
            inputs = (pixels, spectra, inputs[2])
        network.temperature.fill_(1)
        with fast_precision(run.device):
            return network(*(part.to(run.device) for part in inputs))

    def loss(rows: dict[str, Tensor], rng: Generator) -> Tensor:
        chosen = torch.from_numpy(rng.integers(len(rows["small"]), size=24))
        top, left = (8 * rng.integers((SIDE - _SEEN) // 8 + 1, size=2)).tolist()
        logits, levels = read(rows, chosen, top, left, _SEEN)
        truth = rows["levels"][chosen].to(run.device)
        present, known = (truth > 0).float(), truth.isfinite().float()
        return (
            3 * F.binary_cross_entropy_with_logits(logits, present, known)
            + ((levels - truth.nan_to_num()).square() * present).mean()
        )

    rate = 8e-4 if run.tune else 1.5e-3
    train("detail", network, partial(loss, seen), run, rate, validation=partial(loss, held_out))

    with torch.no_grad():
        logits = torch.cat(
            [read(held_out, part, 0, 0, SIDE)[0].cpu() for part in torch.arange(count).split(50)]
        )
    present, known = (held_out["levels"] > 0).float(), held_out["levels"].isfinite().float()
    temperatures = torch.from_numpy(np.geomspace(0.5, 4, 40)).float()
    losses = [
        F.binary_cross_entropy_with_logits(logits / t, present, known, reduction="none").mean(0)
        for t in temperatures
    ]
    network.temperature.copy_(temperatures[torch.stack(losses).argmin(0)])
    print("temperatures", network.temperature.tolist())
    export("detail", network, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=6000, scenes=24000))
