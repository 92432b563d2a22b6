"""JPEG XL, whose colours SEAR has to describe by itself."""

import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from sear.errors import PhotoError
from sear.files import Metadata, Photo, colour, find_photos, read_photo
from sear.files.formats import jxl_header, libjxl
from tests.files.writing import write_photo

needs_libjxl = pytest.mark.skipif(sys.platform == "win32", reason="imagecodecs hides libjxl there")


@pytest.fixture
def written(tmp_path):
    def write(samples, metadata, bits=None, quality=None):
        count = 1 if samples.shape[2] < 3 else 3
        pixels = samples[..., 0] if count == 1 else samples[..., :3]
        alpha = samples[..., -1] if samples.shape[2] > count else None
        photo = Photo(Path("absent"), "png", pixels, alpha, metadata, bits or 8 * samples.itemsize, False, ())
        return tmp_path / "a.jxl", write_photo(
            tmp_path / "a.jxl", photo, pixels, format="jxl", quality=quality
        )

    return write


def test_it_is_found_and_an_animation_is_refused(tmp_path, scene):
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(np.stack([scene(), ~scene()])))
    (tmp_path / "data.bin").write_bytes(b"\xff\x0a other data")
    assert list(find_photos([tmp_path])) == [tmp_path / "a.jxl"]
    with pytest.raises(PhotoError, match="an animation"):
        read_photo(tmp_path / "a.jxl")


@needs_libjxl
@pytest.mark.parametrize("quality", [None, 95])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("cicp", "bits"), [(None, 16), ((12, 13), 8), ((9, 16), 10)])
def test_libjxl_sees_the_colours_that_were_meant(written, scene, cicp, bits, channels, quality):
    samples = np.atleast_3d(scene(channels, np.uint8 if bits == 8 else np.uint16))
    path, notes = written(samples, Metadata(cicp=cicp), bits, quality)
    values, icc = libjxl.decode(path.read_bytes(), samples.shape)
    assert np.abs(values - samples / colour.white(samples.dtype)).mean() < (0.01 if quality else 0.001)
    if channels == 3:
        assert icc[icc.rindex(b"cicp") + 8 :][:2] == bytes(cicp or (1, 13))
        assert read_photo(path).metadata.cicp == cicp
    assert (read_photo(path).bits, read_photo(path).lossy) == (bits, bool(quality and not notes))


@needs_libjxl
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_profile_is_embedded_and_read(written, scene, channels):
    icc = colour.ADOBE_RGB if channels > 1 else colour.profile("gray", gamma=2.2)
    samples = np.atleast_3d(scene(channels, np.uint16))
    path, notes = written(samples, Metadata(icc), quality=90)
    assert "without loss" in notes[0]
    assert np.array_equal(np.atleast_3d(imagecodecs.jpegxl_decode(path.read_bytes())), samples)
    assert read_photo(path).metadata.icc == icc
    assert np.array_equal(np.atleast_3d(read_photo(path).pixels), samples[..., :3])


def test_a_repacked_jpeg_keeps_its_metadata_and_way_up(saved, rewrite, tmp_path, scene):
    tags = Image.Exif()
    tags.update({274: 6, 315: "Timbuktu"})
    jpeg = saved("a.jpg", exif=tags, xmp=b"<x/>", quality=95).read_bytes()
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg, usecontainer=True))
    photo = read_photo(rewrite(tmp_path / "a.jxl")[0])
    assert (photo.lossy, photo.metadata.xmp, b"Timbuktu" in photo.metadata.exif) == (True, b"<x/>", True)
    assert np.abs(photo.pixels.astype(int) - np.rot90(~scene(), -1)).mean() < 5


@needs_libjxl
def test_a_lossy_file_with_a_profile_is_not_left_in_linear_light(tmp_path, scene):
    stream = jxl_header.relabelled(imagecodecs.jpegxl_encode(scene(), 95), 8, colour.ADOBE_RGB)
    (tmp_path / "a.jxl").write_bytes(stream)
    photo = read_photo(tmp_path / "a.jxl")
    shown = colour.to_srgb(photo.pixels, photo.metadata.icc, "rgb", photo.pixels.dtype)
    assert np.abs(shown.astype(int) - scene()).mean() < 3
