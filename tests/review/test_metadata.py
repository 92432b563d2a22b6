"""What choices mean for sidecars, and for the metadata that is left in the output folder."""

from pathlib import Path

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.files.test_positions import packet, values

OUTPUT = Path("out/a.jpg")


@pytest.fixture
def page(dim, run, review):
    tags = Image.Exif()
    tags[Base.Orientation], tags[IFD.GPSInfo] = 6, {GPS.GPSAreaInformation: "Timbuktu"}
    dim("a.jpg", exif=tags)
    Path("in/a.xmp").write_bytes(
        packet("<tiff:Orientation>6</tiff:Orientation><xmp:Label>Timbuktu</xmp:Label>")
    )
    run()
    return review()


def telling():
    return [path for path in Path("out").rglob("*.*") if path.is_file() and b"Timbuktu" in path.read_bytes()]


def test_the_sidecar_turns_with_each_version(page):
    def said():
        return values(Path("out/a.xmp").read_bytes(), "Orientation")

    assert said() == [1]
    page.choose("a.jpg")
    assert said() == [6]
    page.undo("a.jpg")
    assert said() == [1]


def test_stripping_into_another_format_keeps_the_choice_and_the_earlier_file(page, run):
    page.choose("a.jpg", "relight")
    (item,) = run(strip_metadata=True, format="png")
    assert (item["trajectory"], OUTPUT.exists(), telling()) == (["relight"], True, [])


def test_stripping_keeps_the_choice_and_leaves_no_position(page, run):
    page.choose("a.jpg", "relight")
    assert len(telling()) == 3
    (item,) = run(strip_metadata=True)
    assert (item["trajectory"], telling()) == (["relight"], [])
    page.undo("a.jpg")
    assert (page.details("a.jpg")["choice"], telling()) == (None, [])


def test_stripping_keeps_the_copy_of_an_edit_without_its_position(page, run):
    OUTPUT.write_bytes(OUTPUT.read_bytes() + b"edited")
    page.choose("a.jpg", "relight", over_edit=True)
    run(strip_metadata=True, overwrite=True)
    assert (len(list(Path("out").glob(".sear/undo/*/edited-*"))), telling()) == (1, [])
