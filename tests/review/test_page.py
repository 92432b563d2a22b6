"""The page, in headless Chromium."""

import io
import json
import os
import re
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect, sync_playwright

from sear.review import Server

TAG = "<img src=x onerror=alert(1)>"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=OFFLINE) as made,
    ):
        yield made


@pytest.fixture
def selector(browser):
    """Serve `out` and open it. Any script error, dialog, breach of the CSP or outside request fails."""
    page, trouble, running = browser.new_page(viewport={"width": 1100, "height": 700}), [], []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: "Content Security" in message.text and trouble.append(message.text))

    def start():
        server = Server(Path("out"))
        running.extend([server, threading.Thread(target=server.run)])
        running[1].start()
        page.on(
            "request", lambda r: r.url.removeprefix("blob:").startswith(server.url) or trouble.append(r.url)
        )
        page.goto(server.url)
        return page

    yield start
    page.close()
    if running:
        running[0].stop()
        running[1].join()
    assert trouble == []


def settled(page, label):
    expect(page.locator("#after-label")).to_have_text(label)
    expect(page.locator("#busy")).to_be_hidden()
    expect(page.locator("#before")).to_be_visible()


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


def test_slide_pick_another_finalist_and_undo(dim, run, selector):
    dim("a.png")
    run()
    output, page = Path("out/a.png"), selector()
    own = output.read_bytes()
    page.get_by_role("link", name="a.png").click()
    settled(page, "SEAR\u2019s result")
    expect(page.locator("#diagnosis")).to_have_text("Slight noise, moderate darkness")

    restored, picture = brightness(page, 0.65), page.locator("#before").bounding_box()
    page.locator("#divider").hover()
    page.mouse.down()
    page.mouse.move(picture["x"] + 0.9 * picture["width"], 300, steps=3)
    page.mouse.up()
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "90")
    assert brightness(page, 0.65) < 0.7 * restored

    page.get_by_role("button", name="Finalist 2").click()
    settled(page, "Finalist 2")
    assert output.read_bytes() == own
    page.get_by_role("button", name="Use this version").click()
    expect(page.locator("#standing")).to_have_text("You chose: Finalist 2")
    assert (
        output.read_bytes() == Path(run(output="x", restore=None, steps="relight")[0]["output"]).read_bytes()
    )

    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#standing")).to_have_text("Not yet reviewed")
    assert output.read_bytes() == own != Path("x/a.png").read_bytes()


def test_the_keyboard_does_it_all(dim, run, selector):
    dim("a.png")
    dim("b.png", seed=1)
    run()
    Image.new("RGB", (40, 40), "red").save("out/b.png")
    edited, page = Path("out/b.png").read_bytes(), selector()

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(page.locator(".card")).to_have_count(2)
    press("ArrowRight", "Enter")
    settled(page, "SEAR\u2019s result")
    press("s")
    settled(page, "After gamma")
    press("z", "]")
    expect(page.locator("#divider")).to_have_attribute("aria-valuenow", "55")
    assert page.locator("#after").bounding_box()["width"] == 96
    press("1", ",", ",", "k")
    expect(page.locator("#standing")).to_have_text("You chose: SEAR\u2019s result at 80%")

    press("ArrowRight")
    expect(page.locator("#after-label")).to_have_text("Edited by hand")
    expect(page.locator("#divider")).to_be_hidden()
    press("0", "k")
    expect(page.get_by_role("dialog")).to_contain_text("Replace the edited file?")
    press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert Path("out/b.png").read_bytes() == edited
    press("k", "Tab", "Enter")
    expect(page.locator("#standing")).to_have_text("You chose: Original")
    press("Escape")
    expect(page.get_by_role("link", name="b.png")).to_be_focused()
    expect(page.locator(".badge")).to_have_text(["Overruled"] * 2)


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such a name")
def test_names_and_a_models_words_stay_text(dim, run, searched, selector):
    dim(f"{TAG}.png")
    Path(f"in/{TAG}.jpg").touch()
    run(restore=lambda pixels: replace(searched(pixels), notes=(TAG,), judge=f"mllm:{TAG}"))
    page = selector()
    expect(page.locator(".card b")).to_have_text([f"{TAG}.png", f"{TAG}.jpg"])
    page.locator(".card").first.click()
    for place in ("#name", "#remarks", "#facts"):
        expect(page.locator(place)).to_contain_text(TAG)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#problem")).to_contain_text(f"{TAG}.jpg: the file is empty")
    assert page.locator("img[src=x]").count() == 0


def test_another_page_cannot_show_a_photo(dim, run, selector, browser):
    dim("a.png")
    run()
    address = selector().locator(".card img").evaluate("async image => (await image.decode(), image.src)")
    with browser.new_page() as other:
        other.set_content(f'<img src="{address}">')
        assert other.locator("img").evaluate("image => [image.complete, image.naturalWidth]") == [True, 0]


def test_five_thousand_photos_cost_a_screenful(dim, run, selector):
    dim("a.png")
    run()
    record = Path("out/.sear/record.jsonl")
    header, started, line, _ = record.read_text().splitlines()
    photo, lines = json.loads(line)["photo"], [header, started]
    for n in range(5000):
        item = photo["item"] | {"route": "memory" if n % 10 else "search", "diagnosis": {"rain": int(n < 70)}}
        lines.append(json.dumps({"photo": photo | {"name": f"{n:04}.png", "source": f"/{n}", "item": item}}))
    record.write_text("\n".join(lines) + "\n")
    page = selector()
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
