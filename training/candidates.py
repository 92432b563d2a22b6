"""What the real tools make of damaged scenes, with the truth beside it: the critics' examples."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.plugins.registry import Registry, in_order
from sear.plugins.tool import Step, Tool
from sear_tools.filters import box
from training import faults
from training.scenes import Scene

# The critics never meet these in training, so that their judgement of unknown tools can be measured.
HELD_OUT = ("rejpeg", "streaks", "dark-channel", "gamma")
CANDIDATES = 8
SIDE = 80
_RUN_SIDE = 112
_LOCAL = [task for task in in_order() if task not in ("dark", "haze")]


def known_tools() -> list[Tool]:
    return [tool for tool in Registry(Tool) if tool.name not in HELD_OUT and tool.scale != 2]


def draw_step(tools: Sequence[Tool], task: str, rng: Generator) -> Step:
    """Mostly what the search would try, sometimes too weak or too strong."""
    suitable = [tool for tool in tools if tool.task == task]
    odds = [(4, 2, 1.3)[min(tool.rank, 2)] for tool in suitable]
    tool = suitable[rng.choice(len(suitable), p=[o / sum(odds) for o in odds])]
    strength = (
        faults.log_uniform(rng, 0.5, 1.7)
        if rng.random() < 0.2
        else tool.strengths[rng.integers(len(tool.strengths))]
    )
    return Step(tool, strength)


def detail_candidates(
    case: Scene, tools: Sequence[Tool], rng: Generator, suspected: Collection[str] = ()
) -> dict[str, Tensor]:
    """Two patches of one scene: before the local steps, after each of several trajectories, and the truth."""
    tone = [fault for fault in case.faults if fault.task in ("dark", "haze")]
    whole = Proxy.of(to_tensor(case.damaged))
    truth = whole.like(to_tensor(faults.render(case.clean, tone)))
    source = _narrowed(whole) if case.scale == 1 else whole
    truth = _narrowed(truth) if case.scale == 1 else truth

    # Faults that are not there get tried too, as they will be after a doubtful diagnosis.
    tasks = [task for task in _LOCAL[:-1] if task in case.tasks or task in suspected or rng.random() < 0.07]
    tasks = tasks or ([] if case.scale > 1 else [_LOCAL[rng.integers(len(_LOCAL) - 1)]])
    toning = draw_step(tools, tone[0].task, rng) if tone and rng.random() < 0.75 else None
    tone_fit = runner.fit(toning.tool, whole) if toning else None

    def with_tone(proxy: Proxy) -> Proxy:
        return runner.run_on_proxy(toning, tone_fit, proxy) if toning else proxy

    states = {tuple[Step, ...](): source}
    results: list[Proxy] = []
    fits: dict[str, object] = {toning.tool.name: tone_fit} if toning else {}
    while len(results) < CANDIDATES:
        order = [tasks[i] for i in rng.permutation(len(tasks))] if rng.random() < 0.15 else tasks
        chosen = [task for task in order if (len(tasks) == 1 and case.scale == 1) or rng.random() < 0.8]
        steps = tuple(draw_step(tools, task, rng) for task in chosen + ["low_resolution"] * (case.scale > 1))
        if not steps:
            continue
        toned_first = rng.random() < 0.3
        steps = (toning, *steps) if toning and toned_first else steps
        repeated = steps in states
        for i, step in enumerate(steps):
            if steps[: i + 1] not in states:
                before = states[steps[:i]]
                # Kernels are read from the whole proxy's untouched crops, as they are in use.
                if step.tool.name not in fits or step.tool.task in ("noise", "jpeg", "rain"):
                    fits[step.tool.name] = runner.fit(step.tool, replace(before, plain=whole.plain))
                states[steps[: i + 1]] = runner.run_on_proxy(step, fits[step.tool.name], before)
        result = _spoiled(states[steps], rng) if repeated or rng.random() < 0.05 else states[steps]
        results.append(result if toned_first else with_tone(result))

    corners = (
        [(i, 16, 16) for i in range(2)]
        if case.scale == 1
        else [(0, *rng.integers(16, 350, size=2)) for _ in range(2)]
    )

    def patches(crops: Tensor) -> Tensor:
        return torch.stack(
            [crops[i, :, top : top + SIDE, left : left + SIDE] for i, top, left in corners]
        ).half()

    return {
        "before": patches(results[0].plain)[None],
        "after": torch.stack([patches(result.crops) for result in results])[None],
        "truth": patches(with_tone(truth).crops)[None],
    }


def _narrowed(proxy: Proxy) -> Proxy:
    """The top left of the busiest crop and of a calm one, which is less than a third of the work."""
    crops, windows = proxy.crops[[0, -2], :, :_RUN_SIDE, :_RUN_SIDE], proxy.windows[[0, -2]]
    corner, extent = windows[:, :2], (windows[:, 2:] - windows[:, :2]) * _RUN_SIDE / proxy.crops.shape[-1]
    return replace(proxy, crops=crops, plain=crops, windows=torch.cat([corner, corner + extent], 1))


def _spoiled(proxy: Proxy, rng: Generator) -> Proxy:
    """The ways in which somebody else's tool might fall short or go wrong."""
    crops, plain, kind = proxy.crops, proxy.plain, rng.integers(8)
    if kind <= 1:
        crops = plain.lerp(crops, rng.uniform(0.25, 0.85))
    elif kind == 2:  # smoothing or sharpening, alone or on top
        crops = (crops, plain)[rng.integers(2)]
        crops = crops.lerp(box(crops, int(rng.integers(1, 4))), rng.uniform(-1.5, 1))
    elif kind == 3:  # plastic: flat areas are smoothed and edges are kept
        smooth = box(crops, 3)
        crops = smooth + F.softshrink(crops - smooth, rng.uniform(0.005, 0.06))
    elif kind == 4:  # a cast, or a change of contrast
        gain = torch.from_numpy(rng.normal(0, 0.05, (3, 1, 1)) + rng.normal(0, 0.08)).float()
        crops = crops + (crops - rng.uniform(0, 0.5)) * gain
    elif kind == 5:  # invented texture
        side = crops.shape[-1] // int(rng.integers(1, 4))
        texture = torch.from_numpy(rng.random((len(crops), 1, side, side))).float()
        crops = crops + (resize(texture, *crops.shape[-2:]) - 0.5) * rng.uniform(0.01, 0.12)
    elif kind == 6:  # right in some places only
        mask = resize(torch.from_numpy(rng.random((len(crops), 1, 12, 12))).float(), *crops.shape[-2:])
        crops = plain.lerp(crops, mask)
    else:
        crops = plain.lerp(crops, rng.uniform(1.1, 1.8))
    return replace(proxy, crops=crops.clamp(0, 1))
