"""A mask that the user has corrected goes wherever the choice goes."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sear import Region

ERASED = {"task": "scratches", "width": 14, "points": [[60, 50]], "erase": True, "turn": 1}
PAINTED = {"task": "scratches", "width": 9, "points": [[196, 150], [204, 150]], "erase": False, "turn": 1}
STROKES = [ERASED, PAINTED]
SETTINGS = {"restore": None, "steps": "inpaint"}


@pytest.fixture(autouse=True)
def specks(photo, monkeypatch):
    """A scan within black bars, with two white specks that are found and a magenta one that is not."""

    def locate(picture, device):
        return Region((picture.amin(1, keepdim=True) == 1).half())

    monkeypatch.setattr("sear_tools.prints.scratch_masks.locate", locate)
    pixels = np.pad(photo[:260] // 2 + 60, ((20, 20), (0, 0), (0, 0)))
    pixels[48:52, 58:62] = pixels[98:102, 98:102] = 255
    pixels[148:152, 198:202] = 255, 0, 255
    Image.fromarray(pixels).save("in/a.png")


def left_in(file):
    """Which of the three specks are still there."""
    pixels = np.asarray(Image.open(file))
    return [bool(pixels[y, x, 0] == 255) for x, y in ((60, 50), (100, 100), (200, 150))]


def test_strokes_are_previewed_saved_and_undone_after_a_restart(run, review):
    run(**SETTINGS)
    own, page = Path("out/a.png").read_bytes(), review()
    assert left_in("out/a.png") == [False, False, True]
    version = {"picked": ["inpaint"], "strokes": STROKES}
    mask, whole, window = (
        io.BytesIO(page.post(page.at("a.png", what), json=version).content)
        for what in ("mask", "version", "window?box=0,0,250,200")
    )
    assert np.asarray(Image.open(mask))[[50, 100, 150], [60, 100, 200]].tolist() == [0, 255, 255]
    assert left_in(whole) == left_in(window) == [True, False, False]

    page.choose("a.png", "inpaint", strokes=STROKES)
    assert np.array_equal(Image.open("out/a.png"), Image.open(whole))
    page.choose("a.png", "inpaint", strokes=[PAINTED])
    assert left_in("out/a.png") == [False, False, False]
    photo = review().undo("a.png")["photo"]
    assert photo["choice"]["strokes"] == STROKES and photo["card"]["choice"] == "other"
    Path("out/a.png").unlink()
    review().change("keep", "a.png")
    assert left_in("out/a.png") == [True, False, False]
    review().choose("a.png", "inpaint")
    assert Path("out/a.png").read_bytes() == own


@pytest.mark.parametrize("meanwhile", ["nothing", "renamed and turned"])
def test_the_strokes_of_a_plan_are_carried_out_on_their_places(run, review, meanwhile):
    run(dry_run=True, **SETTINGS)
    review().choose("a.png", "inpaint", strokes=STROKES)
    if meanwhile != "nothing":
        (exif := Image.Exif())[0x112] = 6
        Image.open("in/a.png").save("in/b.png", exif=exif)
        Path("in/a.png").unlink()
    (item,) = run(**SETTINGS)
    Image.open(item["output"]).rotate(0 if meanwhile == "nothing" else 90, expand=True).save("upright.png")
    assert left_in("upright.png") == [True, False, False]
    assert review().details(Path(item["output"]).name)["choice"]["strokes"] == STROKES


def test_a_search_keeps_the_strokes_and_bad_ones_are_refused(run, review):
    run(**SETTINGS)
    page = review()
    found = page.change("search", "a.png", assume=["scratches"], picked=["inpaint"], strokes=STROKES)
    assert found["photo"]["found"][0]["strokes"] == STROKES
    for wrong in ("all", [{}], [PAINTED | {"width": 0}], [PAINTED | {"points": [[1e12, 0]]}]):
        assert page.choose("a.png", "inpaint", strokes=wrong)["error"].startswith("strokes")
