"""A lossy output is compressed like its input."""

import cv2
import numpy as np
import pytest
from PIL import Image, JpegImagePlugin

from sear.files import read_photo
from sear.files.formats import boxes


def nudged(pixels):
    return np.roll(pixels, 3, axis=1)


def tables(path):
    with Image.open(path) as image:
        return image.quantization


@pytest.mark.parametrize(("quality", "expected"), [(20, 80), (85, 85), (97, 97)])
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_follows_its_input_down_to_a_floor(saved, rewrite, photo, quality, expected, subsampling):
    output, _ = rewrite(saved("a.jpg", photo, quality=quality, subsampling=subsampling), np.fliplr)
    assert tables(output) == tables(saved("b.jpg", quality=expected))
    with Image.open(output) as image:
        assert JpegImagePlugin.get_sampling(image) == subsampling


def test_a_slight_change_to_a_coarse_jpeg_is_not_undone(saved, rewrite, photo):
    path = saved("a.jpg", photo, quality=50)
    before = read_photo(path).pixels
    mended = cv2.addWeighted(before, 0.5, photo, 0.5, 0)
    at_floor, own = (read_photo(rewrite(path, lambda _: mended, quality=q)[0]) for q in (80, None))
    assert cv2.PSNR(own.pixels, photo) > max(cv2.PSNR(before, photo), cv2.PSNR(at_floor.pixels, photo)) + 1
    assert len(own.data) < 2.5 * path.stat().st_size


def test_saving_again_does_not_blur_subsampled_colour(saved, rewrite):
    stripes = np.tile(np.uint8([[160, 100, 128], [100, 130, 128]]).repeat(2, axis=0), (32, 8, 1))
    path = saved("a.jpg", stripes, quality=98)
    assert cv2.PSNR(read_photo(rewrite(path)[0]).pixels, ~read_photo(path).pixels) > 38


def test_subsampling_turns_with_the_picture(saved, rewrite):
    tags = Image.Exif()
    tags[274] = 6
    with Image.open(rewrite(saved("a.jpg", subsampling="4:2:2", exif=tags))[0]) as image:
        assert image.layer[0][1:3] == (1, 2)


def test_brightening_does_not_swell_a_fine_jpeg(saved, rewrite, photo):
    path = saved("a.jpg", photo // 2, quality=98)
    assert rewrite(path, lambda pixels: cv2.add(pixels, pixels))[0].stat().st_size < 1.2 * path.stat().st_size


@pytest.mark.parametrize(("suffix", "quality"), [("webp", 84), ("avif", 72), ("heic", 52), ("jxl", 84)])
def test_other_lossy_formats_keep_their_size_and_obey_a_quality(saved, rewrite, photo, suffix, quality):
    path = saved(f"a.{suffix}", photo[:128, :128], quality=quality)
    own, low, high = (rewrite(path, nudged, quality=q)[0].stat().st_size for q in (None, 20, 95))
    assert 0.75 < own / path.stat().st_size < 1.25
    assert 1.3 * low < own < high / 1.3


@pytest.mark.parametrize("format", ["webp", "jxl"])
def test_a_format_with_a_lossless_mode_loses_nothing_unasked(saved, rewrite, photo, format):
    path = saved("a.png", photo[:64, :64])
    assert not read_photo(rewrite(path, format=format)[0]).lossy
    assert read_photo(rewrite(path, format=format, quality=80)[0]).lossy


def test_a_quality_holds_below_the_floor_and_leaves_an_unchanged_photo_alone(saved, rewrite):
    path = saved("a.jpg", quality=90)
    assert tables(rewrite(path, quality=40)[0]) == tables(saved("b.jpg", quality=40))
    assert rewrite(path, np.copy, quality=40)[0].read_bytes() == path.read_bytes()


def test_a_phones_heic_stays_subsampled_and_tiled(saved, rewrite, scene):
    output, _ = rewrite(saved("a.heic", scene(3, np.uint8, 66, 530), chroma=420, tile_size=512), quality=50)
    heif = pytest.importorskip("pillow_heif").open_heif(output)
    assert (heif.size, heif.info["chroma"], heif.info["tiling"]["tile_width"]) == ((530, 66), 420, 512)
    assert dict(boxes.split(output.read_bytes()))[b"ftyp"][:4] == b"heic"
