import re
from pathlib import Path

import pytest
from PIL import Image

from sear.cli.console import roughly
from sear.cli.progress import Meter
from tests.command import sear


def test_the_time_left_goes_by_megapixels_and_not_by_skipped_photos():
    sizes = {"a.png": 1, "b.png": 1, "c.png": 1, "large.png": 9}
    for name, megapixels in sizes.items():
        Image.new("1", (1000, 1000 * megapixels)).save(name)
    meter = Meter([Path(name) for name in sizes], now=0)
    meter.weigh()
    meter.add({"input": "earlier.png", "status": "skipped"}, now=500)
    for number, name in enumerate(["a.png", "b.png", "c.png"], 1):
        assert meter.seconds_left() is None
        meter.add({"input": name, "status": "restored", "megapixels": 1}, now=500 + 30 * number)
    assert meter.seconds_left() == pytest.approx(190)
    assert str(meter) == "3 of 12 megapixels, about 3 min left"


def test_photos_not_yet_weighed_count_as_average():
    meter = Meter([Path(name) for name in "abc"], now=0)
    meter.add({"input": "a", "status": "unchanged", "megapixels": 12}, now=1)
    assert meter.megapixels() == (12, 24)


def test_estimates_are_rounded():
    assert [roughly(seconds) for seconds in (0, 43, 500, 9100)] == ["1 s", "45 s", "8 min", "2.5 h"]


def test_a_terminal_shows_megapixels(photos, monkeypatch):
    photos("in/a.png")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    shown = sear("restore", "in", "-o", "out", "--steps", "gamma").stderr
    assert re.search(r"1 of 1 photos, (0\.\d\d) of \1 megapixels", shown)
