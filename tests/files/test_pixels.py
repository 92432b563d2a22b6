"""Size, depth, grey and alpha, through every format."""

import struct
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from sear.errors import PhotoError
from sear.files import Metadata, Photo, read_photo, write_png
from tests.files.writing import write_photo


def error(a, b):
    return np.abs(a.astype(int) - b).mean()


def whole(photo):
    return np.dstack([photo.pixels] + ([] if photo.alpha is None else [photo.alpha]))


@st.composite
def pictures(draw):
    format = draw(st.sampled_from(["png", "tiff", "webp", "bmp", "jxl"]))
    dtype = draw(st.sampled_from([np.uint8, np.uint16] if format in ("png", "tiff", "jxl") else [np.uint8]))
    shape = (draw(st.integers(1, 9)), draw(st.integers(1, 9)), draw(st.integers(1, 4)))
    return format, draw(arrays(dtype, shape))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(pictures())
def test_lossless_formats_return_every_visible_pixel(tmp_path_factory, picture):
    format, samples = picture
    channels, white = samples.shape[2], np.iinfo(samples.dtype).max
    pixels = samples[..., 0] if channels < 3 else samples[..., :3]
    alpha = None if channels % 2 else samples[..., -1]
    path = tmp_path_factory.getbasetemp() / "round trip"
    write_photo(
        path,
        Photo(Path("absent"), format, ~pixels, alpha, Metadata(), 8 * pixels.itemsize, False, ()),
        pixels,
    )
    back = read_photo(path)
    assert (back.format, back.pixels.dtype, back.pixels.shape[:2]) == (
        format,
        samples.dtype,
        pixels.shape[:2],
    )
    if format in ("png", "tiff", "jxl"):
        assert whole(back).shape == samples.shape
    opacity = np.full(pixels.shape[:2], white) if alpha is None else alpha
    assert (opacity == (white if back.alpha is None else back.alpha)).all()
    assert (np.atleast_3d(back.pixels) == np.atleast_3d(pixels))[opacity > 0].all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic", "bmp", "gif"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("size", [(24, 40), (1, 1), (3, 700)])
def test_each_format_comes_back_as_itself(saved, rewrite, scene, suffix, channels, size):
    path = saved(f"a.{suffix}", scene(channels, np.uint8, *size))
    output, _ = rewrite(path)
    with Image.open(path) as before, Image.open(output) as after:
        assert (after.format, after.size) == (before.format, before.size)
        assert after.mode == before.mode or suffix == "gif"
        assert error(np.asarray(after.convert("RGB")), ~np.asarray(before.convert("RGB"))) < 4
    assert read_photo(output).pixels.shape == scene(channels, np.uint8, *size).shape


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_exact(saved, rewrite, scene, suffix, channels):
    path = saved(f"a.{suffix}", scene(channels))
    output, notes = rewrite(path)
    with Image.open(path) as before, Image.open(output) as after:
        assert np.array_equal(np.asarray(after.getchannel("A")), np.asarray(before.getchannel("A")))
    assert notes == ()


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_a_transparent_palette_entry_becomes_alpha_and_scales(tmp_path, rewrite, suffix):
    image = Image.fromarray(np.repeat(np.uint8([[0, 1]]), 8, axis=1).repeat(8, axis=0))
    image.putpalette([0, 0, 0, 200, 30, 30])
    image.save(tmp_path / f"a.{suffix}", transparency=0)
    output, _ = rewrite(tmp_path / f"a.{suffix}", lambda pixels: pixels.repeat(4, 0).repeat(4, 1))
    with Image.open(output) as after:
        rgba = np.asarray(after.convert("RGBA"))
    assert rgba.shape == (32, 64, 4)
    assert (rgba[:, :30, 3] == 0).all()
    assert (rgba[:, 34:] == (200, 30, 30, 255)).all()


def test_colour_under_transparent_pixels_cannot_bleed(saved):
    rgba = np.full((50, 301, 4), (0, 255, 0, 0), np.uint8)
    rgba[10:13, 290:] = (200, 10, 10, 1)
    assert (read_photo(saved("a.png", rgba)).pixels == (200, 10, 10)).all()


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_shallow_grey_png_with_a_colour_key(tmp_path, bits):
    header = struct.pack(">IIBBBBB", 2, 1, bits, 0, 0, 0, 0)
    row = bytes([0, (2**bits - 1) << (8 - bits)])
    chunks = [b"IHDR" + header, b"tRNS\0\0", b"IDAT" + zlib.compress(row), b"IEND"]
    body = b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    assert whole(read_photo(tmp_path / "a.png")).tolist() == [[[255, 255], [255, 0]]]


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_dark_16_bit_file_stays_16_bit(tmp_path, rewrite, scene, suffix, channels):
    dark = scene(channels).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), dark)
    output, _ = rewrite(tmp_path / f"a.{suffix}", lambda pixels: pixels // 2)
    after = cv2.imread(str(output), cv2.IMREAD_UNCHANGED)
    assert after.dtype == np.uint16
    assert np.array_equal(after, dark // 2)


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("format", ["avif", "heic"])
def test_deep_avif_and_heic_keep_their_depth(tmp_path, rewrite, scene, format, bits):
    deep, path = scene(3, np.uint16), tmp_path / "deep"
    if format == "avif":
        path.write_bytes(
            imagecodecs.avif_encode(deep >> (16 - bits), bitspersample=bits, primaries=9, transfer=16)
        )
    else:
        options = {"bit_depth": bits, "color_primaries": 9, "transfer_characteristics": 16, "chroma": 444}
        pytest.importorskip("pillow_heif").encode(
            "RGB;16", (40, 24), deep.tobytes(), path, quality=-1, **options
        )
    after = read_photo(rewrite(path)[0])
    assert (after.format, after.bits, after.metadata.cicp) == (format, bits, (9, 16))
    assert error(after.pixels, ~deep) < 400
    assert "HDR" in rewrite(path, format="tiff")[1][0]


def test_the_layouts_of_tiff(tmp_path, scene):
    rgb, grey, deep = scene(), scene(1), scene(3, np.uint16)
    palette = np.uint16([np.arange(256), np.zeros(256), np.full(256, 255)]) * 257
    half = np.full_like(grey, 128)
    cases = [
        (rgb.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, rgb),
        (deep, {"byteorder": ">", "compression": "lzw", "tile": (16, 16)}, deep),
        (deep, {"bigtiff": True}, deep),
        (rgb, {"compression": "jpeg"}, rgb),
        (~grey, {"photometric": "miniswhite"}, grey),
        (grey > 127, {"photometric": "minisblack"}, (grey > 127) * 255),
        (grey, {"colormap": palette}, np.dstack([grey, 0 * grey, 0 * grey + 255])),
        (np.dstack([rgb // 2, half]), {"extrasamples": ["assocalpha"]}, np.dstack([rgb, half])),
        (np.dstack([~deep, 0 * deep[..., 0]]), {"photometric": "separated"}, deep),
    ]
    for stored, options, expected in cases:
        tifffile.imwrite(tmp_path / "a.tif", stored, **options)
        assert error(whole(read_photo(tmp_path / "a.tif")), np.atleast_3d(expected)) < 2, options


def test_lab_and_cmyk_become_srgb_and_say_so(tmp_path, saved, rewrite, scene):
    tifffile.imwrite(tmp_path / "lab.tif", np.uint8([[[255, 0, 0], [138, 81, 70]]]), photometric="cielab")
    lab = read_photo(tmp_path / "lab.tif")
    assert error(lab.pixels, [[[255, 255, 255], [255, 0, 0]]]) < 1
    assert lab.notes == ("Lab was converted to sRGB",)
    path = saved("cmyk.jpg", mode="CMYK", quality=98)
    output, notes = rewrite(path)
    assert error(read_photo(output).pixels, ~scene()) < 2
    assert "CMYK" in notes[0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "bmp", "gif"])
def test_untouched_pixels_are_copied_byte_for_byte(saved, rewrite, suffix):
    path = saved(f"a.{suffix}")
    output, notes = rewrite(path, np.copy)
    assert (output.read_bytes(), notes) == (path.read_bytes(), ())


def test_what_a_format_cannot_hold_is_noted(tmp_path, rewrite):
    write_png(tmp_path / "a.png", np.uint16([[[0, 65535]] * 8 + [[0, 0]] * 8] * 8))
    output, notes = rewrite(tmp_path / "a.png", np.copy, format="jpeg")
    assert "transparency" in notes[0]
    assert "16-bit" in notes[1]
    assert read_photo(output).pixels[0, ::8].tolist() == [0, 255]
    assert "grey" in rewrite(tmp_path / "a.png", format="webp")[1][1]


def test_a_panorama_too_wide_for_the_format(saved, rewrite):
    with pytest.raises(PhotoError, match="WebP holds at most 16383 pixels a side"):
        rewrite(saved("a.png", np.zeros((1, 20000), np.uint8)), format="webp")


def test_the_input_is_never_written_over(saved):
    photo = read_photo(saved("a.png"))
    with pytest.raises(PhotoError, match="never writes over an input"):
        write_photo(photo.path, photo, ~photo.pixels)
