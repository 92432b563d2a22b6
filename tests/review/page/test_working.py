"""Getting the picture that one wants, for one photo and for many."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from sear import restore
from sear.memory import Memory
from sear.plugins.registry import degradations
from sear.review import toolbox

PLUGIN = """
from sear import Degradation, Finding, Tool
KIND = Degradation(name="stains", label="tea stains", detect=lambda proxy, scale: Finding(0.1, 1))
TOOL = Tool(name="bleach", task="stains", apply=lambda pixels, call: pixels.sqrt(), is_global=True)
"""


def holds(name, steps):
    """Whether the output is what those steps make of its input."""
    expected = restore(f"in/{name}", steps=steps).image if steps else Image.open(f"in/{name}")
    return np.array_equal(Image.open(f"out/{name}"), expected)


def test_a_photo_that_was_left_alone_gets_any_steps_and_loses_them_again(dim, run, left_alone, visit):
    dim("a.png")
    run(restore=left_alone())
    own, page = Path("out/a.png").read_bytes(), visit()
    visit.open("a.png", "Original")
    expect(page.locator("#divider")).to_be_hidden()
    for tool in ("dark-channel", "gamma", "rejpeg"):
        page.get_by_label("Add a step").select_option(tool)
    visit.reads("#steps small", ["rejpeg", "gamma", "dark-channel"])
    visit.clicks("Remove rejpeg")
    page.get_by_label("Amount of dark-channel").fill("40")
    visit.sees("Your version")
    assert Path("out/a.png").read_bytes() == own
    visit.clicks("Use this version")
    visit.reads("#standing", "You chose: Your version")
    assert holds("a.png", "gamma,dark-channel@0.4")
    visit.clicks("Undo")
    visit.reads("#standing", "Not yet reviewed")
    assert Path("out/a.png").read_bytes() == own


def test_one_key_takes_a_suggestion_and_one_click_says_what_is_wrong(dim, run, left_alone, visit):
    dim("a.png")
    run(restore=left_alone(suggested=("dark-channel",)), upscale=1, only="dark")
    page = visit()
    visit.open("a.png", "Original")
    visit.press("a")
    visit.reads("#standing", "You chose: Suggestion")
    assert holds("a.png", "dark-channel")
    page.locator("#faults").get_by_role("button", name="Darkness").click()
    visit.sees(re.compile("^Fixes haze and darkness|^Fixes darkness and haze"))
    visit.press("k")
    visit.reads("#standing", re.compile("^You chose: Fixes"))
    assert np.mean(Image.open("out/a.png")) > np.mean(Image.open("in/a.png"))


def test_a_slow_save_outlasts_moving_on_and_a_reload(dim, run, visit, slow):
    dim("a.png")
    dim("b.png")
    run()
    page = visit()
    visit.open("a.png")
    page.get_by_label("Add a step").select_option("slow")
    expect(page.locator("#busy")).to_contain_text("Rendering Your version")
    visit.press("k", "ArrowRight")
    visit.reads("#name", "b.png")
    page.reload()
    visit.reads("#photo-left", "1 to review, saving 1")
    visit.sees("SEAR\u2019s result")
    visit.press("x")
    visit.reads("#standing", "You chose: Original")
    visit.press("ArrowLeft")
    visit.reads("#standing", re.compile("^Saving: Your version"))
    slow.go.set()
    visit.reads("#standing", "You chose: Your version")
    visit.sees("Your version")
    visit.reads("#versions [aria-pressed=true]", re.compile("noise.*in the file"))


def test_from_a_dry_run_through_choices_to_the_files(dim, run, visit):
    for seed, name in enumerate("abcd"):
        dim(f"{name}.png", seed)
    settings = {"restore": None, "steps": "gamma"}
    run(dry_run=True, **settings)
    page = visit("?order=name")
    expect(page.locator("#notice")).to_contain_text("This is a dry run")
    visit.open("a.png")
    page.get_by_label("Add a step").select_option("rejpeg")
    visit.press(",", "k")
    visit.reads("#choose", "In the plan")
    visit.press("Escape")
    page.get_by_label("Select b.png").click()
    page.get_by_label("Select c.png").click(modifiers=["Shift"])
    visit.clicks("Reject")
    visit.reads(".badge", ["Another version", "Rejected", "Rejected", "Planned"])
    visit.clicks("Select all")
    visit.press("k")
    expect(page.locator("#notice")).to_contain_text("All done")
    assert not list(Path("out").glob("*.png"))

    run(**settings)
    visit.reads("#notice", "All done: you have reviewed every photo.")
    assert all(map(holds, ("a.png", "b.png", "c.png", "d.png"), ("rejpeg@0.9,gamma@0.9", "", "", "gamma")))
    visit.open("b.png", "Original")
    visit.press("u")
    visit.reads("#standing", "Not yet reviewed")
    assert holds("b.png", "gamma")


def test_a_rule_is_announced_listed_and_retracted(dim, run, visit):
    for seed, name in enumerate("abc"):
        dim(f"{name}.png", seed)
    Memory(Path("store")).close()
    run(memory="store")
    page = visit()
    visit.reads("#count", "3 photos")
    visit.press("Control+a", "x")
    expect(page.locator("#toast")).to_contain_text("Your choices became a rule")
    visit.press("l")
    rules = page.locator("#rule-list li")
    expect(rules.first).to_contain_text("From your choices on 3 photos")
    for left in reversed(range(rules.count())):
        rules.first.get_by_role("button", name="Retract").click()
        expect(rules).to_have_count(left)
    with Memory(Path("store")) as memory:
        assert memory.rules() == []


@pytest.fixture
def plugin(monkeypatch):
    (info := Path("site/stains-1.dist-info")).mkdir(parents=True)
    (info / "METADATA").write_text("Name: stains\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sear.degradations]\na = tea:KIND\n[sear.tools]\na = tea:TOOL\n")
    Path("site/tea.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(Path("site").absolute())
    degradations.cache_clear()
    toolbox._registry.cache_clear()
    yield
    degradations.cache_clear()
    toolbox._registry.cache_clear()


def test_a_plugins_degradation_and_tool_are_on_the_page(dim, run, plugin, visit):
    dim("a.png")
    run(restore=None, steps="bleach")
    page = visit()
    page.get_by_label("Fault").select_option(label="Tea stains (1)")
    visit.open("a.png")
    visit.reads("#diagnosis", re.compile("reated for tea stains$"))
    expect(page.locator("#faults").get_by_role("button", name="Tea stains")).to_be_attached()
    visit.reads("optgroup[label='Tea stains'] option", ["bleach"])
