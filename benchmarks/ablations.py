"""The search with one part taken away or replaced, and its ceiling."""

import copy
import functools
import json
import math
from collections import Counter
from statistics import fmean, stdev

import torch

from benchmarks.harness import Setup, restorer, table
from sear import Proxy, Scorer, Settings, Tool
from sear.bench import cases, metrics
from sear.bench.evaluation import HARM, at_size_of
from sear.execution.evaluator import Evaluator
from sear.imaging.pixels import to_array, to_tensor
from sear.imaging.proxy import luma
from sear.planning import search
from sear.planning.agenda import Agenda
from sear.plugins.registry import Registry
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Trajectory, spelled
from sear.reward.hybrid import Reward

_CPU = torch.device("cpu")
_CEILING = "ground truth as reward (the ceiling)"
_DEFAULT = "P-MCTS (the default)"


def oracle(truth: torch.Tensor) -> Scorer:
    """Luma PSNR on the proxy's crops."""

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


def _judged_by(scorer: Scorer, evaluator: Evaluator) -> Evaluator:
    """With another reward, but sharing the tools' results."""
    other = copy.copy(evaluator)
    other._reward, other._gains = Reward([(scorer, 1.0)], evaluator.source), {(): 0.0}
    return other


def _variants(case: cases.Case) -> dict[str, tuple[float, tuple[str, ...]]]:
    damaged, truth = case.load()
    scale, pixels, known = len(truth) // len(damaged), to_tensor(damaged), Registry(Scorer)
    agenda = Agenda.of(restorer(scale).diagnose(damaged), Registry(Tool), scale)
    evaluator = Evaluator(
        pixels, [(known[name], weight) for name, weight in Settings().scorers.items()], _CPU
    )
    start = metrics.psnr(metrics.luma(at_size_of(damaged, truth)), metrics.luma(truth))

    @functools.cache
    def gain(trajectory: Trajectory) -> float:
        image = to_array(evaluator.run_at_full_size(trajectory), damaged)
        return metrics.psnr(metrics.luma(image), metrics.luma(truth)) - start

    def finalists(on: Evaluator, settings: Settings) -> list[Trajectory]:
        return search.finalists(on, agenda, search.plan(on, agenda, settings))

    by_niqe = _judged_by(known["niqe"], evaluator)
    own = finalists(evaluator, Settings())
    by_truth = finalists(_judged_by(oracle(to_tensor(truth)), evaluator), Settings())
    chosen = {
        "a fixed order of the first tools": tuple(
            stage.steps[0] for stage in agenda.stages if stage.probability >= 0.5
        ),
        "greedy": search.judged(evaluator, finalists(evaluator, Settings(planner="greedy")))[0],
        _DEFAULT: search.judged(evaluator, own)[0],
        "NIQE as the only reward": search.judged(by_niqe, finalists(by_niqe, Settings()))[0],
        "no tournament": max(own, key=evaluator.gain),
        # The truth also judges the finalists, at full size.
        _CEILING: max(by_truth, key=gain),
    }
    return {"the input": (0.0, ()), **{name: (gain(steps), spelled(steps)) for name, steps in chosen.items()}}


def ablations(setup: Setup) -> str:
    chosen = cases.synthetic(setup.clean, per_mix=setup.ablation_per_mix)
    rows = setup.map(_variants, chosen)
    lines = (
        json.dumps({"input": case.path.name, "mix": case.mix, **row})
        for case, row in zip(chosen, rows, strict=True)
    )
    (setup.pictures / "ablations.jsonl").write_text("\n".join(lines))
    gains = {name: [row[name][0] for row in rows] for name in rows[0]}
    variants = []
    for name, each in gains.items():
        lead = [own - other for own, other in zip(gains[_DEFAULT], each, strict=True)]
        harmed, share = fmean(gain < HARM for gain in each), fmean(each) / fmean(gains[_CEILING])
        margin = f"{fmean(lead):+.2f} ± {stdev(lead) / math.sqrt(len(lead)):.2f}"
        variants.append((name, f"{fmean(each):+.2f}", f"{harmed:.1%}", f"{share:.0%}", margin))
    uses = {
        name: Counter(tool_of(step) for row in rows for step in row[name][1]) for name in (_DEFAULT, _CEILING)
    }
    tools = [
        (tool.name, uses[_DEFAULT][tool.name], uses[_CEILING][tool.name])
        for tool in Registry(Tool)
        if tool.scale != 2
    ]
    headings = (
        "Chosen by",
        "Luma gain",
        "Harmed",
        "Share of the ceiling",
        "The default's lead, ± standard error",
    )
    return table(f"Ablations, on {len(rows)} cases", headings, variants) + table(
        "Cases that each tool wins", ("Tool", "By default", "By the ground truth"), tools
    )
