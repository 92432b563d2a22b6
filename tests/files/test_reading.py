"""Files that cannot be restored say why, in one line."""

import os
import struct
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from sear.errors import PhotoError
from sear.files import read_photo
from sear.settings import Settings
from tests.files.writing import write_photo

SUFFIXES = ["jpg", "png", "tif", "webp", "avif", "heic", "jxl", "bmp", "gif"]


def refusal(path, **options):
    with pytest.raises(PhotoError) as caught:
        read_photo(path, **options)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)
    return str(caught.value).removeprefix(f"{path}: ")


def test_content_decides_the_format(saved, tmp_path):
    assert read_photo(saved("a.png").rename(tmp_path / "写真 [1].JPG")).format == "png"


def test_things_that_are_not_photos(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.bmp").write_text("BMW service history, 1998 to 2004")
    assert refusal(tmp_path / "missing.jpg") == "no such file or directory"
    assert refusal(tmp_path / "empty.jpg") == "the file is empty"
    assert "not a photo" in refusal(tmp_path / "text.bmp")
    assert "folder" in refusal(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.jpg")
        assert refusal(tmp_path / "pipe.jpg") == "not a regular file"


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif", "tif", "heic"])
def test_several_frames_are_refused(saved, suffix):
    path = saved(f"a.{suffix}", save_all=True, append_images=[Image.new("RGB", (40, 24))])
    assert {"tif": "2 pages", "heic": "2 pictures"}.get(suffix, "an animation") in refusal(path)


def test_a_tiff_preview_is_not_a_page_but_a_lost_page_is(tmp_path, scene):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(scene())
        tiff.write(scene()[::4, ::4], subfiletype=1)
    assert read_photo(tmp_path / "a.tif").pixels.shape == (24, 40, 3)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        second = tiff.pages[1].offset
    os.truncate(tmp_path / "a.tif", second)
    assert "truncated" in refusal(tmp_path / "a.tif")


def test_floating_point_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8), np.float32))
    assert "float32" in refusal(tmp_path / "a.tif")


def test_heic_without_its_extra_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert "pip install pillow-heif" in refusal(tmp_path / "a")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_limit_counts_the_enlargement(saved, suffix):
    path = saved(f"a.{suffix}")
    assert read_photo(path, max_megapixels=0.001).pixels.shape == (24, 40, 3)
    message = refusal(path, max_megapixels=0.001, scale_for=Settings().scale_for)
    assert message.startswith("40 x 24 enlarged x4 is 0.01536 megapixels, over the limit of 0.001")


def test_an_oversized_file_is_refused_from_its_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30000, 30000, 8, 2, 0, 0, 0)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + zlib.crc32(header).to_bytes(4))
    os.truncate(tmp_path / "a.png", 20_000_000)
    tracemalloc.start()
    message = refusal(tmp_path / "a.png")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "900 megapixels" in message
    assert peak < 1_000_000


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_pillows_lower_limit_does_not_apply(saved, monkeypatch, suffix):
    path = saved(f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read_photo(path).pixels.shape == (24, 40, 3)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_jpeg_with_a_hole_is_damaged_but_padding_is_harmless(saved, mode):
    path = saved("a.jpg", np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8), mode)
    data = path.read_bytes()
    for damaged in (data[:1200] + data[-2:], data[:1200].ljust(len(data), b"\0")):
        path.write_bytes(damaged)
        assert "premature end" in refusal(path).lower()
    path.write_bytes(data[:-2] + b"padding that some cameras add" + data[-2:])
    assert read_photo(path).pixels.shape[:2] == (64, 64)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_damage_gives_a_photo_or_a_clear_error(saved, tmp_path, suffix):
    tags = Image.Exif()
    tags.update({274: 6, 0x8769: {0x9003: "1999:12:31 23:59:58"}})
    path = saved(f"a.{suffix}", exif=tags.tobytes())
    data = path.read_bytes()
    place = st.integers(0, min(len(data), 300) - 1) | st.integers(0, len(data) - 1)

    @settings(
        derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=HealthCheck
    )
    @given(
        st.integers(0, len(data) - 20), st.dictionaries(place, st.integers(0, 255), min_size=1, max_size=4)
    )
    def check(length, changes):
        path.write_bytes(data[:length])
        refusal(path)
        path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(data)))
        try:
            photo = read_photo(path, max_megapixels=1)
        except PhotoError:
            refusal(path, max_megapixels=1)
        else:
            write_photo(tmp_path / "out", photo, ~photo.pixels, format="tiff")
            assert np.array_equal(read_photo(tmp_path / "out").pixels, ~photo.pixels)

    check()


@pytest.mark.parametrize("name", ["a.gif", "a.bmp", "a.jpg"])
def test_a_small_file_that_declares_a_huge_picture_is_refused_from_its_header(saved, name):
    path = saved(name)
    code = {"a.gif": "<HH", "a.bmp": "<ii", "a.jpg": ">HH"}[name]
    size = (24, 40) if name == "a.jpg" else (40, 24)
    path.write_bytes(path.read_bytes().replace(struct.pack(code, *size), struct.pack(code, 15000, 15000), 1))
    assert "it declares 15000 x 15000 pixels" in refusal(path)
