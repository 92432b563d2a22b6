import math

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.flatbed import lay
from sear.flatbed import Rectangle


@pytest.fixture(scope="session")
def pictures(photo):
    return [photo, data.coffee(), data.chelsea(), data.rocket(), np.dstack([data.camera()] * 3), photo[::-1]]


@pytest.fixture(scope="session")
def laid(pictures):
    """A page of 500 x 640 in 0..1, and its prints, each given as its angle, middle and size."""

    def page_with(*prints, lid=0.95):
        page = np.random.default_rng(0).normal(lid, 0.004, (640, 500, 3)).astype(np.float32)
        places = [
            Rectangle(math.radians(a), -w / 2, -h / 2, w / 2, h / 2).moved(x, y) for a, x, y, w, h in prints
        ]
        for place, picture in zip(places, pictures, strict=False):
            small = cv2.resize(picture, np.round(place.size).astype(int), interpolation=cv2.INTER_AREA)
            lay(page, small.astype(np.float32) / 255, place)
        return page.clip(0, 1), places

    return page_with
