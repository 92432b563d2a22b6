"""What the real tools make of damaged scenes, with the truth beside it: the critics' examples."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from sear.execution import runner
from sear.execution.prefixes import PrefixCache
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy, resize
from sear.plugins.registry import Registry, in_order
from sear.plugins.tool import Step, Tool, Trajectory
from sear_tools.blur.kernels import blur_facts
from sear_tools.filters import box
from sear_tools.judging import detail
from training import faults, perceptual, scenes
from training.loop import Run, cached
from training.photos import Photos
from training.scenes import Scene

# The critics never meet these in training, so that their judgement of unknown tools can be measured.
HELD_OUT = ("rejpeg", "streaks", "dark-channel", "gamma", "lsdir-compact-c3-x4")
CANDIDATES = 8
SIDE = 128
_RUN_SIDE, _RIM = 160, 16
_SMALL_RIM = 12
_FARTHEST = 10  # shift, in pixels
_LOCAL = [task for task in in_order() if task in (*detail.TASKS, "low_resolution")]


# How often each kind of scene is drawn, and how often a diagnosis might suspect it of each fault.
_KINDS: dict[Callable[[Photos, Generator], Scene], tuple[float, dict[str, float]]] = {
    scenes.scene: (2.6, {}),
    scenes.tangled_scene: (3.2, {}),
    scenes.web_scene: (2.6, {}),
    scenes.small_snapshot_scene: (1.4, {"defocus_blur": 0.2, "motion_blur": 0.2}),
    scenes.soft_scene: (0.8, {"defocus_blur": 0.6, "jpeg": 0.3}),
    scenes.good_scene: (
        0.7,
        {"noise": 0.6, "jpeg": 0.4, "rain": 0.3, "defocus_blur": 0.4, "motion_blur": 0.4},
    ),
    scenes.enlarged_scene: (0.8, {"defocus_blur": 0.9, "jpeg": 0.3, "motion_blur": 0.3}),
    scenes.grainy_scene: (0.4, {}),
    scenes.snapshot_scene: (3.0, {"defocus_blur": 0.35, "motion_blur": 0.35}),
}
SCENES = 2500


@torch.no_grad()
def detail_examples(run: Run, *, held_out: bool = False) -> dict[str, Tensor]:
    """The critic, the opinion scorer and the chance of harm all learn from these, which are made once."""
    photos, tools = Photos(run.photos, held_out=held_out), known_tools()
    odds = np.array([odds for odds, _ in _KINDS.values()])

    def make(rng: Generator) -> dict[str, Tensor]:
        kind = list(_KINDS)[rng.choice(len(odds), p=odds / odds.sum())]
        suspected = [task for task, chance in _KINDS[kind][1].items() if rng.random() < chance]
        return detail_candidates(kind(photos, rng), tools, rng, suspected)

    if held_out:
        return cached("detail-candidates-held-out", max(1, run.scenes // 7), make, run)
    return cached("detail-candidates", run.scenes, make, run)


def known_tools() -> list[Tool]:
    """With those that `sear models` has installed, the critic also learns what strangers make."""
    return [tool for tool in Registry(Tool) if tool.name not in HELD_OUT]


def draw_step(tools: Sequence[Tool], task: str, rng: Generator, unlike: Step | None = None) -> Step:
    """Mostly what the search would try, sometimes too weak or too strong."""
    suitable = [tool for tool in tools if tool.task == task]
    odds = [(3, 2, 1.3)[min(tool.rank, 2)] / max(1, tool.cost / 15) for tool in suitable]
    odds = [
        odd / 3 if unlike and tool is unlike.tool else odd for odd, tool in zip(odds, suitable, strict=True)
    ]
    tool = suitable[rng.choice(len(suitable), p=[o / sum(odds) for o in odds])]
    strength = (
        faults.log_uniform(rng, 0.5, 1.7)
        if rng.random() < 0.1
        else tool.strengths[rng.integers(len(tool.strengths))]
    )
    return Step(tool, strength)


def detail_candidates(
    case: Scene, tools: Sequence[Tool], rng: Generator, suspected: Collection[str] = ()
) -> dict[str, Tensor]:
    """A patch of a scene: before the local steps, after each of several trajectories, and the truth.

    As in a search, each trajectory differs from an earlier one in a choice or two.
    """
    tools = [tool for tool in tools if tool.scale in (1, case.scale)]
    tone = [fault for fault in case.faults if fault.task in ("dark", "haze")]
    whole = Proxy.of(to_tensor(case.damaged))
    truth = whole.like(to_tensor(faults.render(case.clean.clip(0, 1), tone)))
    if case.scale == 1:
        places = [(int(rng.choice(4, p=(0.35, 0.3, 0.2, 0.15))) % len(whole.crops), 0, 0)]
        source, truth = (_cut(proxy, places, _RUN_SIDE) for proxy in (whole, truth))
    else:  # Only the enlargement runs on small pieces.
        side = (SIDE // case.scale + 2 * _SMALL_RIM) // 4 * 4
        places = [
            (0, top, left) for top, left in rng.integers(len(case.damaged) - side + 1, size=(1, 2)).tolist()
        ]
        large = [(i, top * case.scale, left * case.scale) for i, top, left in places]
        source, truth = whole, _cut(truth, large, side * case.scale)

    # Faults that are not there get tried too, as they will be after a doubtful diagnosis.
    tasks = [task for task in _LOCAL[:-1] if task in case.tasks or task in suspected or rng.random() < 0.07]
    tasks = tasks or ([] if case.scale > 1 else [_LOCAL[i] for i in sorted(rng.permutation(5)[:2])])
    toning = draw_step(tools, tone[0].task, rng) if tone and rng.random() < 0.8 else None
    fits = {toning.tool.name: runner.fit(toning.tool, whole)} if toning else {}

    def run(steps: Trajectory) -> Proxy:
        before, step = states[steps[:-1]], steps[-1]
        if step.tool.scale > 1:
            before = _cut(before, places, side)
        # Kernels are read from the whole proxy's untouched crops, as they are in use.
        if step.tool.name not in fits or step.tool.task in ("noise", "jpeg", "rain"):
            fits[step.tool.name] = runner.fit(step.tool, replace(before, plain=whole.plain))
        return runner.run_on_proxy(step, fits[step.tool.name], before)

    def toned(proxy: Proxy) -> Proxy:
        return runner.run_on_proxy(toning, fits[toning.tool.name], proxy) if toning else proxy

    states, results, seen = PrefixCache[Step, Proxy](source, run, 100), [], set()
    for steps in islice(_trajectories(tasks, case.scale, tools, rng), CANDIDATES):
        place = int(rng.integers(len(steps) + (case.scale == 1))) if toning and rng.random() < 0.35 else None
        result = states[
            steps if toning is None or place is None else (*steps[:place], toning, *steps[place:])
        ]
        result = _spoiled(result, rng) if steps in seen or rng.random() < 0.04 else result
        results.append(toned(result) if place is None else result)
        seen.add(steps)

    rim = _RIM if case.scale == 1 else _SMALL_RIM * case.scale
    pictures = [results[0].plain, toned(truth).crops, *(result.crops for result in results)]
    patches = torch.cat(pictures)[..., rim : rim + SIDE, rim : rim + SIDE]
    # Nobody sees that a whole picture lies a few pixels aside, so the look is measured at the best shift.
    moves = "motion_blur" in case.tasks
    aligned = torch.stack([_aligned(one[0], patches[1]) for one in pictures]) if moves else patches
    return {
        "patches": patches.half()[None],  # before, the truth, and then the candidates
        "distances": perceptual.distance_maps(aligned, truth=1).half()[None],
        "facts": blur_facts(whole.crops, case.scale),
    }


def _aligned(picture: Tensor, truth: Tensor) -> Tensor:
    """The part of `picture` that is nearest to the smaller `truth`."""
    rim = (picture.shape[-1] - SIDE) // 2 - _FARTHEST
    picture = picture[:, rim : picture.shape[1] - rim, rim : picture.shape[2] - rim]
    errors = cv2.matchTemplate(picture[1].contiguous().numpy(), truth[1].contiguous().numpy(), cv2.TM_SQDIFF)
    left, top = cv2.minMaxLoc(errors)[2]
    return picture[:, top : top + SIDE, left : left + SIDE]


def _trajectories(
    tasks: list[str], scale: int, tools: Sequence[Tool], rng: Generator
) -> Iterator[Trajectory]:
    last = ["low_resolution"] * (scale > 1)
    first = {
        task: min((t for t in tools if t.task == task), key=lambda t: (t.rank, rng.random()))
        for task in tasks + last
    }
    choices: list[dict[str, Step | None]] = [{task: Step(t, t.strengths[0]) for task, t in first.items()}]
    while True:
        order = tasks + last
        if len(tasks) > 1 and rng.random() < 0.15:
            i = rng.integers(len(tasks) - 1)
            order[i : i + 2] = order[i + 1], order[i]
        steps = [step for task in order if (step := choices[-1][task])]
        if steps and rng.random() < 0.06:  # a second helping
            steps.insert(len(steps) - len(last), draw_step(tools, rng.choice(tasks or ["noise"]), rng))
        if steps:
            yield tuple(steps)
        changed = dict(choices[rng.integers(len(choices)) * (rng.random() < 0.5)])
        for task in rng.choice(tasks + last * 2, 1 + (rng.random() < 0.25)):
            skipped = task not in last and rng.random() < 0.25
            changed[task] = None if skipped else draw_step(tools, task, rng, unlike=changed[task])
        choices.append(changed)


def _cut(proxy: Proxy, places: list[tuple[int, int, int]], side: int) -> Proxy:
    """Squares of the crops, each given by its crop, top and left. They are a fraction of the work."""
    crops, plain = (
        torch.stack([part[i, :, top : top + side, left : left + side] for i, top, left in places])
        for part in (proxy.crops, proxy.plain)
    )
    frames = proxy.windows[[i for i, _, _ in places]]
    pixel = (frames[:, 2:] - frames[:, :2]) / proxy.crops.shape[-1]
    corner = frames[:, :2] + pixel * torch.tensor([(left, top) for _, top, left in places])
    return replace(proxy, crops=crops, plain=plain, windows=torch.cat([corner, corner + pixel * side], 1))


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
