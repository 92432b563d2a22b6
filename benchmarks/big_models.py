"""Run every pretrained tool, every scorer with weights and the BasicSR bridge inside a real search.

    python -m benchmarks.big_models [NAME...]

The architectures are full-size and the pictures tiny. A model that is installed runs with its real weights,
and any other with random ones. Without names, the table is written to results/big-models.md.
"""

import functools
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch
from skimage import data

import sear
from benchmarks import stand_ins
from benchmarks.harness import table
from sear.bench.damage import degrade
from sear.execution import runner
from sear.models import install, installed
from sear.models.catalogue import DETECTOR, FACES, SCORER, Model, catalogue
from sear.models.checkpoint import read_network
from sear.models.cost import estimate_cost, estimate_cost_of_a_face
from sear_tools import pretrained
from sear_tools.judging.perceptual import views

RESULT = Path(__file__).parent / "results" / "big-models.md"
# It has no address to pull from, so it stands for a user's own checkpoint.
OWN = Model(name="mixdehazenet", task="haze", architecture="MixDehazeNet")
_BRIDGED = {"type": "EDSR", "num_in_ch": 3, "num_out_ch": 3, "upscale": 4}


@functools.cache
def picture(task: str) -> np.ndarray:
    """A small face, or a piece of a damaged photo."""
    if task == FACES:
        return cv2.GaussianBlur(data.astronaut()[:320, 64:384], (0, 0), 1.5)
    if task == "low_resolution":
        return cv2.resize(data.astronaut()[40:190, 150:300], (40, 40), interpolation=cv2.INTER_AREA)
    return degrade(data.astronaut()[:192, 128:320], task, np.random.default_rng(0))[64:128, 32:96]


def search_with(name: str, task: str, scale: int, effort: str = "thorough") -> tuple[int, sear.Result]:
    """How often a search ran the tool on the proxy, and its result. It must run as a named step too."""
    image = picture(task)
    with mock.patch.object(runner, "run_on_proxy", wraps=runner.run_on_proxy) as spy:
        result = sear.restore(image, only=task, assume=task, upscale=scale, effort=effort, no_memory=True)
    whole = sear.restore(image, steps=(name,))
    # The judge may refuse every cure of so small a piece. Any other note is a failure.
    if (
        any(not note.startswith("no step treats") for note in result.notes)
        or whole.image.shape[0] != scale * image.shape[0]
    ):
        raise RuntimeError(f"{name} did not run cleanly: {result.notes}")
    return sum(call.args[0].tool.name == name for call in spy.call_args_list), result


def scored_by(name: str) -> sear.Result:
    """A search with no other reward."""
    return sear.restore(
        picture("noise"), only="noise", assume="noise", upscale=1, scorers=name, effort="fast", no_memory=True
    )


def install_stand_in(model: Model, small: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "random.pth"
        if model.task == SCORER:
            stand_ins.write_scorer(model.name, path)
        else:
            torch.save({"params": stand_ins.network(model, small).state_dict()}, path)
        if model.url:
            install.pull(replace(model, size=None, sha256=None), str(path))
        else:
            install.add(path, model.task, model.name)


@contextmanager
def _empty_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SEAR_HOME=folder):
        yield Path(folder)
    pretrained._load.cache_clear()
    views._loaded.cache_clear()


def _row(model: Model) -> list[object]:
    real = installed.weights(model.name) if model.url and model.name in installed.names() else None
    with _empty_home():
        if real:
            install.pull(model, str(real))
        else:
            install_stand_in(model, small=False)
        weights = "real" if real else "real (BasicSR's copy)" if model.name == "pyiqa-niqe" else "random"
        if model.task == SCORER:
            result = scored_by(model.name)
            gains = ", ".join(f"{gain:.3f}" for _, gain in result.finalists)
            return [model.name, model.architecture, weights, "", f"finalists scored {gains}"]
        with stand_ins.detector(stand_ins.ASTRONAUT) if model.task == FACES else nullcontext():
            trials, result = search_with(model.name, model.task, model.scale)
        return [model.name, model.architecture, weights, _cost(model), _outcome(trials, result)]


def _cost(model: Model) -> int:
    network = read_network(installed.weights(model.name))
    estimate = estimate_cost_of_a_face if model.task == FACES else estimate_cost
    return math.ceil(estimate(network.model, network, 3))


def _bridge_row() -> list[object]:
    with _empty_home() as home:
        stand_ins.write_basicsr("edsr", home / "basicsr", "low_resolution", 4, _BRIDGED)
        return [
            "the BasicSR bridge",
            "EDSR",
            "random",
            "",
            _outcome(*search_with("edsr", "low_resolution", 4)),
        ]


def _outcome(trials: int, result: sear.Result) -> str:
    if not trials:
        raise RuntimeError("the search never tried the tool")
    return f"tried {trials}x; chose {', '.join(result.trajectory) or 'nothing'}"


def main(names: list[str]) -> None:
    models, rows = {m.name: m for m in (*catalogue().values(), OWN) if m.task != DETECTOR}, []
    for name in names or [*models, "basicsr"]:
        started = time.process_time()
        rows.append(_bridge_row() if name == "basicsr" else _row(models[name]))
        print(*rows[-1], f"{time.process_time() - started:.0f} s", sep=" | ", flush=True)
    if not names:
        headings = ("Model", "Architecture", "Weights", "Cost", "In the search")
        RESULT.write_text(table("Full-size architectures in a search", headings, rows))


if __name__ == "__main__":
    main(sys.argv[1:])
