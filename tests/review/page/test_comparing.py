"""Looking at photos and their versions, and finding one's way among them."""

import io
import json
import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect

TAG = "<img src=x onerror=alert(1)>"
# Controls and labels that lie on another, reach past the screen's side, or are too narrow for their text.
CLASHES = """() => {
    const kinds = "main :is(button, select, input, h1, #count, #place, span.tag, .badge)";
    const all = document.querySelectorAll(kinds);
    const parts = [...all].filter((e) => e.checkVisibility()).map((e) => [e, e.getBoundingClientRect()]);
    const scroller = (e) => e.closest("#account, #scroller");
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return parts.filter(([e, box]) => box.left < 0 || box.right > innerWidth
        || (e.matches("button") && e.scrollWidth > e.clientWidth + 1)
        || parts.some(([other, its]) => other !== e && scroller(other) === scroller(e) && overlap(box, its))
    ).map(([e]) => e.id || e.textContent);
}"""


def brightness(page, share):
    """Of the screen, in a patch at this share of the picture's width."""
    box = page.locator("#before").bounding_box()
    clip = {
        "x": box["x"] + share * box["width"],
        "y": box["y"] + 0.3 * box["height"],
        "width": 30,
        "height": 30,
    }
    return ImageStat.Stat(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("L")).mean[0]


def test_slide_pick_another_finalist_and_undo(dim, run, visit):
    dim("a.png")
    run()
    output, page = Path("out/a.png"), visit()
    own = output.read_bytes()
    page.get_by_role("link", name="a.png").click()
    visit.sees("SEAR\u2019s result")
    visit.reads("#diagnosis", "Slight noise, moderate darkness, possible JPEG artefacts")

    restored, picture = brightness(page, 0.65), page.locator("#before").bounding_box()
    page.locator("#divider").hover()
    page.mouse.down()
    page.mouse.move(picture["x"] + 0.9 * picture["width"], 300, steps=3)
    page.mouse.up()
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "90")
    assert brightness(page, 0.65) < 0.7 * restored

    page.get_by_title("relight", exact=True).click()
    visit.sees("Fixes darkness")
    assert output.read_bytes() == own
    page.get_by_role("button", name="Use this version").click()
    expect(page.locator("#standing")).to_have_text("You chose: Fixes darkness")
    assert (
        output.read_bytes() == Path(run(output="x", restore=None, steps="relight")[0]["output"]).read_bytes()
    )

    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#standing")).to_have_text("Not yet reviewed")
    assert output.read_bytes() == own != Path("x/a.png").read_bytes()


def test_the_keyboard_does_it_all(dim, run, visit):
    dim("a.png")
    dim("b.png", seed=1)
    run()
    Image.new("RGB", (40, 40), "red").save("out/b.png")
    edited, page = Path("out/b.png").read_bytes(), visit("?order=name")
    expect(page.locator(".card")).to_have_count(2)
    visit.press("ArrowRight", "Enter")
    visit.sees("SEAR\u2019s result")
    visit.press("s")
    visit.sees("After gamma")
    visit.press("z", "]")
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "55")
    assert page.locator("#after").bounding_box()["width"] == 96
    visit.press("1", ",", ",", "k")
    expect(page.locator("#standing")).to_have_text("You chose: SEAR\u2019s result at 80%")

    visit.press("ArrowRight")
    expect(page.locator("#after-label")).to_have_text("Edited by hand")
    expect(page.locator("#divider")).to_be_hidden()
    visit.press("k")
    visit.reads("#standing", "You kept your edit")
    visit.reads("#photo-left", "All done")
    visit.press("0", "k")
    expect(page.get_by_role("dialog")).to_contain_text("Replace the edited file?")
    visit.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert Path("out/b.png").read_bytes() == edited
    visit.press("k", "Tab", "Enter")
    expect(page.locator("#standing")).to_have_text("You chose: Original")
    visit.press("Escape")
    expect(page.get_by_role("link", name="b.png")).to_be_focused()
    expect(page.locator(".badge")).to_have_text(["Another version", "Rejected"])


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such a name")
def test_names_and_a_models_words_stay_text(dim, run, searched, visit):
    dim(f"{TAG}.png")
    Path(f"in/{TAG}.jpg").touch()
    run(restore=lambda pixels: replace(searched(pixels), notes=(TAG,), judge=f"mllm:{TAG}"))
    page = visit()
    expect(page.locator(".card b")).to_have_text([f"{TAG}.png", f"{TAG}.jpg"])
    visit.reads(".card:last-child a", re.compile("The file is empty.*In in$"))
    page.locator(".card").first.click()
    for place in ("#name", "#remarks", "#facts"):
        expect(page.locator(place)).to_contain_text(TAG)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#problem")).to_contain_text(f"{TAG}.jpg: the file is empty")
    assert page.locator("img[src=x]").count() == 0


def test_another_page_cannot_show_a_photo(dim, run, visit, browser):
    dim("a.png")
    run()
    address = visit().locator(".card img").evaluate("async image => (await image.decode(), image.src)")
    with browser.new_page() as other:
        other.set_content(f'<img src="{address}">')
        assert other.locator("img").evaluate("image => [image.complete, image.naturalWidth]") == [True, 0]


def test_five_thousand_photos_cost_a_screenful(dim, run, visit):
    dim("a.png")
    run()
    record = Path("out/.sear/record.jsonl")
    header, started, line, _ = record.read_text().splitlines()
    photo, lines = json.loads(line)["photo"], [header, started]
    for n in range(5000):
        item = photo["item"] | {"route": "memory" if n % 10 else "search", "diagnosis": {"rain": int(n < 70)}}
        item["change"] = 0.1
        lines.append(json.dumps({"photo": photo | {"name": f"{n:04}.png", "source": f"/{n}", "item": item}}))
    record.write_text("\n".join(lines) + "\n")
    page = visit()
    expect(page.locator("#count")).to_have_text(re.compile(r"^5.?000 photos"))
    page.keyboard.press("End")
    expect(page.get_by_role("link", name="4999.png")).to_be_focused()
    assert page.locator(".card").count() < 40
    page.get_by_label("Fault").select_option("rain")
    page.get_by_label("Route").select_option("search")
    expect(page.locator(".card b")).to_have_text([f"{n:04}.png" for n in range(0, 70, 10)])
    page.get_by_label("Status").select_option("waiting")
    page.get_by_label("Find a name").fill("absent")
    expect(page.get_by_text("No photo matches.")).to_be_visible()


def test_the_row_of_a_weaker_file_shows_the_file_and_a_clicked_slider_lets_go_of_the_arrows(dim, run, visit):
    dim("a.png")
    dim("b.png")
    run()
    page = visit()
    visit.open("a.png")
    page.get_by_label("Strength").click()
    visit.sees("SEAR\u2019s result at 55%")
    visit.press("k")
    visit.reads("#standing", "You chose: SEAR\u2019s result at 55%")
    visit.press("0")
    visit.sees("Original")
    with page.expect_request(re.compile("/output")):
        visit.clicks("in the file at 55%")
    visit.sees("SEAR\u2019s result at 55%")
    page.get_by_label("Amount of gamma").click()
    visit.press("ArrowRight")
    visit.reads("#name", "b.png")


def test_filters_and_place_outlast_a_reload_and_accents_are_found(dim, run, visit):
    names = [unicodedata.normalize(form, f"Küche {n}.png") for n, form in enumerate(["NFD", "NFC", "NFD"])]
    for name in ("garden.png", *names):
        dim(name)
    run()
    page = visit()
    page.get_by_label("Find a name").fill("küche")
    page.get_by_label("Order").select_option("name")
    visit.clicks("4 to review")
    visit.reads(".card b", names)
    visit.open("1.png")
    visit.press("k")
    visit.reads("#standing", "You kept: SEAR\u2019s result")
    page.reload()
    visit.reads("#place", "2 / 3")
    visit.press("Escape")
    visit.reads(".card b", names[::2])
    expect(page.get_by_label("Status")).to_have_value("waiting")
    expect(page.get_by_label("Find a name")).to_have_value("küche")


def test_the_page_follows_new_photos_and_a_server_that_goes_and_comes(dim, run, visit):
    dim("a.png")
    run()
    page = visit()
    visit.reads("#count", "1 photo")
    dim("b.png")
    run()
    visit.open("b.png")

    def shows_only(error):
        expect(page.locator("#problem")).to_contain_text(error)
        expect(page.locator("#panel")).to_be_hidden()
        expect(page.locator("#after")).to_be_hidden()
        visit.reads("#name", "")

    visit.stop()
    shows_only("SEAR does not answer")
    visit.serve()
    visit.reads("#name", "b.png")
    visit.sees("SEAR\u2019s result")
    page.evaluate("location.hash = 'nothing/like it'")
    shows_only("no such photo")


def test_a_small_repair_is_marked_and_jumped_to(run, searched, visit):
    def repair(pixels):
        image = pixels.copy()
        image[300:320, 100:104] = 200
        return replace(searched(pixels[:64, :64]), image=image)

    Image.new("RGB", (600, 400), "grey").save("in/a.png")
    run(restore=repair)
    page = visit()
    visit.open("a.png")
    visit.press("d")
    opacity = (
        "c => [...c.getContext('2d').getImageData(0, 0, 600, 400).data.filter((_, i) => i % 4 == 3)].join()"
    )
    marks = np.array(page.locator("#marks").evaluate(opacity).split(","), int).reshape(400, 600)
    assert marks[300:320, 100:104].all() and np.count_nonzero(marks) == 80
    visit.press("j")
    picture, stage, divider = (page.locator(f"#{id}").bounding_box() for id in ("after", "stage", "divider"))
    x, y = picture["x"] + picture["width"] * 102 / 600, picture["y"] + picture["height"] * 310 / 400
    assert picture["width"] > stage["width"] and stage["y"] < y < stage["y"] + stage["height"]
    assert abs(divider["x"] + divider["width"] / 2 - x) < 40


def test_the_mask_of_a_step_that_fills_scratches_can_be_shown(run, damaged, visit):
    worn = damaged("scratches")
    Image.fromarray(np.pad(worn, ((20, 20), (0, 0), (0, 0)))).save("in/a.png")
    run(restore=None, steps="inpaint", no_memory=True)
    page = visit()
    visit.open("a.png")
    with page.expect_response("**/mask?*") as answer:
        visit.press("m")
    expect(page.locator("#mask")).to_be_visible()
    marked = (
        np.asarray(Image.open(io.BytesIO(page.request.get(answer.value.url).body())).convert("RGBA"))[..., 3]
        > 0
    )
    changed = (np.asarray(Image.open("out/a.png")) != np.asarray(Image.open("in/a.png"))).any(2)
    assert marked[changed].all() and changed[marked].mean() > 0.9
    assert page.locator("#mask").bounding_box() == page.locator("#after").bounding_box()
    visit.press("0")
    expect(page.locator("#mask")).to_be_hidden()
    expect(page.locator("#show-mask")).to_be_hidden()


def test_on_a_phone_nothing_overlaps_or_is_out_of_reach(dim, run, visit):
    dim("a.png")
    run()
    visit.page.set_viewport_size({"width": 320, "height": 640})
    page = visit()
    visit.reads("#count", "1 photo")
    for menu in page.locator("#filters select").all():
        natural = menu.evaluate("m => (m.style.flex = 'none', [m.offsetWidth, (m.style.flex = '')][0])")
        box = menu.bounding_box()
        assert natural <= box["width"] + 1 and box["x"] + box["width"] <= 320
    visit.clicks("Select all")
    assert page.evaluate(CLASHES) == []
    visit.open("a.png")
    visit.press("p")
    expect(page.locator("#mask")).to_be_visible()
    assert page.evaluate(CLASHES) == []
    visit.clicks("Done")
    assert page.evaluate(CLASHES) == []
    expect(page.get_by_label("Strength")).to_be_in_viewport(ratio=1)
    boxes = [button.bounding_box() for button in page.locator("#photo button:visible").all()]
    assert len(boxes) > 10 and min(min(box["width"], box["height"]) for box in boxes) >= 43.9


def test_a_question_asked_again_at_once_waits_for_its_own_answer(dim, run, visit):
    dim("a.png")
    run()
    Image.new("RGB", (40, 40), "red").save("out/a.png")
    page = visit()
    page.get_by_role("link", name="a.png").click()
    visit.reads("#after-label", "Edited by hand")
    visit.press("0", "k")
    page.get_by_role("dialog").evaluate(
        """dialog => new Promise(closed => {
            dialog.addEventListener("close", closed);
            dialog.querySelector("button").click();
            document.getElementById("choose").click();
        })"""
    )
    visit.clicks("Replace it")
    visit.reads("#standing", "You chose: Original")
