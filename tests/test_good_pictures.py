"""Pictures of the kinds that look damaged and are not, with the shipped networks and the starter memory."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import sear
from sear.bench.metrics import psnr
from sear.imaging import compress, from_bytes, to_bytes


def saved(image, quality=88):
    return to_bytes(compress(from_bytes(np.asarray(image)), quality))


def lawn():
    grass = cv2.resize(data.grass(), None, fx=0.8, fy=0.8)[..., None] * np.array([0.7, 1, 0.4])
    grass[:130] = cv2.resize(data.astronaut()[:160], (len(grass), 130))
    return saved((grass + 0.8 * (grass - cv2.GaussianBlur(grass, (0, 0), 1))).clip(0, 255).astype(np.uint8))


def star_trails():
    rng, sky = np.random.default_rng(1), np.linspace((10, 15, 40), (45, 45, 80), 400)[:, None].repeat(500, 1)
    sky = sky.astype(np.uint8)
    for left, top, light in zip(*rng.integers(0, 500, (2, 300)).tolist(), rng.random(300) ** 3, strict=True):
        cv2.line(sky, (left, top), (left + 9, top + 32), [80 + 170 * light] * 3, 1, cv2.LINE_AA)
    sky[np.arange(400)[:, None] > 340 + 15 * np.sin(np.arange(500) / 40)] = 3
    return saved(sky)


def flower_on_black():
    lit = np.clip(2.2 - np.hypot(*np.ogrid[-200:200, -280:320]) / 60, 0, 1)[..., None]
    return saved((data.coffee() * lit).astype(np.uint8))


def dark_screenshot():
    page = Image.new("RGB", (600, 340), (30, 30, 30))
    for line in range(14):
        colour = [(200, 200, 200), (86, 156, 214), (106, 153, 85)][line % 3]
        ImageDraw.Draw(page).text(
            (20 + 24 * (line % 4), 12 + 22 * line), f"return total({line}) + more", colour
        )
    return saved(page, 92)


@pytest.mark.parametrize("make", [lawn, star_trails, flower_on_black, dark_screenshot])
def test_it_is_left_as_good_as_it_was(make):
    image = make()
    assert psnr(sear.restore(image).image, image) > 42


def test_a_black_sky_stays_black():
    image = data.hubble_deep_field()[:400, :500]
    assert np.median(sear.restore(image).image) <= np.median(image) + 1


@pytest.mark.parametrize("factor", [2, 4])
def test_an_enlarged_picture_is_not_made_worse(factor):
    truth = data.astronaut()
    small = saved(cv2.resize(truth, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA), 70)
    image = cv2.resize(small, truth.shape[:2], interpolation=cv2.INTER_CUBIC)
    assert psnr(sear.restore(image).image, truth) > psnr(image, truth) - 0.3


def test_a_backlit_subject_gets_at_least_a_suggestion_which_steps_accepts():
    image = np.linspace((130, 180, 250), (235, 240, 250), 512)[:, None].repeat(512, 1).astype(np.uint8)
    subject = (np.hypot(*np.ogrid[-130:382, -225:287]) < 110) | (np.arange(512)[:, None] > 240)
    image[subject] = data.astronaut()[subject] // 5
    result = sear.restore(image)
    accepted = sear.restore(image, steps=result.suggested or result.trajectory).image
    assert accepted[subject].mean() > 1.4 * image[subject].mean()


@pytest.mark.parametrize("tool", ["denoise", "degrain"])
def test_no_more_is_removed_from_texture_than_the_calm_places_hold(tool):
    rng = np.random.default_rng(0)
    sigma = np.where(np.arange(256) < 128, 2, 14)[
        :, None, None
    ]  # The lower half is sand, which looks like noise.
    image = (128 + rng.normal(0, 1, (256, 256, 1)) * sigma).repeat(3, 2).round().astype(np.uint8)
    removed = image.astype(float) - sear.restore(image, steps=tool).image
    assert 1.5 < removed[:112].std() < 2.2
    assert removed[144:].std() < 3
