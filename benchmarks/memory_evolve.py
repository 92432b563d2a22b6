"""Show `sear memory evolve` on real models: whom it admits, and whether the truth agrees.

A store learns with the installed tools, then the checkpoints are added, in a SEAR folder of its own.
Enlargers also meet a store that learned on web pictures, which are soft, noisy and compressed.
"""

import argparse
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.enlargers import web_picture
from benchmarks.harness import table
from benchmarks.memory_stream import luma_psnr, restored, shuffled
from sear import Restorer, Settings
from sear.bench import vgg
from sear.bench.cases import Case, photos_in
from sear.bench.evaluation import at_size_of
from sear.memory import Memory
from sear.memory.evolution.evolver import Change, evolve
from sear.memory.store.records import Workflow
from sear.models import install
from sear.settings.fields import Prefer

_HEADINGS = ("Damage", "Candidate", "Incumbent", "Verdict", "The gate", "Luma PSNR", "LPIPS-VGG")


def measure(title: str, cases: Sequence[Case], models: Sequence[tuple[Path, str]], prefer: Prefer) -> str:
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "store")) as memory:
        os.environ["SEAR_HOME"], known = folder, {}
        for mix in dict.fromkeys(task for _, task in models):
            own = [case for case in cases if case.mix == mix]
            for case, _, _, result in restored(own, memory, only=mix, prefer=prefer, memory_crops=True):
                known[result.episode] = case
        incumbents = {x.name: x.steps for x in memory.lessons() if isinstance(x, Workflow)}
        for checkpoint, task in models:
            install.add(checkpoint, task, None, "unknown")
        changes = [c for c in evolve(memory, Settings(prefer=prefer)) if c.kind == "new tool"]
        rows = [_row(c, incumbents[c.replaces or ""], [known[name] for name in c.episodes]) for c in changes]
    return table(
        f"{title}: new models at the gate, with --prefer {prefer}, and their true lead", _HEADINGS, rows
    )


def _from_the_web(case: Case, seed: int) -> tuple[np.ndarray, np.ndarray]:
    truth = case.load()[1]
    return web_picture(truth, np.random.default_rng(seed)), truth


def _row(change: Change, incumbent: tuple[str, ...], cases: Sequence[Case]) -> tuple[object, ...]:
    restorer, leads = Restorer(Settings(no_memory=True)), []
    for damaged, truth in (case.load() for case in cases):
        new, old = (restorer.carry_out(damaged, [steps]).image for steps in (change.steps, incumbent))
        leads.append([metric(new, truth) - metric(old, truth) for metric in (luma_psnr, _lpips)])
    psnr, lpips = map(fmean, zip(*leads, strict=True))
    verdict = "admitted" if change.admitted else f"turned down: {change.reason}"
    steps = ", ".join(change.steps), ", ".join(incumbent) or "nothing"
    return change.pattern, *steps, verdict, change.score, f"{psnr:+.2f} dB", f"{lpips:+.3f}"


def _lpips(image: np.ndarray, truth: np.ndarray) -> float:
    return vgg.distance("lpips-vgg", at_size_of(image, truth), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="clean photos, that no network was trained on")
    parser.add_argument("models", nargs="+", metavar="FILE=TASK", help="a checkpoint, and what it undoes")
    parser.add_argument("--each", type=int, default=4, help="photos for each task")
    parser.add_argument("--side", type=int, default=256, help="they are cut down to this")
    parser.add_argument("--prefer", default="look")
    given = parser.parse_args()
    models = [(Path(file), task) for file, _, task in (model.rpartition("=") for model in given.models)]
    tasks = list(dict.fromkeys(task for _, task in models))
    cases = shuffled(photos_in(given.photos), tasks, given.each, side=given.side)
    text = measure("One fault", cases, models, given.prefer)
    if enlargers := [(file, task) for file, task in models if task == "low_resolution"]:
        web = [replace(case, load=partial(_from_the_web, case, seed)) for seed, case in enumerate(cases)]
        text += measure("Web pictures", web, enlargers, given.prefer)
    print(text)


if __name__ == "__main__":
    main()
