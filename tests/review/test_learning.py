"""Real searches, with the cheap tools for darkness, and a real store."""

import itertools
import multiprocessing
import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sear import Diagnosis, Finding
from sear.memory import Memory
from sear.memory.store.records import Overruling
from sear.review.choices import Choices, Seen
from sear.review.gallery import Gallery
from sear.review.renderer import Renderer
from sear.review.versions import Version
from sear.settings import home


@pytest.fixture
def restore(photo, run, monkeypatch):
    monkeypatch.setattr("sear.restorer.diagnosed", lambda *_: Diagnosis({"dark": Finding(1, 3)}))

    def start(number, **settings):
        pixels = photo[8 * number :, 8 * number :][:160, :160] * (0.2 + 0.005 * number)
        Image.fromarray(pixels.astype(np.uint8)).save(f"in/{number}.png")
        return run(f"in/{number}.png", restore=None, only="dark", upscale=1, effort="fast", **settings)[0]

    return start


def overrulings(store="store"):
    with Memory(Path(store)) as memory:
        return [lesson.chosen for lesson in memory.lessons() if isinstance(lesson, Overruling)]


def test_three_corrections_become_a_rule_in_the_open_that_can_be_retracted(restore, review):
    restore = partial(restore, series="never")  # They are shifted crops of one photo.
    for number in range(3):
        assert restore(number, memory="store")["trajectory"]
    page = review()
    *quiet, (said,) = (page.choose(f"{number}.png")["said"] for number in range(3))
    (rule,) = page.get("/api/rules").json()["rules"]
    assert quiet == [[], []] and rule["text"] in said
    assert restore(3, memory="store")["trajectory"] == [] != page.details("3.png")["suggested"]
    page.undo("0.png")
    assert page.get("/api/rules").json()["rules"] == []
    page.choose("0.png")
    (rule,) = page.get("/api/rules").json()["rules"]
    assert page.post("/api/rules/retract", json={"name": rule["name"]}).json()["rules"] == []
    assert page.post("/api/rules/retract", json={"name": rule["name"]}).status_code == 400
    assert restore(4, memory="store")["trajectory"]


def test_a_treatment_is_learned_where_nothing_had_been_found(dim, run, review, left_alone):
    dim("a.png")
    Memory(Path("store")).close()
    assert run(restore=left_alone(), memory="store")[0]["episode"] is None
    review().choose("a.png", "gamma", strength=50)
    assert overrulings() == [("gamma@0.5",)]
    review().undo("a.png")
    assert overrulings() == []


def test_the_runs_own_store_is_told_from_anywhere(restore, review, monkeypatch, tmp_path):
    restore(0, memory="store")
    restore(1)
    first_home = home()
    monkeypatch.chdir("in")
    monkeypatch.setenv("SEAR_HOME", str(tmp_path / "another"))
    for name in ("0.png", "1.png"):
        assert review("../out").choose(name)["said"] == []
    assert overrulings("../store") == overrulings(first_home / "memory") == [()]
    assert not Path("store").exists() and not home().exists()


def test_a_run_without_memory_teaches_nothing(restore, review):
    restore(0, no_memory=True)
    assert review().choose("0.png")["photo"]["choice"]
    assert not (home() / "memory").exists()


def test_a_store_that_is_away_is_told_later(restore, review):
    restore(0, memory="store")
    Path("store").rename("away")
    assert "no longer there" in review().choose("0.png")["said"][0]
    Path("away").rename("store")
    review()
    assert overrulings() == [()]


def die_at(moment, action):
    """In a child process: no handler runs, as with SIGKILL."""
    moments = itertools.count()

    def mortal(function):
        def call(*arguments, **keywords):
            if next(moments) == moment:
                os._exit(9)
            answer = function(*arguments, **keywords)
            return os._exit(9) if next(moments) == moment else answer

        return call

    os.fsync, os.replace, os.unlink = map(mortal, (os.fsync, os.replace, os.unlink))
    gallery = Gallery(Path("out"))
    (id,) = gallery.shots()
    choices, seen = Choices(gallery, Renderer()), Seen(id, gallery.inspect(id).revision)
    choices.choose(seen, Version(())) if action == "choose" else choices.undo(seen)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("action", ["choose", "undo"])
def test_after_a_kill_at_any_moment_file_record_and_memory_agree(restore, review, run, action):
    restore(0, memory="store")
    output, outcomes = Path("out/0.png"), []
    own, original = output.read_bytes(), Path("in/0.png").read_bytes()
    for moment in itertools.count():
        if action == "undo":
            review().choose("0.png")
        child = multiprocessing.get_context("fork").Process(target=die_at, args=(moment, action))
        child.start()
        child.join()
        chosen = {own: False, original: True}[output.read_bytes()]
        shutil.copytree("out", copy := f"copy{moment}")
        (item,) = run(output=copy, only="dark", upscale=1, effort="fast")
        assert (item["status"], "chosen" in item) == ("skipped", chosen)
        page = review()
        assert page.cards()["0.png"]["verdict"] == ("overruled" if chosen else None)
        assert overrulings() == [()] * chosen
        page.undo("0.png")
        assert output.read_bytes() == own and not list(Path("out").rglob("*.tmp"))
        outcomes.append(chosen)
        if child.exitcode != 9:
            break
    assert child.exitcode == 0
    assert set(outcomes[:-1]) == {False, True}
