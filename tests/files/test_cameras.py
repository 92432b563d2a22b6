"""RAW, infrared, Adobe RGB, resolutions, previews and HDR levels."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin
from PIL.ExifTags import IFD, Base

from sear.errors import PhotoError
from sear.files import Metadata, Photo, read_photo, segments
from sear.files.formats import boxes
from sear.files.photo import Extra
from sear.files.writing import suffix_for
from tests.files.writing import write_photo


def block(first=(), camera=()):
    tags = Image.Exif()
    tags.update(dict(first))
    tags[IFD.Exif] = dict(camera)
    return tags.tobytes()


@pytest.mark.parametrize(("name", "turn"), [("a.DNG", 1), ("a", 6), ("a.tif", 8)])
def test_raw_is_developed_to_a_16_bit_tiff_with_its_exif(dng, rewrite, scene, name, turn):
    path = dng(name, turn)
    output, notes = rewrite(path, np.copy)
    expected = np.rot90(scene(3, np.uint16, 64, 96), {1: 0, 6: -1, 8: 1}[turn])
    with tifffile.TiffFile(output) as tiff:
        page = tiff.pages.first
        assert (page.dtype, page.tags["Model"].value, page.tags.valueof("Orientation", 1)) == (
            np.uint16,
            "Mark II",
            1,
        )
        assert np.abs(page.asarray() / expected.mean() - expected / expected.mean()).mean() < 0.1
    assert "developed" in notes[0]
    assert suffix_for(path, None) == ".tif"


def test_a_dngs_baseline_exposure_is_honoured_and_its_highlights_are_not_clipped(dng, scene):
    plain, tagged = scene(3, np.uint8, 64, 96), read_photo(dng("a.dng", stops=3)).pixels / 257
    assert tagged.mean() == pytest.approx(plain.mean(), abs=2)
    lifted = read_photo(dng("a.dng", stops=2, spared=0)).pixels / 257
    assert lifted.mean() > plain.mean() + 40 and (lifted == 255).mean() < 0.01


def test_raw_that_cannot_be_developed_is_not_cut_to_its_preview(dng, saved, tmp_path):
    (tmp_path / "fuji").write_bytes(b"FUJIFILMCCD-RAW 0201")
    (cut := dng("a.dng")).write_bytes(cut.read_bytes()[:-4000])
    for path in (tmp_path / "fuji", cut, saved("a.tif").rename(tmp_path / "a.NEF")):
        with pytest.raises(PhotoError, match="unsupported camera RAW"):
            read_photo(path)
    assert suffix_for(saved("a.jpg").rename(tmp_path / "a.CR2"), None) == ".CR2"


@pytest.mark.parametrize(("colours", "meanings"), [(3, [0]), (1, [0]), (3, [0, 2]), (3, [2, 0])])
def test_an_unspecified_channel_is_no_alpha_and_is_kept_in_a_tiff(
    tmp_path, rewrite, scene, colours, meanings
):
    samples, infrared = scene(colours + len(meanings), np.uint16), colours + meanings.index(0)
    samples[:8, :, infrared] = 0
    kind = "rgb" if colours == 3 else "minisblack"
    tifffile.imwrite(
        tmp_path / "a.tif", samples, photometric=kind, extrasamples=meanings, planarconfig="contig"
    )
    with tifffile.TiffFile(rewrite(tmp_path / "a.tif")[0]) as tiff:
        assert list(tiff.pages.first.extrasamples) == sorted(meanings, reverse=True)
        assert np.array_equal(tiff.asarray()[..., :colours], ~samples[..., :colours])
        assert np.array_equal(tiff.asarray()[..., -1], samples[..., infrared])
    output, notes = rewrite(tmp_path / "a.tif", format="png")
    assert (read_photo(output).alpha is None) == (2 not in meanings)
    assert "infrared" in notes[0]


@pytest.mark.parametrize("change", [np.copy, np.invert])
@pytest.mark.parametrize("options", [{"format": "tiff"}, {"format": "png"}, {"strip_metadata": True}])
def test_a_resolution_and_adobe_rgb_that_only_exif_states(saved, rewrite, change, options):
    first = {Base.XResolution: 300, Base.YResolution: 300, Base.ResolutionUnit: 2}
    path = saved("a.jpg", exif=block(first, {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}))
    with Image.open(rewrite(path, change, **options)[0]) as image:
        assert [round(dots) for dots in image.info["dpi"]] == [300, 300]
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"])).profile
        assert profile.green_colorant[0][1] == pytest.approx(0.6257, abs=0.002)
    path = saved("b.jpg", exif=block((), {Base.ColorSpace: 1, IFD.Interop: {1: "R98"}}))
    assert read_photo(rewrite(path, change, **options)[0]).metadata.icc is None


def test_previews_of_the_unrestored_picture_go(saved, rewrite, scene, tmp_path):
    preview = saved("preview.jpg", comment="unrestored").read_bytes()
    resources = b"".join(
        b"8BIM" + struct.pack(">HBsI", number, 1, b"n", len(value)) + value + bytes(len(value) % 2)
        for number, value in ((1036, bytes(28) + preview), (1028, b"\x1c\2\x78\0\x08Timbuktu"))
    )
    extra = b"".join(
        segments.make(0xED, b"Photoshop 3.0\0" + part) for part in (resources[:99], resources[99:])
    )
    tifffile.imwrite(tmp_path / "a.tif", scene(), extratags=[(34377, 1, len(resources), resources)])
    jpeg = saved("a.jpg", exif=block((), {Base.MakerNote: b"Nikon" + preview + b"lens"}), extra=extra)
    for path in (tmp_path / "a.tif", jpeg):
        data = rewrite(path)[0].read_bytes()
        assert b"unrestored" not in data
        assert b"Timbuktu" in data
    assert b"Nikon" + bytes(len(preview)) + b"lens" in data
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type 8bim", f"\n8bim\n{len(resources)}\n{resources.hex()}\n", zip=True)
    with Image.open(rewrite(saved("a.png", pnginfo=text))[0]) as image:
        kept = bytes.fromhex("".join(image.info["Raw profile type 8bim"].split()[2:]))
    assert kept == resources[resources.rindex(b"8BIM") :]


def test_exif_may_fill_its_segment(saved, rewrite):
    full = block((), {Base.MakerNote: b"maker"}).ljust(6 + 65527, b"x")
    output, notes = rewrite(saved("a.jpg", exif=full))
    assert (read_photo(output).metadata.exif, notes) == (full[6:], ())


def test_narrow_range_is_kept_in_png_and_expanded_elsewhere(saved, rewrite):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", b"\1\1\0\0")
    path = saved("a.png", np.uint8([[16, 235]]), pnginfo=chunks)
    assert b"cICP\1\1\0\0" in rewrite(path, np.fliplr)[0].read_bytes()
    output, notes = rewrite(path, np.fliplr, format="tiff")
    assert (read_photo(output).pixels.tolist(), notes) == ([[255, 0]], ())


def test_hdr_levels_are_kept(saved, rewrite, scene, tmp_path):
    levels = struct.pack(">HH", 1000, 400)
    metadata = Metadata(extras=(Extra("HDR levels", int.from_bytes(b"clli"), levels),))
    write_photo(tmp_path / "a.avif", Photo(tmp_path, "avif", scene(), None, metadata, 8, True, ()), scene())
    light = {"max_content_light_level": 1000, "max_pic_average_light_level": 400}
    for path in (tmp_path / "a.avif", saved("a.heic", content_light_level=light)):
        assert boxes.make(b"clli", levels) in rewrite(path, strip_metadata=True)[0].read_bytes()
        assert "HDR levels" in rewrite(path, format="jpeg")[1][0]
