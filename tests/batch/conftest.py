import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sear.batch import Batch
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.result import Result
from sear.settings import Settings
from tests.restorers import ByFunction


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAR_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def photos():
    """Make a different small photo under each name."""

    def make(*names, seed=0):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            Image.fromarray(rng.integers(0, 255, (8, 12, 3), np.uint8)).save(name)

    return make


@pytest.fixture
def negative():
    dark = Diagnosis({"dark": Finding(1, 2)})
    return lambda pixels: Result(
        image=~pixels, diagnosis=dark, route="search", trajectory=("negative",), tool_calls=5
    )


@pytest.fixture
def run(negative):
    def start(*inputs, output="out", restore=negative, **settings):
        return list(
            Batch([Path(name) for name in inputs or ["in"]], Path(output), Settings(**settings)).run(
                ByFunction(restore) if callable(restore) else restore
            )
        )

    return start


@pytest.fixture
def statuses(run):
    return lambda *inputs, **options: [item["status"] for item in run(*inputs, **options)]
