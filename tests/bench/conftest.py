import json
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from sear import Diagnoser, Finding, Restorer, Scorer, Tool
from sear.bench import benchmark, evaluation
from sear.imaging.proxy import resize
from sear.plugins.registry import Registry
from tests.command import sear

MIXES = {
    "d2/rain+haze": 1,
    "d2/motion blur+low resolution": 4,
    "d3/dark+defocus blur+jpeg compression artifact": 1,
}


def _save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def save():
    return _save


@pytest.fixture
def mio(tmp_path, photo, monkeypatch):
    """A set laid out as MiO100 is, in the current folder. Each input is its truth, 40 levels darker."""
    monkeypatch.chdir(tmp_path)
    truths = {f"00{i}": photo[40 * i :, 50 * i :][:48, :64] // 2 + 60 for i in (1, 2, 3)}
    for i, (name, truth) in enumerate(truths.items(), 1):
        truth[16:24, 16:24] = 60  # The toy diagnoser goes by the darkest spot.
        _save(f"set/HQ/{name}.png", truth)
        for mix, scale in MIXES.items():
            _save(f"set/LQ/{mix}/{name}.png", np.array(Image.fromarray(truth - 40).reduce(scale)))
            _save(f"out/near/{mix}/{name}.png", truth - 2 * i)
            _save(f"out/far_net/{Path(mix).name.replace(' ', '_')}/{name}_out.png", truth - 60)
    return truths


@pytest.fixture
def toy(monkeypatch):
    """SEAR with one tool that brightens by 30 levels, and a plain enlarger. `seen` has each photo's scale."""
    seen = []

    class Watched(Restorer):
        def restore(self, source, **settings):
            seen.append(settings["upscale"])
            return super().restore(source, **settings)

    def diagnose(proxy, scale):
        dark = float(proxy.crops.min() < 35 / 255)
        return {"dark": Finding(dark, 2 * dark), "low_resolution": Finding(float(scale > 1), scale)}

    def enlarge(pixels, call):
        return resize(pixels, 4 * pixels.shape[-2], 4 * pixels.shape[-1])

    tools = [
        Tool(
            name="lift", task="dark", apply=lambda pixels, _: (pixels + 30 / 255).clamp(0, 1), is_global=True
        ),
        Tool(name="grow", task="low_resolution", scale=4, apply=enlarge),
    ]
    parts = {
        "tools": tools,
        "scorers": [Scorer(name="toy", score=lambda _, candidate: 30 * float(candidate.crops.mean()))],
        "diagnoser": Diagnoser(name="toy", diagnose=diagnose),
    }
    monkeypatch.setattr(Registry, "__iter__", _only(tools))
    for module in (benchmark, evaluation):
        monkeypatch.setattr(module, "Restorer", partial(Watched, **parts))
    monkeypatch.setenv("SEAR_SCORERS", "toy")
    return SimpleNamespace(seen=seen)


def _only(tools):
    everything = Registry.__iter__
    return lambda self: (p for p in everything(self) if not isinstance(p, Tool) or p in tools)


@pytest.fixture
def bench(monkeypatch):
    """Runs `sear bench` in this process. With `--json` the run has `rows`, and the `last` line."""
    monkeypatch.setenv("SEAR_WORKERS", "1")

    def run(*arguments, status=0):
        done = sear("bench", *arguments)
        assert done.exit_code == status, done.output
        if "--json" in arguments and status < 2:
            *done.rows, done.last = map(json.loads, done.stdout.splitlines())
        return done

    return run
