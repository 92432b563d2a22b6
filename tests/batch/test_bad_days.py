"""Other programs, short memory and closed folders cost no data, and pass for no result."""

import os
import shutil
import sys
from concurrent import futures
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from sear import Diagnoser, Finding, Restorer, Scorer, Settings, Tool
from sear.batch import Batch
from sear.batch.job import digest
from sear.batch.record import hold_record
from tests.restorers import ByFunction


@pytest.mark.parametrize("redone", [False, True])
def test_a_file_saved_meanwhile_is_left_alone(photos, run, negative, redone):
    def restore(pixels):
        Path("out/a.png").write_text("mine")
        return negative(pixels)

    photos("in/a.png")
    if redone:
        run(seed=1)
    (item,) = run(restore=restore)
    assert item["status"] == run()[0]["status"] == "failed" and "left alone" in item["error"]
    assert Path("out/a.png").read_text() == "mine"
    assert list(Path("out").glob("*.tmp")) == []


def test_an_edit_that_was_kept_in_the_review_is_skipped_and_never_replaced(photos, statuses):
    photos("in/a.png")
    statuses()
    Path("out/a.png").write_text("mine")
    with hold_record(Path("out")) as record:
        (entry,) = record.latest.values()
        choice = {"picked": [], "strength": 100, "notes": [], "undo": [], "edit": digest(Path("out/a.png"))}
        record.add(replace(entry, choice=choice))
    assert statuses() == statuses(seed=1) == ["skipped"]
    photos("in/a.png", seed=1)
    assert statuses() == ["failed"]
    assert Path("out/a.png").read_text() == "mine"


def with_tool(apply, **settings):
    """A restorer that searches, and tries this tool first."""
    tool = Tool(name="toy", task="dark", apply=apply, rank=-1)
    dark = Diagnoser(name="dark", diagnose=lambda *_: {"dark": Finding(1, 3)})
    flat = Scorer(name="flat", score=lambda *_: 0.0)
    chosen = Settings(no_memory=True, upscale=1, effort="fast", scorers="flat", **settings)
    return Restorer(chosen, tools=[tool], scorers=[flat], diagnoser=dark)


@pytest.mark.parametrize("steps", [(), "toy"], ids=["search", "full size"])
def test_too_little_memory_fails_the_photo_until_there_is_enough(run, steps):
    Path("in").mkdir()
    Image.new("RGB", (400, 330), (9, 9, 9)).save("in/a.png")
    (item,) = run(restore=with_tool(lambda *_: torch.empty(1 << 60, dtype=torch.uint8), steps=steps))
    assert item["status"] == "failed" and "the tool toy ran out of memory" in item["error"]
    assert run()[0]["status"] == "restored"


def test_a_tool_that_exits_is_named_and_costs_no_other_photo(photos, run):
    photos("in/a.png", "in/b.png")
    items = run(restore=with_tool(lambda *_: sys.exit(), steps="toy"))
    assert ["the tool toy raised SystemExit" in item["error"] for item in items] == [True, True]
    assert [item["status"] for item in run(restore=lambda _: sys.exit(0))] == ["failed"] * 2


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_photos_below_a_closed_folder_fail(photos, run, monkeypatch):
    """Root may enter any folder, so the system's refusals are staged."""

    def refusing(function):
        def call(path, *arguments, **options):
            if isinstance(path, str | Path) and "closed" in Path(path).parts[:-1]:
                raise PermissionError(13, "Permission denied", str(path))
            return function(path, *arguments, **options)

        return call

    photos("in/a.png", "in/closed/trip/b.png")
    for owner, name in ((os, "stat"), (os, "lstat"), (os, "listdir"), (os, "scandir"), (Path, "open")):
        monkeypatch.setattr(owner, name, refusing(getattr(owner, name)))
    done, failed = run()
    assert (done["status"], failed["status"]) == ("restored", "failed")
    assert "closed" in failed["error"] and "permission denied" in failed["error"]


def test_earlier_outputs_are_passed_over_but_not_the_photos_beside_them(photos, run, caplog):
    def inputs(*named, output):
        return sorted(item["input"] for item in run(*named, output=output))

    photos("ph/x.png", "ph/trip/y.png")
    run("ph", output="ph/a")
    photos("ph/a/own.png")
    assert inputs("ph", output="ph/b") == ["ph/a/own.png", "ph/trip/y.png", "ph/x.png"]
    assert "ph/a: passing over" in caplog.text
    shutil.rmtree("ph/b")
    assert len(inputs("ph/a", output="c")) == 3
    assert len(inputs("ph", "ph/a", output="d")) == 5


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_private_input_gives_a_private_output(photos, run):
    photos("in/a.png", "in/b.png")
    Path("in/a.png").chmod(0o600)
    run()
    modes = [Path(name).stat().st_mode & 0o777 for name in ("out/a.png", "out/b.png", "in/b.png")]
    assert modes[0] == 0o600 and modes[1] == modes[2]


def test_quality_reaches_the_writer(run):
    Path("in").mkdir()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)).save("in/a.jpg")
    sizes = [Path(run(quality=quality)[0]["output"]).stat().st_size for quality in (20, 98)]
    assert 2 * sizes[0] < sizes[1]


def test_no_wait_is_without_a_timeout(photos, negative, monkeypatch):
    """On Windows such a wait does not hear Ctrl-C."""
    timeouts = []

    def wait(flights, timeout, when):
        timeouts.append(timeout)
        return futures.wait(flights, timeout, when)

    photos("in/a.png")
    monkeypatch.setattr("sear.batch.run.wait", wait)
    list(Batch([Path("in")], Path("out"), Settings()).run(ByFunction(negative)))
    assert timeouts and None not in timeouts
