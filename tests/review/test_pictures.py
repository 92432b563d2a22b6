import io
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from sear import PhotoError, Tool, restore
from sear.files import colour, read_photo
from sear.review.cache import Cache
from sear.review.gallery import Gallery
from sear.review.renderer import Renderer


def seen(response):
    """As a browser would."""
    image = Image.open(io.BytesIO(response.content))
    assert response.headers["content-type"] == {"PNG": "image/png", "JPEG": "image/jpeg"}[image.format]
    return ImageOps.exif_transpose(image)


def test_each_step_is_what_steps_gives(dim, run, review):
    dim("a.png")
    run()
    page = review()
    for steps in (["gamma"], ["gamma", "rejpeg"]):
        shown = seen(page.get(page.at("a.png", "version"), params={"step": steps}))
        assert np.array_equal(shown, restore("in/a.png", steps=steps).image)
    assert np.array_equal(shown, seen(page.get(page.at("a.png", "output"))))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic"])
def test_every_picture_is_upright_and_keeps_its_profile(dim, run, review, name):
    if name == "a.heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    exif = Image.Exif()
    exif[274] = 6
    dim(name, exif=exif.tobytes(), icc_profile=colour.SRGB)
    run()
    page, upright = review(), read_photo(f"in/{name}").pixels
    assert upright.shape == (96, 64, 3)
    for what in ("thumbnail", "output", "version?step=relight", "input"):
        shown = seen(page.get(page.at(name, what)))
        assert (shown.size, shown.info["icc_profile"]) == ((64, 96), colour.SRGB)
    assert np.abs(np.asarray(shown, int) - upright).mean() < 1


@pytest.mark.parametrize("channels", [1, 3])
def test_depth_and_alpha_are_shown_enlarged_and_survive_a_choice(run, review, searched, channels):
    samples = np.random.default_rng(0).integers(0, 2**16, (40, 48, channels + 1), np.uint16)
    samples[..., -1] = 0x8080
    kind = "rgb" if channels == 3 else "minisblack"
    tifffile.imwrite("in/a.tif", samples, photometric=kind, extrasamples=["unassalpha"])
    run(restore=lambda pixels: replace(searched(pixels), tried=((("lanczos-x2",), 1),)))
    page = review()
    shown = seen(page.get(page.at("a.tif", "version?step=lanczos-x2")))
    page.choose("a.tif", "lanczos-x2")
    written = tifffile.imread("out/a.tif")
    assert (written.shape, written.dtype) == ((80, 96, channels + 1), np.uint16)
    assert np.array_equal(shown, (written / 257).round())
    assert seen(page.get(page.at("a.tif", "thumbnail"))).getchannel("A").getextrema() == (128, 128)


def test_a_picture_that_cannot_be_had_is_explained(dim, run, review):
    dim("a.jpg")
    Path("in/empty.jpg").touch()
    run()
    page = review()
    assert "the file is empty" in page.details("empty.jpg")["error"]
    assert page.cards()["empty.jpg"]["status"] == "failed"
    assert "the file is empty" in page.get(page.at("empty.jpg", "thumbnail")).json()["error"]
    assert page.post(page.at("empty.jpg", "choose"), json={"revision": "", "picked": []}).status_code == 422
    Path("out/a.jpg").write_text("Some private text")
    for what in ("thumbnail", "output"):
        assert "not a photo" in page.get(page.at("a.jpg", what)).json()["error"]


def test_a_rendering_is_done_once_and_stops_when_abandoned(run, monkeypatch):
    Image.new("RGB", (2000, 40), "grey").save("in/a.png")
    run()
    abandoned, calls = threading.Event(), []

    def apply(pixels, call):
        calls.append(call.strength)
        if call.strength == 2 and calls.count(2) == 2:
            abandoned.set()
        return pixels / 2

    monkeypatch.setattr(
        "sear.plugins.registry.Registry", lambda _: {"half": Tool(name="half", task="dark", apply=apply)}
    )
    renderer, (shot,) = Renderer(), Gallery(Path("out")).shots().values()
    assert renderer.render(shot, ("half",))[1] is renderer.render(shot, ("half",))[1]
    with pytest.raises(PhotoError, match="no longer wanted"):
        renderer.render(shot, ("half:2",), abandoned)
    assert calls == [1, 1, 1, 2, 2]


def test_the_cache_drops_the_least_recently_used_to_stay_within_its_bound():
    cache, made = Cache(5, len), []
    for key in ["aa", "bb", "aa", "cc", "aa", "bb", "too large", "too large", "aa"]:
        assert cache.get(key, lambda key=key: made.append(key) or key) == key
    assert made == ["aa", "bb", "cc", "bb", "too large", "aa"]
