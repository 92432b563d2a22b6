import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from sear import restore
from sear.files import colour, read_photo
from sear.review.cache import Cache
from sear.review.gallery import Gallery
from sear.review.renderer import Abandoned, Order, Renderer
from sear.review.versions import Version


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
    for what in ("thumbnail", "output", "version?step=relight", "sketch?step=gamma", "input"):
        shown = seen(page.get(page.at(name, what)))
        assert (shown.size, shown.info["icc_profile"]) == ((64, 96), colour.SRGB)
    assert np.abs(np.asarray(shown, int) - upright).mean() < 1


@pytest.mark.parametrize("channels", [1, 3])
def test_depth_and_alpha_are_shown_enlarged_and_survive_a_choice(run, review, channels):
    samples = np.random.default_rng(0).integers(0, 2**16, (40, 48, channels + 1), np.uint16)
    samples[..., -1] = 0x8080
    kind = "rgb" if channels == 3 else "minisblack"
    tifffile.imwrite("in/a.tif", samples, photometric=kind, extrasamples=["unassalpha"])
    run()
    page = review()
    shown = seen(page.get(page.at("a.tif", "version?step=lanczos-x2")))
    page.choose("a.tif", "lanczos-x2")
    written = tifffile.imread("out/a.tif")
    assert (written.shape, written.dtype) == ((80, 96, channels + 1), np.uint16)
    assert np.array_equal(shown, (written / 257).round())
    for what in ("thumbnail", "sketch?step=gamma", "window?step=lanczos-x2&box=3,3,20,20"):
        assert seen(page.get(page.at("a.tif", what))).getchannel("A").getextrema() == (128, 128)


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


@pytest.fixture
def large(photo, run):
    """Too large to be its own proxy, more than one tile wide, and within the margins of a scan."""
    pixels = np.full((200, 960, 3), 240, np.uint8)
    pixels[20:-20, 72:-72] = np.tile(photo[:160] // 3, (1, 3, 1))[:, 72:-72]
    Image.fromarray(pixels).save("in/a.png")
    run()


@pytest.mark.parametrize("steps", [["wavelet@0.5", "relight"], ["dark-channel", "lanczos-x2@0.8"]])
def test_a_window_and_the_whole_are_what_steps_gives(large, review, steps):
    page, expected = review(), restore("in/a.png", steps=steps).image.astype(int)
    whole = seen(page.get(page.at("a.png", "version"), params={"step": steps}))
    assert np.abs(whole - expected).mean() < 0.001
    window = seen(page.get(page.at("a.png", "window"), params={"step": steps, "box": "601,83,903,200"}))
    scale = len(expected) // 200
    assert np.abs(window - expected[83 * scale :, 601 * scale : 903 * scale]).mean() < 0.5
    assert np.all(np.asarray(seen(page.get(page.at("a.png", "window?step=gamma&box=0,0,9,9")))) == 240)
    for box in ("0,0,961,10", "5,5,5,9", "1,2,3", ""):
        assert page.get(page.at("a.png", "window"), params={"box": box}).status_code == 400


def test_a_sketch_has_the_tone_and_waits_for_no_slow_step(large, review, slow, monkeypatch):
    monkeypatch.setattr("sear.review.engine.SKETCH", 240)
    page, expected = review(), Image.fromarray(restore("in/a.png", steps="relight").image).reduce(4)
    sketch = seen(page.get(page.at("a.png", "sketch"), params={"step": ["relight", "slow"]}))
    assert np.abs(np.asarray(sketch, int) - expected).mean() < 5 and not slow.started.is_set()
    assert np.abs(np.asarray(Image.open("in/a.png").reduce(4), int) - expected).mean() > 15


def test_versions_share_their_steps_and_an_abandoned_one_stops(large, slow):
    renderer, (shot,) = Renderer(), Gallery(Path("out")).shots().values()
    slow.go.set()
    renderer.render(shot, Version(("slow",)))
    tiles = len(slow.calls)
    for steps in (("slow",), ("slow@0.5",), ("slow", "lanczos-x2"), ("slow@0.3", "lanczos-x2")):
        renderer.render(shot, Version(steps))
    assert len(slow.calls) == tiles > 1

    slow.go.clear()
    slow.started.clear()
    with ThreadPoolExecutor() as pool:
        rendering = pool.submit(renderer.render, shot, Version(("slow:2",)), order := Order())
        slow.started.wait()
        order.abandoned.set()
        slow.go.set()
        assert isinstance(rendering.exception(), Abandoned) and slow.calls[tiles:] == [2]


def test_the_cache_drops_the_least_recently_used_to_stay_within_its_bound():
    cache, made = Cache(5, len), []
    for key in ["aa", "bb", "aa", "cc", "aa", "bb", "too large", "too large", "aa"]:
        assert cache.get(key, lambda key=key: made.append(key) or key) == key
    assert made == ["aa", "bb", "cc", "bb", "too large", "aa"]
