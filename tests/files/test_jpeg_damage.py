"""A JPEG is read if all of its picture is there, whatever its quirks, and never otherwise."""

import re

import numpy as np
import pytest

from sear.errors import PhotoError
from sear.files import read_photo

KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"mode": "L"}, {"mode": "CMYK"}]


def odd_scan_header(data):
    """As Samsung's phones write it."""
    return data.replace(b"\0\x3f\0", b"\0\0\0", 1)


def stray_bytes(data):
    return data.replace(b"\xff\xda", b"stray\xff\xda", 1)


def odd_version(data):
    return data.replace(b"JFIF\0\1", b"JFIF\0\3")


def padded_intervals(data):
    return re.sub(rb"\xff[\xd0\xc4]", lambda found: b"padding" * 3 + found[0], data)


@pytest.fixture(params=KINDS, ids=str)
def path(request, saved, photo):
    return saved("a.jpg", photo[:96, :96], quality=90, **request.param)


@pytest.mark.parametrize("quirk", [odd_scan_header, stray_bytes, odd_version, padded_intervals])
def test_a_harmless_quirk_hides_no_hole(path, quirk):
    pixels, data = read_photo(path).pixels, quirk(path.read_bytes())
    path.write_bytes(data)
    assert np.array_equal(read_photo(path).pixels, pixels)
    for holed in (data[:-150] + data[-2:], data[:-350] + data[-150:]):
        path.write_bytes(holed)
        with pytest.raises(PhotoError, match="damaged"):
            read_photo(path)


@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(100)])
def test_only_the_end_marker_may_be_missing(path, rewrite, ending):
    pixels, data = read_photo(path).pixels, path.read_bytes()
    path.write_bytes(data[:-2] + ending)
    assert np.array_equal(read_photo(path).pixels, pixels)
    assert rewrite(path, np.copy, strip_metadata=True)[0].read_bytes().endswith(b"\xff\xd9")
    for length in (len(data) - 20, data.rindex(b"\xff\xc4")):  # The latter is where a scan ends.
        path.write_bytes(data[:length] + ending)
        with pytest.raises(PhotoError, match="damaged"):
            read_photo(path)


SAMSUNG = (
    b"\0\0\1\n\x0e\0\0\0Image_UTC_Data1600000000000SEFHj\0\0\0\1\0\0\0\0\0\1\n#\0\0\0#\0\0\0\x18\0\0\0SEFT"
)
TRAILERS = {
    "Samsung's": SAMSUNG,
    "text": b"Downloaded from an old web site. " * 200,
    "erased": b"\xe5" * 9000,
    "a video": b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(9000) + b"\xff\xd9",
}


@pytest.mark.parametrize("quirk", [bytes, odd_version])
@pytest.mark.parametrize("trailer", [*TRAILERS, "a preview"])
def test_bytes_after_a_missing_end_marker_are_neither_damage_nor_picture(path, trailer, quirk):
    pixels, data = read_photo(path).pixels, quirk(path.read_bytes())
    ending = TRAILERS.get(trailer, data)
    path.write_bytes(data[:-2] + ending)
    assert np.array_equal(read_photo(path).pixels, pixels)
    for missing in (150, 400):
        path.write_bytes(data[:-missing] + ending)
        with pytest.raises(PhotoError, match="damaged"):
            read_photo(path)
