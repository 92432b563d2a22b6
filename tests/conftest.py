import os

import numpy as np
import pytest
from skimage import data

from sear.bench.damage import degrade


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SEAR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SEAR_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def photo():
    """A clean photo that no network was trained on, just too large to be enlarged unasked."""
    return data.astronaut()[:320, 64:384]


@pytest.fixture(scope="session")
def damaged(photo):
    return lambda mix, seed=0: degrade(photo, mix, np.random.default_rng(seed))
