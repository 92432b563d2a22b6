import numpy as np
import pytest
from skimage import data

from benchmarks.flatbed import LIDS, errors, scan
from sear.flatbed import find_prints


def assert_found(pixels, places):
    found = find_prints(pixels)
    assert len(found) == len(places)
    for place, match in zip(places, found, strict=True):
        sides, angle = errors(place, [match])
        assert sides <= 0.02 and angle <= 0.5


@pytest.mark.parametrize("lid", LIDS)
@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_every_print_is_found_in_reading_order(pictures, lid, count):
    assert_found(*scan(pictures[:count], lid, np.random.default_rng(count), (850, 1200)))


@pytest.mark.parametrize(
    "prints",
    [
        [(0, 110, 90, 220, 180), (0, 100, 330, 200, 240)],
        [(8, 130, 120, 200, 160), (-6, 332, 160, 200, 160), (3, 140, 400, 200, 260)],
    ],
    ids=["pushed into the corner", "touching"],
)
def test_prints_as_people_lay_them(laid, prints):
    assert_found(*laid(*prints))


@pytest.mark.parametrize("sides", [1, 4])
def test_the_dark_rim_of_the_glass_and_a_streak_are_no_prints(laid, sides):
    page, places = laid((0, 200, 160, 260, 200), (-5, 280, 440, 260, 200))
    for turn in range(sides):
        np.rot90(page, turn)[:9] = 0.05
    page[:, 340] -= 0.03
    assert_found(page, places)


def test_white_paper_shows_on_a_lid_that_is_two_levels_darker(laid, pictures, monkeypatch):
    framed = np.pad(pictures[0], ((20, 20), (20, 20), (0, 0)), constant_values=244)
    monkeypatch.setattr("cv2.resize", lambda *_, **__: framed)
    page, places = laid((7, 250, 320, 360, 360), lid=242 / 255)
    monkeypatch.undo()
    assert_found(page, places)


def test_photos_and_blank_pages_hold_no_print(pictures, laid):
    for pixels in (*pictures[:5], data.clock(), data.coins(), data.horse().astype(float), laid()[0]):
        assert find_prints(pixels) == []
    assert find_prints(np.zeros((1, 900), np.uint8)) == []
