"""The search with one part taken away or replaced, and its ceiling."""

import math
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.harness import Setup, restorer, table
from sear import Proxy, Restorer, Scorer, Settings, Tool
from sear.bench import cases
from sear.bench.evaluation import Row, usual_figures
from sear.bench.plan import INPUT, SEAR, Plan
from sear.files import write_png
from sear.imaging.borders import Interior
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import luma
from sear.plugins.registry import Registry
from sear.plugins.spelling import tool_of

_SHARED: dict[str, Any] = {"expect": "damaged", "prefer": "fidelity"}
_SEARCH, _NO_TOURNAMENT, _CEILING = "P-MCTS", "no tournament", "ground truth as reward (the ceiling)"
_VARIANTS: dict[str, dict[str, Any]] = {
    "`--planner fixed`": {"planner": "fixed"},
    "`--planner greedy`": {"planner": "greedy"},
    _SEARCH: {},
    "`--prefer look`": {"prefer": "look"},
    "`--scorers niqe`": {"scorers": "niqe"},
}


def oracle(damaged: np.ndarray, clean: np.ndarray) -> Scorer:
    """Luma PSNR on the proxy's crops, which lie within the damaged picture's borders."""
    inside, factor = Interior.of(to_tensor(damaged)), len(clean) // len(damaged)
    spans = (slice(factor * span.start, factor * span.stop) for span in (inside.rows, inside.columns))
    truth = Interior(*spans).cut(to_tensor(clean))

    def errors(before: Proxy, after: Proxy) -> tuple[torch.Tensor, torch.Tensor]:
        scale = (
            round(truth.shape[-1] * float(after.windows[0, 2] - after.windows[0, 0])) // after.crops.shape[-1]
        )
        wanted = luma(after.like(truth).inner(after.like(truth).crops))
        first, second = (
            luma(proxy.inner(proxy.crops)) - wanted
            for proxy in (before.enlarged(scale), after.enlarged(scale))
        )
        return first, second

    def share(before: Proxy, after: Proxy) -> float:
        first, second = errors(before, after)
        return float((first * (first - second)).sum() / ((first - second).square().sum() + 1e-12))

    return Scorer(
        name="truth", score=lambda s, c: -10 * math.log10(errors(s, c)[1].square().mean() + 1e-9), share=share
    )


def _without_tournament(folder: Path, job: tuple[cases.Case, Row]) -> None:
    case, row = job
    ranking = [entry["trajectory"] for entry in sorted(row["finalists"], key=lambda entry: -entry["gain"])]
    write_png(folder / case.name.with_suffix(".png"), restorer().carry_out(case.load()[0], ranking).image)


def _ceiling(folder: Path, case: cases.Case) -> tuple[str, ...]:
    """The truth guides the search on the proxy, and then picks among its finalists at full size."""
    damaged, truth = case.load()
    settings = Settings(no_memory=True, scorers={"truth": 1}, upscale=len(truth) // len(damaged), **_SHARED)  # type: ignore[arg-type]
    with Restorer(settings, scorers=[oracle(damaged, truth)]) as guided:
        finalists = [steps for steps, _ in guided.restore(damaged, dry_run=True).finalists] or [()]
        results = [guided.carry_out(damaged, [steps, finalists[0]]) for steps in finalists]
    best = max(results, key=lambda result: usual_figures(result.image, truth)["psnr_y"])
    write_png(folder / case.name.with_suffix(".png"), best.image)
    return best.trajectory


def ablations(setup: Setup) -> str:
    """Each variant is a run of `sear bench`, and a last run compares their results."""
    plan = partial(Plan, folder=setup.clean_folder, holds="clean", per_mix=setup.ablation_per_mix)
    names = {
        name: f"ablations/{number}" for number, name in enumerate([*_VARIANTS, _NO_TOURNAMENT, _CEILING])
    }
    folders = {name: setup.pictures / place for name, place in names.items()}
    reports = {name: setup.bench(names[name], plan(), **_SHARED | own) for name, own in _VARIANTS.items()}
    chosen, searched = cases.synthetic(setup.clean, per_mix=setup.ablation_per_mix), reports[_SEARCH].rows
    setup.map(partial(_without_tournament, folders[_NO_TOURNAMENT]), zip(chosen, searched, strict=True))
    by_truth = setup.map(partial(_ceiling, folders[_CEILING]), chosen)
    report = setup.bench("ablations/all", plan(results=folders, no_restore=True, baseline=_SEARCH))

    means = report.summary["overall"]["all"]["methods"]
    gains = {name: each["psnr_y"] - means[INPUT]["psnr_y"] for name, each in means.items()}
    variants = [
        (
            name,
            f"{gains[name]:+.2f}",
            f"{each.get('harmed', 0):.1%}",
            f"{gains[name] / gains[_CEILING]:.0%}",
            "" if name == _SEARCH else f"{0 - each['psnr_y_diff']:+.2f} ± {each['psnr_y_se']:.2f}",
            f"{each['tool_calls']:.1f}" if "tool_calls" in each else "",
        )
        for name, each in means.items()
    ]
    uses = [
        Counter(tool_of(step) for steps in trajectories for step in steps)
        for trajectories in ([row["trajectory"] for row in searched], by_truth)
    ]
    tools = [(tool.name, *(count[tool.name] for count in uses)) for tool in Registry(Tool) if tool.scale != 2]
    headings = (
        "Chosen by",
        "Luma gain",
        "Worse by over 0.5 dB",
        "Share of the ceiling",
        "The lead of P-MCTS, ± standard error",
        "Tool calls",
    )
    title = f"Ablations, on {len(chosen)} cases, with `--expect damaged --prefer fidelity`"
    return table(title, headings, variants) + table(
        "Cases that each tool wins", ("Tool", f"By {SEAR}", "By the ground truth"), tools
    )
