"""Profiles, EXIF, XMP and the way up."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from sear.files import exif, read_photo
from sear.files.geometry import Move

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description photoshop:City="Timbuktu"/></x:xmpmeta>'
TAKEN, ARTIST = "1999:12:31 23:59:58", "Zoë 李".encode()
WITH_METADATA = ["jpg", "png", "tif", "webp", "avif", "heic"]


@pytest.fixture
def tagged(saved):
    def save(suffix, turn=1, xmp=XMP, note=b"maker"):
        stand_in = (
            b"=" * len(ARTIST) if suffix in ("tif", "avif") else ARTIST
        )  # Pillow would mangle it there.
        tags = Image.Exif()
        tags.update({Base.Orientation: turn, Base.Artist: stand_in})
        tags[IFD.Exif] = {Base.DateTimeOriginal: TAKEN, Base.ExifImageWidth: 40, Base.MakerNote: note}
        tags[IFD.GPSInfo] = {GPS.GPSLatitude: (16.0, 46.0, 24.0)}
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
        if suffix == "tif":
            tags[Base.XMLPacket] = xmp
        path = saved(
            f"a.{suffix}", exif=tags.tobytes(), icc_profile=ICC, xmp=xmp, pnginfo=text, dpi=(300, 300)
        )
        path.write_bytes(path.read_bytes().replace(stand_in, ARTIST))
        return path

    return save


@pytest.mark.parametrize("format", [None, "jpeg", "png", "tiff", "webp"])
@pytest.mark.parametrize("suffix", WITH_METADATA)
def test_metadata_survives(tagged, rewrite, suffix, format):
    output, _ = rewrite(tagged(suffix), lambda pixels: pixels.repeat(2, 0).repeat(2, 1), format=format)
    with Image.open(output) as image:
        tags = image.getexif()
        assert (image.info["icc_profile"], image.info["xmp"]) == (ICC, XMP)
        assert tags.get_ifd(IFD.Exif)[Base.DateTimeOriginal] == TAKEN
        assert tags.get_ifd(IFD.Exif)[Base.ExifImageWidth] == np.asarray(image).shape[1] == 80
        assert tags.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (16, 46, 24)
        assert tags[Base.Artist].encode("latin-1") == ARTIST
        if {suffix, format} <= {"jpg", "png", "tif", "jpeg", "tiff", None}:
            assert [round(dots) for dots in image.info["dpi"]] == [300, 300]


@pytest.mark.parametrize("turn", range(1, 9))
@pytest.mark.parametrize("suffix", WITH_METADATA)
def test_the_way_up(tagged, saved, rewrite, suffix, turn):
    with Image.open(saved("reference.png")) as plain:
        plain.getexif()[Base.Orientation] = turn
        upright = np.asarray(ImageOps.exif_transpose(plain)).astype(int)
    path = tagged(suffix, turn, xmp=b'<x tiff:Orientation="%d"/>' % turn)
    assert np.abs(read_photo(path).pixels - upright).mean() < 6
    with Image.open(rewrite(path)[0]) as image:
        assert (
            b'Orientation="1"' in image.info["xmp"] or suffix == "heic"
        )  # Its plugin removes the attribute.
        assert np.abs(~np.asarray(ImageOps.exif_transpose(image)) - upright).mean() < 6


@pytest.mark.parametrize("change", [np.copy, np.invert])
@pytest.mark.parametrize("suffix", WITH_METADATA)
def test_stripping_keeps_only_the_profile_and_the_way_up(tagged, rewrite, suffix, change):
    output, _ = rewrite(tagged(suffix, turn=6), change, strip_metadata=True)
    with Image.open(output) as image:
        assert image.info["icc_profile"] == ICC
        assert IFD.GPSInfo not in image.getexif()
        assert not image.info.get("xmp")
        assert ImageOps.exif_transpose(image).size == (24, 40)
    assert not any(secret in output.read_bytes() for secret in (b"Timbuktu", TAKEN.encode(), ARTIST))


def test_stripping_an_unchanged_jpeg_is_lossless_and_drops_what_trails_it(saved, rewrite):
    path = saved("a.jpg", comment="Timbuktu", progressive=True, restart_marker_rows=1)
    path.write_bytes(path.read_bytes() + b"\0\0\0\x18ftypmp42 Timbuktu")
    output, notes = rewrite(path, np.copy, strip_metadata=True)
    assert np.array_equal(read_photo(output).pixels, read_photo(path).pixels)
    assert b"Timbuktu" not in output.read_bytes()
    assert "video" in notes[0]


def test_blocks_of_one_format_are_kept_in_it_and_noted_elsewhere(tmp_path, saved, rewrite, scene):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "Timbuktu")
    text.add(b"gAMA", (100000).to_bytes(4))
    tifffile.imwrite(tmp_path / "a.tif", scene(), extratags=[(33723, 7, 8, b"Timbuktu", True)])
    cases = {
        saved("a.jpg", comment="Timbuktu"): "comments",
        saved("a.png", pnginfo=text): "gamma",
        tmp_path / "a.tif": "IPTC",
    }
    for path, label in cases.items():
        assert b"Timbuktu" in rewrite(path)[0].read_bytes()
        assert b"Timbuktu" not in rewrite(path, strip_metadata=True)[0].read_bytes()
        assert label in rewrite(path, format="webp")[1][0]
    with Image.open(rewrite(tmp_path / "a.png", strip_metadata=True)[0]) as image:
        assert image.info["gamma"] == 1


def test_exif_that_imagemagick_put_in_a_text_chunk(saved):
    block, text = exif.PREFIX + exif.essentials(6), PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(block):8}\n{block.hex()}\n", zip=True)
    assert read_photo(saved("a.png", pnginfo=text)).pixels.shape == (40, 24, 3)


def test_blocks_too_large_for_jpeg_lose_their_bulk_and_not_the_date(tagged, rewrite):
    output, notes = rewrite(tagged("png", xmp=XMP + b" " * 70000, note=bytes(70000)), format="jpeg")
    assert TAKEN.encode() in output.read_bytes()
    assert "EXIF" in notes[0]
    assert "XMP" in notes[1]


def test_the_stale_thumbnail_goes_and_nothing_else_moves():
    thumbnail = b"\xff\xd8 the unrestored picture"
    first = b"II*\0" + struct.pack("<IHHHIII", 8, 1, Base.Orientation, 3, 1, 6, 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    block = exif.refreshed(first + second + thumbnail + b"maker note", Move(6, (4, 3), (4, 3)))
    assert b"unrestored" not in block
    assert block.index(b"maker note") == 56 + len(thumbnail)
    tags = Image.Exif()
    tags.load(block)
    assert (tags[Base.Orientation], tags.get_ifd(IFD.IFD1)) == (1, {})


def test_damaged_exif_does_not_cost_the_photo(saved, rewrite):
    assert rewrite(saved("a.jpg", exif=b"Exif\0\0nonsense"))[1] == ("the EXIF is damaged: left out",)


def test_the_second_picture_of_an_mpo_is_not_dropped_silently(saved, rewrite):
    path = saved("a.mpo", save_all=True, append_images=[Image.new("RGB", (40, 24))])
    assert "only the main picture" in rewrite(path)[1][0]


def test_a_bmp_keeps_its_profile(tagged, tmp_path, rewrite):
    path = rewrite(tagged("png"), format="bmp")[0].rename(tmp_path / "a.bmp")
    output, _ = rewrite(path)
    assert read_photo(output).metadata.icc == ICC
    assert Image.open(io.BytesIO(output.read_bytes())).size == (40, 24)
