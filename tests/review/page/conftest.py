"""The page, in headless Chromium; or with REVIEW_BROWSER=firefox, in Firefox.

Firefox ESR 153 works with Playwright 1.62. Playwright 1.66 sends it a command that it does not know.
"""

import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from sear.review import Server

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
BROWSERS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), {"args": OFFLINE}),
    "firefox": (("firefox", "firefox-esr"), {"channel": "moz-firefox"}),
}
# The hash of a style that Playwright adds for a screenshot in Firefox, and that the page's policy refuses.
SCREENSHOT_STYLE = "YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    programs, options = BROWSERS[name := os.environ.get("REVIEW_BROWSER", "chromium")]
    if not (path := next(filter(None, map(shutil.which, programs)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    with sync_playwright() as playwright, playwright[name].launch(executable_path=path, **options) as made:
        yield made


class Visitor:
    """Serves `out` and opens it. Script errors, dialogs, CSP breaches and outside requests are `trouble`."""

    def __init__(self, page):
        self.page, self.trouble, self._server = page, [], None
        page.on("pageerror", lambda error: SCREENSHOT_STYLE in str(error) or self.trouble.append(error))
        page.on("dialog", lambda dialog: (self.trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security" in said.text and self.trouble.append(said.text))
        page.on("request", lambda request: self.origin in request.url or self.trouble.append(request.url))

    def serve(self):
        self._server = Server(Path("out"))
        self.url, self.origin = self._server.url, self._server.url.partition("?")[0]
        self._thread = threading.Thread(target=self._server.run)
        self._thread.start()

    def stop(self):
        if self._server:
            self._server.stop()
            self._thread.join()

    def __call__(self, query=""):
        self.serve()
        self.page.goto(self.url + query.replace("?", "&"))
        return self.page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def open(self, name, label="SEAR\u2019s result"):
        self.page.get_by_role("link", name=name).click()
        self.sees(label)

    def sees(self, label):
        expect(self.page.locator("#after-label")).to_have_text(label)
        expect(self.page.locator("#stage")).to_have_attribute("aria-busy", "false")
        expect(self.page.locator("#before")).to_be_visible()

    def reads(self, selector, text):
        expect(self.page.locator(selector)).to_have_text(text)

    def lightness(self, image):
        """The mean of a picture, once it has come."""
        return image.evaluate(
            """async image => {
                await image.decode();
                const context = new OffscreenCanvas(16, 16).getContext("2d");
                context.drawImage(image, 0, 0, 16, 16);
                const samples = context.getImageData(0, 0, 16, 16).data;
                return samples.reduce((sum, value) => sum + value, 0) / 768 - 255 / 3; // less alpha
            }"""
        )

    def clicks(self, name):
        self.page.get_by_role("button", name=name).click()


@pytest.fixture
def visit(browser):
    visitor = Visitor(browser.new_page(viewport={"width": 1100, "height": 700}))
    yield visitor
    visitor.page.close()
    visitor.stop()
    assert visitor.trouble == []
