"""Sidecars and the other files that belong to a photo."""

import json
import re
from pathlib import Path

import pytest

from sear import restore
from sear.files import find_photos, read_photo
from tests.command import sear
from tests.files.test_positions import FACE, packet, turned, values

PLACE = b"<exif:GPSLatitude>16,46N</exif:GPSLatitude>"
HISTORY = """<darktable:history_end>3</darktable:history_end><darktable:history>rawprepare</darktable:history>
<crs:Exposure2012>+2</crs:Exposure2012><xmp:Rating>4</xmp:Rating>"""


@pytest.fixture
def run(tmp_path, tmp_path_factory, monkeypatch):
    """Restores the test's folder. Gives each photo's item, and leaves the working folder at the output."""
    monkeypatch.chdir(tmp_path_factory.mktemp("out"))

    def start(*flags, steps="gamma"):
        done = sear("restore", tmp_path, "-o", ".", "--json", *(["--steps", steps] if steps else []), *flags)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return start


def written():
    return sorted(path.name for path in Path().glob("[!.]*"))


def oriented(turn, more=""):
    return packet(f"<tiff:Orientation>{turn}</tiff:Orientation>{more}")


@pytest.mark.parametrize(
    ("photo", "companion", "expected"),
    [
        ("a.jpg", "a.jpg.xmp", "a.png.xmp"),
        ("a.jpg", "a.XMP", "a.XMP"),
        ("a.jpg", "a.jpg.json", "a.png.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json", "a.png.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg.supplemen(1).json", "a(1).png.supplemental-metadata.json"),
        ("IMG_1.JPG", "IMG_1.MOV", "IMG_1.MOV"),
        ("IMG_1.JPG", "IMG_1.AAE", "IMG_1.AAE"),
        ("IMG_1.JPG", "IMG_O1.AAE", "IMG_O1.AAE"),
        ("PXL_1.MP.jpg", "PXL_1.MP", "PXL_1.MP"),
    ],
)
def test_a_companion_goes_along_under_the_outputs_name(saved, run, tmp_path, photo, companion, expected):
    saved(photo)
    (tmp_path / companion).write_bytes(PLACE)
    (tmp_path / "other.mov").touch()
    assert find_photos([tmp_path]).passed_over == 1
    run("--format", "png")
    assert written() == sorted([Path(photo).with_suffix(".png").name, expected])
    assert Path(expected).read_bytes() == PLACE
    run("--format", "png", "--strip-metadata")
    assert written() == [Path(photo).with_suffix(".png").name]


def test_a_sidecar_that_comes_or_changes_later_goes_along_unless_its_copy_was_edited(saved, run, tmp_path):
    saved("a.jpg")
    run()
    for text in ("first", "the second"):
        (tmp_path / "a.xmp").write_text(text)
        assert (run()[0]["status"], Path("a.xmp").read_text()) == ("skipped", text)
    Path("a.xmp").write_bytes(PLACE)
    (tmp_path / "a.xmp").write_text("third")
    run()
    assert "a.xmp holds a position" in run("--strip-metadata")[0]["error"]
    assert Path("a.xmp").read_bytes() == PLACE
    run("--strip-metadata", "--overwrite")
    assert written() == ["a.jpg"]


def test_stripping_reaches_an_earlier_output_in_another_format_and_spares_other_files(saved, run, tmp_path):
    saved("a.jpg", xmp=PLACE)
    (tmp_path / "a.jpg.xmp").write_bytes(PLACE)
    run()
    pixels = read_photo("a.jpg").pixels
    Path("a.mov").write_text("the user's")
    run("--format", "png", "--strip-metadata", "--overwrite")
    assert written() == ["a.jpg", "a.mov", "a.png"]
    assert PLACE not in Path("a.jpg").read_bytes() and (read_photo("a.jpg").pixels == pixels).all()
    assert run()[0]["status"] == "restored" and PLACE in Path("a.jpg").read_bytes()


def test_stripping_follows_a_rename_and_names_an_output_whose_input_is_gone(saved, run, tmp_path, caplog):
    saved("a.jpg", xmp=PLACE)
    saved("gone.jpg", xmp=PLACE + b" ")
    (tmp_path / "a.jpg.xmp").write_bytes(PLACE)
    run()
    (tmp_path / "gone.jpg").unlink()
    for end in (".jpg", ".jpg.xmp"):
        (tmp_path / f"a{end}").rename(tmp_path / f"b{end}")
    run("--strip-metadata")
    assert [name for name in written() if PLACE in Path(name).read_bytes()] == ["gone.jpg"]
    assert "gone.jpg keeps its metadata" in caplog.text


def test_saving_without_metadata_removes_the_copy_and_never_the_original(saved, tmp_path):
    (tmp_path / "a.xmp").write_bytes(PLACE)
    result = restore(saved("a.jpg"), steps="gamma")
    result.save(tmp_path / "b.jpg")
    assert (tmp_path / "b.xmp").exists()
    for name in ("b.jpg", "a.png"):
        result.save(tmp_path / name, strip_metadata=True)
    assert [path.name for path in tmp_path.glob("*.xmp")] == ["a.xmp"]


@pytest.mark.parametrize(("said", "expected"), [(6, 1), (3, 6), (1, 8)])
def test_regions_follow_the_pixels_and_the_users_own_turn_is_kept(saved, run, tmp_path, said, expected):
    saved("a.jpg", exif=turned(6))
    (tmp_path / "a.xmp").write_bytes(oriented(said, FACE))
    run()
    names = ("Orientation", "stArea:x", "stArea:y", "stDim:w")
    assert values(Path("a.xmp").read_bytes(), *names) == [expected, 0.5, 0.2, 24]


def test_a_raws_history_is_not_handed_to_the_developed_picture(dng, run, tmp_path):
    dng("a.dng", more=[(700, 1, None, packet(HISTORY))])
    (tmp_path / "a.dng.xmp").write_bytes(packet(HISTORY))
    (tmp_path / "a.dng.pp3").write_text("[Exposure]")
    notes = " ".join(run()[0]["notes"])
    assert written() == ["a.tif", "a.tif.xmp"] and "developer's settings" in notes and "a.dng.pp3" in notes
    for xmp in (Path("a.tif.xmp").read_bytes(), read_photo("a.tif").metadata.xmp):
        assert values(xmp, "Rating") == [4] and not re.search(rb"darktable|Exposure", xmp)


@pytest.mark.parametrize("turn", [6, 1])
def test_a_raw_and_its_jpeg_each_get_a_sidecar_that_is_true(dng, saved, scene, run, tmp_path, turn):
    """The JPEG is copied as it is. Some cameras store it upright."""
    dng("b.dng", turn=6)
    saved("b.JPG", scene() if turn == 6 else scene(height=40, width=24), exif=turned(turn))
    (tmp_path / "b.xmp").write_bytes(oriented(6, FACE + HISTORY))
    run("--only", "rain", "--no-memory", steps=None)
    assert written() == ["b.JPG", "b.JPG.xmp", "b.tif", "b.tif.xmp"]
    assert Path("b.JPG").read_bytes() == (tmp_path / "b.JPG").read_bytes()
    own, developed = (
        values(Path(f"b.{s}.xmp").read_bytes(), "Orientation", "stArea:x") for s in ("JPG", "tif")
    )
    assert (own, developed) == ([6, 0.2] if turn == 6 else [1, 0.5], [1, 0.5])
