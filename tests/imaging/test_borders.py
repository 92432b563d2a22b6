import numpy as np
import pytest
from skimage import data

import sear
from sear.imaging.borders import Interior
from sear.imaging.pixels import to_tensor


def framed(image, colour, rows=(0, 0), columns=(0, 0), grain=0):
    whole = np.pad(image, (rows, columns, (0, 0)), constant_values=colour)
    margin = np.pad(np.zeros(image.shape, bool), (rows, columns, (0, 0)), constant_values=True)
    return (
        (whole + margin * np.random.default_rng(0).normal(0, grain, whole.shape))
        .clip(0, 255)
        .astype(np.uint8)
    )


@pytest.mark.parametrize(
    ("colour", "rows", "columns", "grain"),
    [
        (0, (40, 40), (0, 0), 0),
        (255, (4, 4), (4, 4), 0),
        (240, (9, 30), (17, 12), 4),
        (0, (0, 0), (25, 0), 0),
    ],
)
def test_margins_and_bars_are_found_to_the_pixel(colour, rows, columns, grain):
    image = data.chelsea()
    whole = to_tensor(framed(image, colour, rows, columns, grain))
    assert Interior.of(whole).cut(whole).equal(to_tensor(image))


def test_a_plain_sky_or_backdrop_is_no_margin():
    moon = np.zeros((300, 400, 3), np.uint8)
    moon[np.hypot(*np.ogrid[-150:150, -200:200]) < 60] = 200
    for image in (moon, data.rocket(), data.coffee(), data.astronaut() // 12):
        assert Interior.of(to_tensor(image)).cut(to_tensor(image)).shape == to_tensor(image).shape


@pytest.mark.parametrize(("mix", "colour"), [("haze", 0), ("dark", 255)])
def test_a_photo_is_restored_as_without_its_margin_which_keeps_its_tone(damaged, mix, colour):
    image = damaged(mix)
    bare, whole = (
        sear.restore(one, no_memory=True, expect="damaged")
        for one in (image, framed(image, colour, (12, 12), (8, 8)))
    )
    assert bare.trajectory
    assert np.array_equal(whole.image, framed(bare.image, colour, (12, 12), (8, 8)))


def test_bars_are_enlarged_with_the_picture():
    image = framed(data.chelsea()[::3, ::3], 0, (20, 20))
    large = sear.restore(image, steps="gamma,lanczos-x2").image
    assert large.shape == (2 * len(image), 2 * image.shape[1], 3)
    assert large[:36].max() == large[-36:].max() == 0 < large[40:-40].mean()
