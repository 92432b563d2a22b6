"""Train the critic of changes in tone and colour on what the shipped tools produce. Train the tools first."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.plugins.tool import Tool
from sear_tools.judging import critics, tone_critic
from training import faults, lighting, shots
from training.candidates import draw_step, known_tools
from training.detail_critic import critic_loss
from training.loop import Run, cached, train
from training.photos import Photos

Results = tuple[Proxy, list[Proxy], critics.Split]
_RIVALS = 4
_SIDE = 32
_TONES = {"dark": 0.36, "haze": 0.22, "fading": 0.16, "colour_cast": 0.12, "fine": 0.12, "moody": 0.02}
_TASKS = list(_TONES)[:4]


def tone_results(photos: Photos, tools: Sequence[Tool], rng: Generator, *, whole: bool = False) -> Results:
    """A scene, its rival results, and the truth about each. The crops are of use only if it is `whole`."""
    kind = rng.choice(list(_TONES), p=list(_TONES.values()))
    frame = shots.framed(photos, rng, (400, 560) if whole else (150, 200))
    frame, aim = shots.toned(lighting.blurred_or_rainy(frame, rng), kind, rng)
    seen = to_tensor(faults.quantise(lighting.noisy(frame, rng)))
    return _rivals(seen, to_tensor(aim), kind, tools, rng, whole=whole)


def _look_alike(photos: Photos, tools: Sequence[Tool], rng: Generator) -> Results:
    """A scene whose tones only look wrong, so that every change of them is a loss."""
    seen = to_tensor(shots.odd_toned(photos, rng, (240, 300)))
    return _rivals(seen, seen, "fine", tools, rng, whole=False)


def _rivals(
    seen: Tensor, aim: Tensor, kind: str, tools: Sequence[Tool], rng: Generator, *, whole: bool
) -> Results:
    source = Proxy.of(seen)
    if not whole:
        source = replace(source, crops=source.crops[..., :1, :1], plain=source.crops[..., :1, :1])
    results = []
    for _ in range(_RIVALS):
        step = draw_step(tools, kind if kind in _TASKS and rng.random() < 0.9 else rng.choice(_TASKS), rng)
        result = runner.run_on_proxy(step, runner.fit(step.tool, source), source)
        if not whole and rng.random() < 0.35:
            result = replace(result, overview=_spoiled(source.overview, result.overview, rng))
        results.append(result)
    start, end, goal = (
        resize(image, _SIDE, _SIDE).expand(_RIVALS, -1, -1, -1)
        for image in (seen, torch.cat([result.overview for result in results]), aim)
    )
    return source, results, critics.true_split(start, end, goal, _SIDE)


def _candidates(scene: Callable[[Generator], Results], rng: Generator) -> dict[str, Tensor]:
    source, results, truth = scene(rng)
    return {
        "features": torch.cat([tone_critic.features_of(source.overview, one.overview) for one in results])[
            None
        ],
        "truth": torch.cat(truth, 1)[None],
    }


def _spoiled(seen: Tensor, result: Tensor, rng: Generator) -> Tensor:
    """Somebody else's tool: a part of the change or another curve, perhaps with a cast or an uneven hand."""
    result = seen.lerp(result, rng.uniform(0, 1.2)).clamp(1e-4, 1)
    if rng.random() < 0.3:
        return result
    cast = torch.from_numpy(rng.normal(1, faults.log_uniform(rng, 0.03, 0.2), (3, 1, 1))).float()
    uneven = 0.75 + resize(torch.from_numpy(rng.random((1, 1, 4, 4))).float(), *seen.shape[-2:]) / 2
    return (result ** rng.uniform(0.6, 1.3) * (cast, uneven, 1)[rng.integers(3)]).clamp(0, 1)


def main(run: Run) -> None:
    network = tone_critic.tone_critic()

    def examples(name: str, count: int, *, held_out: bool) -> dict[str, Tensor]:
        given = Photos(run.photos, held_out=held_out), known_tools()
        with torch.no_grad():
            usual = cached(name, count, partial(_candidates, partial(tone_results, *given)), run)
            odd = cached(
                f"{name}-odd", count // 5 + 1, partial(_candidates, partial(_look_alike, *given)), run
            )
        return {key: torch.cat([usual[key], odd[key]]).to(run.device) for key in usual}

    def loss(rows: dict[str, Tensor], rng: Generator) -> Tensor:
        # A search tries tone tools on many photos that need none, so those are half of a batch.
        fine = (rows["truth"][..., 1:].abs().amax((1, 2)) < 0.05).cpu().numpy()
        odds = np.where(fine, 1 / max(1, fine.sum()), 1 / max(1, (~fine).sum()))
        chosen = torch.from_numpy(rng.choice(len(odds), 64, p=odds / odds.sum()))
        features, truth = (rows[key][chosen].flatten(0, 1) for key in ("features", "truth"))
        return critic_loss(network(features), critics.Split(*truth.split(1, 1)), tone_critic.FLOOR, _RIVALS)

    rows = examples("tone-candidates", run.scenes, held_out=False)
    unseen = examples("tone-candidates-held-out", max(1, run.scenes // 12), held_out=True)
    train("tone_critic", network, partial(loss, rows), run, validation=partial(loss, unseen))


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=4000, scenes=7500))
