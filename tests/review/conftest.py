import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sear import Diagnosis, Finding, Restorer, Settings, Tool
from sear.batch import Batch
from sear.plugins.registry import Registry
from sear.review import toolbox
from tests.restorers import ByFunction
from tests.review.client import Client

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


@pytest.fixture(scope="session")
def left_alone(searched):
    """The account of a photo in which nothing was found, with these changes."""
    nothing = {
        "route": "none",
        "gain": None,
        "trajectory": (),
        "ranking": ((),),
        "finalists": (),
        "tried": (),
    }
    nothing["treated"] = ()
    nothing["diagnosis"] = Diagnosis({"dark": Finding(0.3, 1)})
    return lambda **changes: lambda pixels: replace(searched(pixels), image=pixels, **nothing | changes)


class Slow:
    """The tool `slow` halves the light, once `go` is set. It lists the strength of each call."""

    def __init__(self):
        self.go, self.started, self.calls = threading.Event(), threading.Event(), []

    def __call__(self, pixels, call):
        self.started.set()
        assert self.go.wait(120)
        self.calls.append(call.strength)
        return pixels / 2


@pytest.fixture
def slow(monkeypatch):
    apply = Slow()
    registry = Registry(Tool, [Tool(name="slow", task="noise", apply=apply)])
    monkeypatch.setattr(toolbox, "tools", lambda: registry)
    yield apply
    apply.go.set()


@pytest.fixture
def run(searched):
    def start(source="in", output="out", restore=searched, **settings):
        if restore and "memory" not in settings:  # It makes no store.
            settings["no_memory"] = True
        return list(
            Batch([Path(source)], Path(output), Settings(**settings)).run(
                ByFunction(restore) if callable(restore) else restore
            )
        )

    return start


class Reviewer(Client):
    """Does what the page does, to a server that has just started."""

    def cards(self):
        while (listing := self.get("/api/photos").json())["unread"]:
            pass
        return {card["name"]: card for card in listing["photos"]}

    def status(self):
        return self.get("/api/status").json()

    def many(self, action):
        """For all the photos, and to the end."""
        self.post("/api/choices", json={"action": action, "ids": [c["id"] for c in self.cards().values()]})
        self.session.saves.finish()
        return {name: card["choice"] for name, card in self.cards().items()}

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
