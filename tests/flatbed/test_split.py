import json
import os
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from sear import restore
from sear.files import read_photo
from tests.command import sear

TWO = (0, 150, 130, 240, 200), (-9, 280, 430, 300, 200)
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="Aunt Ida" crs:CropTop="0.5"
 xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture(autouse=True)
def save(laid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def scanned(name, prints=TWO, **options):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 * laid(*prints)[0]).round().astype(np.uint8)).save(name, **options)

    return scanned


def split(*arguments):
    result = sear("split", *arguments, "--json")
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def written():
    return sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*-*.*"))


def test_each_print_comes_out_upright_and_a_straight_one_pixel_for_pixel(save, pictures):
    save("in/a.jpg", quality=95, dpi=(600, 600), xmp=XMP)
    os.utime("in/a.jpg", (1e9, 1e9))
    code, (item,) = split("in", "-o", "out")
    assert code == 0 and written() == ["a-1.png", "a-2.png"]
    first, second = (read_photo(each["output"]) for each in item["prints"])
    differences = cv2.matchTemplate(read_photo("in/a.jpg").pixels, first.pixels, cv2.TM_SQDIFF_NORMED)
    top, left = np.unravel_index(differences.argmin(), differences.shape)
    height, width = first.pixels.shape[:2]
    assert np.array_equal(
        read_photo("in/a.jpg").pixels[top : top + height, left : left + width], first.pixels
    )
    truth = cv2.resize(pictures[1], (300, 200), interpolation=cv2.INTER_AREA)
    assert cv2.matchTemplate(truth, second.pixels[2:-2, 2:-2], cv2.TM_CCOEFF_NORMED).max() > 0.97
    assert item["prints"][1]["angle"] == pytest.approx(-9, abs=0.2)
    assert second.metadata.dpi == pytest.approx((600, 600), abs=0.1) and second.path.stat().st_mtime == 1e9
    assert b"Aunt Ida" in second.metadata.xmp and b"CropTop" not in second.metadata.xmp


def test_a_deep_grey_scan_stays_deep_and_grey(laid):
    tifffile.imwrite("a.tif", (65535 * laid(*TWO, lid=0.08)[0].mean(2)).astype(np.uint16))
    split("a.tif", "-o", "out")
    pixels = tifffile.imread("out/a-2.tif")
    assert pixels.dtype == np.uint16 and pixels.ndim == 2 and len(np.unique(pixels)) > 1000


def test_one_print_gives_one_file_and_a_bad_scan_stops_no_other(save, photo):
    save("in/one.png", TWO[1:])
    Image.fromarray(photo).save("in/full.png")
    Path("in/empty.png").touch()
    code, (empty, full, _) = split("in", "-o", "out")
    assert (
        code == 1
        and written() == ["full-1.png", "one-1.png"]
        and "empty.png: the file is empty" in empty["error"]
    )
    assert np.array_equal(Image.open("out/full-1.png"), photo) and "written whole" in full["notes"][0]


def test_no_two_scans_share_a_name(save):
    for name in ("in/a.png", "in/A.jpg", "in/box/a.png"):
        save(name, TWO[:1])
    split("in", "-o", "out")
    assert written() == ["A-1.png", "a-2-1.png", "box/a-1.png"]


def test_a_rerun_skips_its_own_files_and_replaces_no_other(save):
    save("a.png")
    split("a.png", "-o", "out")
    assert split("a.png", "out", "-o", "out")[1][0]["status"] == "skipped"
    Path("out/a-1.png").unlink()
    Path("out/a-2.png").write_text("my edit")
    code, (item,) = split("a.png", "-o", "out")
    assert code == 1 and "--overwrite" in item["error"]
    assert written() == ["a-2.png"] and Path("out/a-2.png").read_text() == "my edit"
    assert split("a.png", "-o", "out", "--overwrite")[0] == 0 and read_photo("out/a-2.png")


def test_an_input_is_never_written_over(save):
    for name in ("in/a.png", "in/a-1.png"):
        save(name)
    before = Path("in/a-1.png").read_bytes()
    assert (
        "never writes over an input"
        in split("in/a.png", "in/a-1.png", "-o", "in", "--overwrite")[1][0]["error"]
    )
    assert sear("split", "in", "-o", "in").exit_code == sear("split", "absent", "-o", "out").exit_code == 2
    assert Path("in/a-1.png").read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="it has no modes")
def test_prints_are_as_private_as_their_scan_and_can_be_stripped_later(save):
    save("in/a.jpg", xmp=XMP)
    Path("in/a.jpg").chmod(0o600)
    assert "2 prints from 1 scan" in sear("split", "in", "-o", "out").stdout
    assert split("in", "-o", "out", "--strip-metadata")[0] == 0
    for name in written():
        assert not Path("out", name).stat().st_mode & 0o077 and b"Ida" not in Path("out", name).read_bytes()


def test_restoring_several_prints_at_once_names_the_command_that_splits_them(save):
    save("my page.png")
    save("one.png", TWO[:1])
    settings = {"expect": "prints", "only": "jpeg", "no_memory": True, "dry_run": True}
    (note,) = (note for note in restore("my page.png", **settings).notes if "2 prints" in note)
    assert sear(*shlex.split(note.partition(": sear ")[2])).exit_code == 0
    assert len(list(Path("prints").glob("*.png"))) == 2
    assert not any("split" in note for note in restore("one.png", **settings).notes)
