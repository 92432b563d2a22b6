"""What must still hold after a reload, a restart or in a new tab; and the brush."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from sear import Region


def test_steps_can_be_added_weakened_and_removed_after_a_reload_and_a_restart(dim, run, visit, review):
    dim("a.png")
    run(restore=None, steps="inpaint,rejpeg,gamma")
    page = visit()
    visit.open("a.png")

    def restart():
        with page.expect_event("requestfailed", lambda request: "/api/status" in request.url):
            visit.stop()
        expect(page.locator("#problem")).to_be_visible()
        with page.expect_response("**/api/tools"):
            visit.serve()

    for come_back, added, removed, left in (
        (page.reload, "dark-channel", "rejpeg", ["inpaint", "gamma@0.5", "dark-channel"]),
        (restart, "wavelet", "dark-channel", ["inpaint", "wavelet", "gamma@0.5"]),
    ):
        come_back()
        expect(page.locator("#show-mask")).to_be_visible()
        page.get_by_label("Add a step").select_option(added)
        page.get_by_label("Amount of gamma").fill("50")
        visit.clicks(f"Remove {removed}")
        visit.clicks("Use this version")
        visit.reads("#choose", "In the file")
        assert review().details("a.png")["choice"]["picked"] == left

    page.get_by_label("Add a step").select_option("lanczos-x4")
    page.get_by_label("Add a step").select_option("lanczos-x2")
    expect(page.locator("#toast")).to_contain_text("together they would make the photo 8 times as wide")
    visit.reads("#steps small", ["inpaint", "wavelet", "gamma", "lanczos-x2"])


def test_versions_say_and_show_what_they_do_and_a_fault_that_is_absent_is_said_to_be(dim, run, visit):
    dim("a.png")
    run()
    page = visit()
    page.get_by_role("link", name="a.png").hover()
    original, result = page.locator(".original img"), page.locator(".frame > img")
    assert visit.lightness(original) < 0.7 * visit.lightness(result)
    visit.clicks("Before and after")
    page.reload()
    expect(page.locator(".original")).to_have_css("clip-path", re.compile("50%"))
    visit.open("a.png")
    page.reload()
    titles = ["^Fixes darkness and JPEG artefactsSEAR", "^Fixes darkness$", "^Original$"]
    visit.reads("#versions .what", [re.compile(title) for title in titles])
    first, second, untouched = (visit.lightness(page.locator(".glimpse img").nth(n)) for n in range(3))
    assert untouched < 0.8 * min(first, second)
    page.locator("#faults").get_by_role("button", name="Scratches").click()
    expect(page.locator("#toast")).to_contain_text("Scratches: none found")
    visit.reads("#steps small", ["gamma", "rejpeg"])


def test_the_gallery_spares_ones_own_choice_and_says_each_thing_once(dim, run, left_alone, visit, browser):
    for seed, name in enumerate("abc"):
        dim(f"{name}.png", seed)
    Path("in/cut.png").write_bytes(Path("in/a.png").read_bytes()[:900])
    run(restore=left_alone(suggested=("gamma",)))
    dim("c.png", seed=9)
    page = visit("?status=suggestion&order=name")
    expect(page.get_by_label("Status")).to_contain_text("Failed (1)")
    expect(page.get_by_label("Status")).not_to_contain_text("Output deleted")
    visit.open("a.png", "Suggestion")
    expect(page.locator("#accept")).to_have_text("Use suggestion")
    visit.press(",", ",", ",", "k")
    visit.reads("#standing", "You chose: Suggestion at 70%")
    mine = Path("out/a.png").read_bytes()
    visit.press("Escape")
    page.reload()
    visit.reads("#count", "3 of 4 photos")
    visit.clicks("Select all")
    visit.reads("#many button:not(.quiet)", ["Keep as they are", "Use suggestions", "Reject", "Undo"])
    visit.clicks("Use suggestions")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    visit.reads(".badge", ["Another version", "Another version", "Not saved", "Suggestion"])
    assert Path("out/a.png").read_bytes() == mine

    with browser.new_page() as tab:
        tab.goto(visit.url)
        expect(tab.locator(".card")).to_have_count(4)
        assert tab.locator("#toast").is_hidden()


@pytest.mark.skipif(os.environ.get("REVIEW_BROWSER") == "firefox", reason="only Chromium emulates a pen")
def test_the_brush_works_with_mouse_pen_and_finger_at_any_zoom(run, left_alone, visit, monkeypatch):
    monkeypatch.setattr("sear_tools.prints.scratch_masks.locate", lambda seen, _: Region(0 * seen[:, :1]))
    spots = {"mouse": (40, 30), "pen": (70, 45), "finger": (55, 55), "erased": (65, 30), "undone": (50, 42)}
    pixels = np.random.default_rng(0).integers(90, 110, (80, 120, 3), np.uint8)
    for x, y in spots.values():
        pixels[y, x] = 250
    Image.fromarray(pixels).save("in/a.png")
    run(restore=left_alone())
    page = visit()
    send = page.context.new_cdp_session(page).send

    def at(name):
        box, (x, y) = page.locator("#before").bounding_box(), spots[name]
        return {
            "x": box["x"] + (x + 0.5) * box["width"] / 120,
            "y": box["y"] + (y + 0.5) * box["height"] / 80,
        }

    def left():
        return [name for name, (x, y) in spots.items() if Image.open("out/a.png").getpixel((x, y))[0] > 200]

    visit.open("a.png", "Original")
    visit.clicks("Mark damage with a brush")
    expect(page.locator("#mask")).to_be_visible()
    page.get_by_label("Size").fill("24")
    for name in ("mouse", "erased"):
        page.mouse.click(**at(name))
    visit.press("+", "+", "+")
    for type in ("mousePressed", "mouseReleased"):
        send("Input.dispatchMouseEvent", {"type": type, "button": "left", "pointerType": "pen", **at("pen")})
    for fingers in ([at("finger")], [], [at("undone")], [at("undone"), at("pen")], []):  # Two only zoom.
        points = [point | {"id": id} for id, point in enumerate(fingers)]
        send(
            "Input.dispatchTouchEvent",
            {"type": "touchStart" if points else "touchEnd", "touchPoints": points},
        )
    page.mouse.click(**at("undone"))
    visit.press("Control+z", "e")
    page.get_by_label("Size").fill("60")
    page.mouse.click(**at("erased"))

    page.reload()
    visit.clicks("with your brush")
    visit.clicks("Use this version")
    visit.reads("#standing", "You chose: Your version")
    assert left() == ["erased", "undone"]
    page.reload()
    visit.reads("#versions [aria-pressed=true]", re.compile("with your brush.*in the file"))
    visit.press("u")
    visit.reads("#standing", "Not yet reviewed")
    assert left() == list(spots)
