"""The alpha of an enlarged picture."""

import cv2
import numpy as np
import pytest

from sear.files import read_photo


@pytest.fixture
def enlarged(saved, rewrite):
    """The alpha that comes out when one of 160 x 160 is reduced and then enlarged again."""

    def through(alpha, scale):
        small = cv2.resize(alpha, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        path = saved("a.png", np.dstack([np.full_like(small, 90), small]))
        return read_photo(rewrite(path, lambda grey: grey.repeat(scale, 0).repeat(scale, 1))[0]).alpha

    return through


def ellipse(opacity=255):
    large = cv2.ellipse(np.zeros((640, 640), np.uint8), (320, 320), (230, 150), 25, 0, 360, opacity, -1)
    return cv2.resize(large, (160, 160), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(("scale", "opacity"), [(2, 255), (4, 255), (4, 120)])
def test_a_hard_outline_stays_hard_and_in_its_place(enlarged, scale, opacity):
    truth = ellipse(opacity)
    alpha = enlarged(truth, scale)
    rim, true_rim = (((plane > 0) & (plane < opacity)).sum() for plane in (alpha, truth))
    assert rim < 1.5 * true_rim
    assert np.abs(alpha - truth.astype(int)).sum() / opacity < 0.2 * true_rim


def test_a_shadow_and_a_fade_stay_smooth(enlarged):
    for truth in (cv2.GaussianBlur(ellipse(), (0, 0), 6), np.tile(np.arange(160, dtype=np.uint8), (160, 1))):
        assert np.abs(enlarged(truth, 4) - truth.astype(int)).max() <= 4
