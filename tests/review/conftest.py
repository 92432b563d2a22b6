from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from sear import Diagnosis, Finding, Restorer, Settings
from sear.batch import Batch
from sear.review.routes import application

FINALISTS = ((("gamma", "rejpeg"), 3.0), (("relight",), 2.5), ((), 0.0))


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def dim(photo):
    """Save a small, dark and noisy photo."""

    def save(name, seed=0, **options):
        noise = np.random.default_rng(seed).normal(0, 3, (64, 96, 3))
        pixels = (0.3 * photo[:256:4, :288:3] + noise).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(Path("in", name), **options)

    return save


@pytest.fixture(scope="session")
def searched():
    """Cheap tools really run, under the account of a search, which would take seconds."""
    restorer = Restorer(Settings(steps=FINALISTS[0][0], no_memory=True))
    account = {
        "route": "search",
        "gain": 3.0,
        "finalists": FINALISTS,
        "tried": (*FINALISTS[:2], (("gone",), 1)),
    }
    account["diagnosis"] = Diagnosis({"dark": Finding(0.9, 2), "noise": Finding(0.6, 1)})
    return lambda pixels: replace(restorer.restore(pixels), **account)


@pytest.fixture
def run(searched):
    def start(source="in", output="out", restore=searched, **settings):
        return list(Batch([Path(source)], Path(output), Settings(**settings)).run(restore))

    return start


class Reviewer(TestClient):
    """Does what the page does, to a server that has just started."""

    def __init__(self, folder="out"):
        super().__init__(application(Path(folder)), base_url="http://127.0.0.1:8000")

    def cards(self):
        return {card["name"]: card for card in self.get("/api/photos").json()["photos"]}

    def at(self, name, what=""):
        return f"/api/photos/{self.cards()[name]['id']}/{what}".rstrip("/")

    def details(self, name):
        return self.get(self.at(name)).json()

    def change(self, action, name, **body):
        return self.post(
            self.at(name, action), json={"revision": self.details(name)["revision"]} | body
        ).json()

    def choose(self, name, *picked, **body):
        return self.change("choose", name, picked=picked, **body)

    def undo(self, name, **body):
        return self.change("undo", name, **body)


@pytest.fixture
def review():
    return Reviewer
