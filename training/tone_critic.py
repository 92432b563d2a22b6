"""Train the critic of changes in exposure and haze on what the shipped tools produce. Train `tone` first.

It sees faulty frames only. The scorer weighs in the chance that a frame was fine, which it has from `tone`.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from numpy.random import Generator
from torch import Tensor

from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.plugins.tool import Tool
from sear_tools.judging import critics
from sear_tools.light import tone
from sear_tools.networks.store import load
from training.candidates import draw_step, known_tools
from training.detail_critic import critic_loss
from training.loop import Run, cached, train
from training.photos import Photos
from training.tone import example

_RIVALS = 4
_SIDE = 32


def _candidates(photos: Photos, tools: Sequence[Tool], rng: Generator) -> dict[str, Tensor]:
    reader = load(tone.tone, torch.device("cpu"))
    kind = tone.TASKS[rng.integers(2)]
    seen, _, clean = (to_tensor(image.clip(0, 1)) for image in example(photos, kind, rng))
    source = Proxy.of(seen)
    source = replace(source, crops=source.crops[..., :1, :1], plain=source.crops[..., :1, :1])
    results = []
    for _ in range(_RIVALS):
        step = draw_step(tools, kind if rng.random() < 0.9 else tone.TASKS[rng.integers(2)], rng)
        result = runner.run_on_proxy(step, runner.fit(step.tool, source), source).overview
        if rng.random() < 0.35:  # somebody else's tool: another curve, perhaps a cast or an uneven hand
            result = seen.lerp(result, rng.uniform(0, 1.2)).clamp(1e-4, 1) ** rng.uniform(0.6, 1.3)
            cast = torch.from_numpy(rng.normal(1, 0.06, (3, 1, 1))).float()
            uneven = (
                0.75 + resize(torch.from_numpy(rng.random((1, 1, 4, 4))).float(), tone.SIDE, tone.SIDE) / 2
            )
            result = (result * (cast, uneven, 1)[rng.integers(3)]).clamp(0, 1)
        results.append(result)
    after = torch.cat(results)
    start, end, goal = (
        resize(image, _SIDE, _SIDE).expand(_RIVALS, -1, -1, -1) for image in (seen, after, clean)
    )
    truth = critics.true_split(start, end, goal, _SIDE)
    return {
        "features": critics.tone_features(reader(seen), reader(after), seen, after)[None],
        "truth": torch.cat(truth, 1)[None],
    }


def main(run: Run) -> None:
    photos, tools, network = Photos(run.photos), known_tools(), critics.tone_critic()
    with torch.no_grad():
        rows = cached("tone-candidates", run.scenes, lambda rng: _candidates(photos, tools, rng), run)

    def loss(rng: Generator) -> Tensor:
        chosen = torch.from_numpy(rng.integers(run.scenes, size=64))
        features, truth = (rows[key][chosen].flatten(0, 1).to(run.device) for key in ("features", "truth"))
        return critic_loss(network(features), critics.Split(*truth.split(1, 1)), critics.TONE_FLOOR, _RIVALS)

    train("tone_critic", network, loss, run)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=3000, scenes=8000))
