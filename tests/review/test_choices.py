import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from sear.batch.record import hold_record

OUTPUT = Path("out/a.png")


@pytest.fixture
def page(dim, run, review):
    dim("a.png")
    run()
    return review()


def state(path=OUTPUT):
    return path.read_bytes(), path.stat().st_mtime_ns


@pytest.mark.parametrize("settings", [{}, {"format": "tiff"}, {"strip_metadata": True}])
def test_a_choice_writes_what_steps_would_with_the_runs_settings(dim, run, review, settings):
    exif = Image.Exif()
    exif.update({274: 6, 271: "A camera maker"})
    dim("a.jpg", exif=exif)
    output = Path(run(**settings)[0]["output"])
    review().choose(output.name, "gamma", "rejpeg", strength=50)
    (expected,) = run(output="steps", restore=None, steps="gamma@0.5,rejpeg@0.5", **settings)
    assert output.read_bytes() == Path(expected["output"]).read_bytes()
    assert (b"A camera maker" in output.read_bytes()) != ("strip_metadata" in settings)


def test_choices_are_undone_in_turn_to_the_very_bytes_across_restarts(page, review):
    earlier = []
    for picked, verdict in [(["relight"], "overruled"), (["gamma", "rejpeg"], "kept"), ([], "overruled")]:
        earlier.append((state(), page.cards()))
        assert review().choose("a.png", *picked)["photo"]["card"]["verdict"] == verdict
    assert OUTPUT.read_bytes() == Path("in/a.png").read_bytes()
    assert earlier[0][0] == earlier[2][0] != earlier[1][0]
    while earlier:
        review().undo("a.png")
        assert (state(), page.cards()) == earlier.pop()
    assert "no choice to undo" in page.undo("a.png")["error"]
    assert list(Path("out/.sear/undo").iterdir()) == []


def test_a_batch_respects_a_choice_until_overwrite_or_a_new_input(page, run, dim, caplog):
    own = state()
    page.choose("a.png", "relight")
    chosen = state()
    for settings in ({}, {"seed": 1}):
        (item,) = run(**settings)
        assert (item["status"], item["chosen"], state()) == ("skipped", ["relight"], chosen)
    assert "outlast the changed settings" in caplog.text
    assert (run(overwrite=True)[0]["status"], state()) == ("restored", own)
    assert page.details("a.png")["choice"] is None
    page.choose("a.png", "relight")
    dim("a.png", seed=1)
    assert run()[0]["status"] == "restored"


def test_an_undone_choice_leaves_no_trace_for_a_batch(page, run):
    page.choose("a.png")
    page.undo("a.png")
    (item,) = run()
    assert item["status"] == "skipped" and "chosen" not in item
    assert run(seed=1)[0]["status"] == "restored"


def test_an_edit_is_replaced_only_with_consent_and_comes_back(page, run):
    Image.new("RGB", (9, 9), "red").save(OUTPUT)
    edited = state()
    assert page.details("a.png")["state"] == "edited"
    assert (page.choose("a.png", "relight")["kind"], state()) == ("Edited", edited)
    (said,) = page.choose("a.png", "relight", over_edit=True)["said"]
    assert Path(said.removeprefix("The edited file is kept as ")[:-1]).read_bytes() == edited[0]
    assert page.undo("a.png")["photo"]["choice"] is None
    assert "was changed after SEAR wrote it" in run()[0]["error"]
    assert state() == edited


def test_an_edit_that_is_kept_counts_as_reviewed_until_it_changes_again(page, review):
    OUTPUT.write_bytes(b"retouched")
    edited = state()
    assert (page.cards()["a.png"]["state"], page.cards()["a.png"]["verdict"]) == ("edited", None)
    assert page.change("keep", "a.png")["photo"]["card"]["choice"] == "edit"
    assert (review().cards()["a.png"]["verdict"], state()) == ("kept", edited)
    page.choose("a.png", "relight", over_edit=True)
    assert (page.undo("a.png")["photo"]["card"]["choice"], state()) == ("edit", edited)
    OUTPUT.write_bytes(b"retouched again")
    assert page.cards()["a.png"]["verdict"] is None
    assert page.undo("a.png")["photo"]["choice"] is None
    assert OUTPUT.read_bytes() == b"retouched again"


def test_keeping_writes_and_copies_nothing(page):
    own = state(), OUTPUT.stat().st_ino
    assert page.change("keep", "a.png")["photo"]["card"]["choice"] == "kept"
    assert (state(), OUTPUT.stat().st_ino) == own
    assert list(Path("out/.sear/undo").iterdir()) == []
    OUTPUT.write_bytes(b"retouched")
    assert (page.undo("a.png")["photo"]["choice"], OUTPUT.read_bytes()) == (None, b"retouched")


def test_a_sync_by_size_and_date_sees_each_version(dim, run, review):
    dim("a.bmp")
    os.utime("in/a.bmp", (10**9, 10**9))
    run()
    page, output = review(), Path("out/a.bmp")
    stamps = [output.stat()]
    for picked in (["gamma"], ["relight"], []):
        page.choose("a.bmp", *picked)
        stamps.append(output.stat())
        page.undo("a.bmp")
    assert len({stamp.st_size for stamp in stamps}) == 1
    assert [stamp.st_mtime - 10**9 for stamp in stamps] == [0, 4, 8, 12]
    page = review(touch=True)
    for change in (page.choose, page.undo):
        change("a.bmp")
        assert output.stat().st_mtime >= Path("in").stat().st_mtime


@pytest.mark.skipif(os.name == "nt", reason="it has no such modes")
def test_a_private_output_and_its_copy_stay_private(page):
    OUTPUT.chmod(0o600)
    page.choose("a.png", "relight")
    assert [path.stat().st_mode & 0o777 for path in (OUTPUT, *Path("out").glob(".sear/undo/*/*"))] == [
        0o600
    ] * 2


def test_a_choice_that_could_not_replace_an_edit_is_not_on_record(page, monkeypatch):
    def held_open(staged, target, replace=Path.replace):
        if target.name == OUTPUT.name:
            raise PermissionError(13, "Permission denied")
        return replace(staged, target)

    OUTPUT.write_bytes(b"retouched")
    monkeypatch.setattr(Path, "replace", held_open)
    assert "permission denied" in page.choose("a.png", over_edit=True)["error"]
    assert (page.details("a.png")["choice"], OUTPUT.read_bytes()) == (None, b"retouched")


def test_an_undo_spares_an_edit_too(page):
    own = state()
    page.choose("a.png")
    OUTPUT.write_bytes(b"retouched")
    assert page.undo("a.png")["kind"] == "Edited"
    page.undo("a.png", over_edit=True)
    assert state() == own
    assert [path.read_bytes() for path in Path("out/.sear/undo").glob("*/*")] == [b"retouched"]


def test_a_page_that_is_behind_changes_nothing(page):
    seen = page.details("a.png")["revision"]
    OUTPUT.write_bytes(b"retouched")
    assert page.choose("a.png", revision=seen, over_edit=True)["kind"] == "Outdated"
    assert OUTPUT.read_bytes() == b"retouched"


def test_while_a_batch_has_the_folder_one_can_look_but_not_choose(page, dim, run):
    own = state()
    with hold_record(Path("out")):
        assert "a run is writing" in page.choose("a.png")["error"]
        assert page.get(page.at("a.png", "output")).status_code == 200
    assert state() == own
    dim("b.png")
    run()
    assert page.choose("b.png")["photo"]["choice"]
    assert [item["status"] for item in run()] == ["skipped"] * 2


def test_a_folder_that_was_made_afresh_is_read_afresh(page, dim, run):
    page.choose("a.png")
    shutil.rmtree("out")
    for name in "bcd":
        dim(f"{name}.png")
    run()
    assert [card["verdict"] for card in page.cards().values()] == [None] * 4


def test_a_deleted_output_is_written_again(page):
    own = state()
    OUTPUT.unlink()
    assert page.choose("a.png", "gamma", "rejpeg")["photo"]["state"] == "intact"
    assert state() == own
    assert page.undo("a.png")["photo"]["state"] == "missing"


def test_without_its_input_a_photo_can_only_be_kept(page, dim, run):
    own = state()
    Path("in").rename("moved")
    assert "no longer there" in page.choose("a.png")["error"]
    assert page.choose("a.png", "gamma", "rejpeg")["photo"]["card"]["verdict"] == "kept"
    assert run("moved")[0]["status"] == "skipped"
    assert page.details("a.png")["input_problem"] is None
    Path("moved/a.png").write_bytes(OUTPUT.read_bytes())
    assert "has changed since the run" in page.choose("a.png", "relight")["error"]
    assert state() == own


def test_inputs_that_moved_along_with_the_output_are_found(page, review):
    Path("trip").mkdir()
    for name in ("in", "out"):
        Path(name).rename(f"trip/{name}")
    review("trip/out").choose("a.png")
    assert Path("trip/out/a.png").read_bytes() == Path("trip/in/a.png").read_bytes()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"picked": ["gone"]}, "no tool is named 'gone'"),
        ({"picked": ["gamma@2"]}, "the blend in (0, 1]"),
        ({"picked": ["gamma,relight"]}, "not of the form"),
        ({"picked": "gamma"}, "must be a list"),
        ({"picked": ["gamma"], "strength": 0}, "strength"),
        ({"picked": ["gamma"], "strength": "50"}, "strength"),
    ],
)
def test_a_choice_that_cannot_be_made_is_explained(page, body, words):
    own = state()
    assert words in page.change("choose", "a.png", **body)["error"]
    assert state() == own


def test_a_full_disk_or_a_lost_copy_loses_nothing(page, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    page.choose("a.png")
    before = state(), page.cards()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        assert "no space left" in page.choose("a.png", "relight")["error"]
    shutil.rmtree("out/.sear/undo")
    assert "the earlier file is gone" in page.undo("a.png")["error"]
    assert (state(), page.cards()) == before
