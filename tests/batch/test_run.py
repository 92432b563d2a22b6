import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sear.batch import Batch
from sear.errors import StoreError, UsageError
from sear.files import read_photo
from sear.plugins.registry import degradations
from sear.settings import Settings

FIELDS = {"input", "output", "status", "route", "diagnosis", "trajectory", "tool_calls", "seconds", "notes"}


def test_the_tree_is_mirrored_with_the_files_dates(photos, run):
    photos("in/a.png", "in/Été [2]/写真.PNG")
    os.utime("in/a.png", (0, 946684800))
    Path("in/a.txt").touch()
    batch = Batch([Path("in")], Path("out"), Settings())
    assert (len(batch), batch.passed_over, Path("out").exists()) == (2, 1, False)
    assert [Path(item["output"]) for item in run()] == [Path("out/a.png"), Path("out/Été [2]/写真.PNG")]
    assert np.array_equal(read_photo("out/a.png").pixels, ~read_photo("in/a.png").pixels)
    assert Path("out/a.png").stat().st_mtime == 946684800


def test_every_status_has_every_field(photos, run, negative):
    photos("a.jpg", "b.jpg")
    items = run("a.jpg", "gone.jpg") + run("a.jpg")
    items += run("b.jpg", restore=lambda pixels: replace(negative(pixels), image=pixels, trajectory=()))
    assert [item["status"] for item in items] == ["restored", "failed", "skipped", "unchanged"]
    for item in json.loads(json.dumps(items)):
        assert item.keys() >= FIELDS
        assert tuple(item["diagnosis"]) == tuple(degradations())
    assert items[1]["error"] == "gone.jpg: no such file or directory"
    assert (items[2]["tool_calls"], items[2]["trajectory"], items[2]["diagnosis"]["dark"]) == (
        0,
        ["negative"],
        2,
    )
    assert Path("out/b.jpg").read_bytes() == Path("b.jpg").read_bytes()


def test_the_writers_notes_follow_the_engines(photos, run, negative):
    photos("a.gif")
    (item,) = run("a.gif", restore=lambda pixels: replace(negative(pixels), notes=("engine",)))
    assert item["notes"][0] == "engine"
    assert "GIF" in item["notes"][1]


def test_one_bad_photo_does_not_end_the_batch(photos, run, negative):
    photos(*(f"in/{name}.png" for name in "abcde"))
    os.truncate("in/a.png", 100)
    behaviours = iter([lambda _: 1 / 0, lambda pixels: negative(pixels[..., 0]), negative, negative])
    items = run(restore=lambda pixels: next(behaviours)(pixels))
    assert [item["status"] for item in items] == ["failed"] * 3 + ["restored"] * 2
    assert all(item["error"].startswith(item["input"] + ": ") for item in items[:3])
    assert "ZeroDivisionError" in items[1]["error"]
    assert sorted(path.name for path in Path("out").iterdir()) == [".sear", "d.png", "e.png"]
    assert [item["status"] for item in run()] == ["failed", "restored", "restored", "skipped", "skipped"]


@pytest.mark.parametrize("fault", [UsageError, StoreError, KeyboardInterrupt])
def test_faults_of_the_whole_run_propagate(photos, statuses, fault):
    def restore(_):
        raise fault

    photos("in/a.png")
    with pytest.raises(fault):
        statuses(restore=restore)
    assert statuses() == ["restored"]


def test_a_restorer_that_works_in_place_is_not_taken_for_no_change(photos, run, negative):
    photos("a.png")
    run("a.png", restore=lambda pixels: replace(negative(pixels), image=np.invert(pixels, out=pixels)))
    assert np.array_equal(read_photo("out/a.png").pixels, ~read_photo("a.png").pixels)


def test_an_input_that_is_still_being_copied_is_left_for_the_next_run(photos, run, statuses, monkeypatch):
    def read_then_grow(path, **options):
        data = path.read_bytes()
        path.write_bytes(path.read_bytes() + b"more")
        return data

    photos("in/a.png")
    with monkeypatch.context() as patch:
        patch.setattr("sear.batch.job.read_file", read_then_grow)
        assert "changed while it was being read" in run()[0]["error"]
    assert statuses() == ["restored"]


def test_what_is_redone(photos, statuses):
    photos("in/a.bmp", "in/b.bmp")
    statuses()
    os.utime("in/b.bmp", (0, 1e9))
    assert statuses(no_memory=True, device="cpu", max_megapixels=9) == ["skipped", "skipped"]
    before = Path("in/a.bmp").stat()
    photos("in/a.bmp", seed=1)
    os.utime("in/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statuses() == ["restored", "skipped"]
    Path("out/b.bmp").unlink()
    assert statuses() == ["skipped", "restored"]
    for settings in ({"seed": 1}, {}, {"overwrite": True}, {"overwrite": True}):
        assert statuses(**settings) == ["restored", "restored"]
    assert statuses() == ["skipped", "skipped"]


def test_outputs_of_equal_size_and_date_are_told_apart(photos, statuses, negative):
    photos("in/a.bmp")
    statuses()
    statuses(seed=1, restore=lambda pixels: negative(pixels // 2))
    assert statuses() == ["restored"]


def test_someone_elses_file_is_replaced_only_on_request(photos, run, statuses):
    photos("in/a.png", "in/b.png")
    run("in/b.png")
    for name in "ab":
        Path(f"out/{name}.png").write_text("mine")
    foreign, edited = run()
    assert "SEAR did not write it" in foreign["error"]
    assert "changed after SEAR wrote it" in edited["error"]
    assert Path("out/a.png").read_text() == Path("out/b.png").read_text() == "mine"
    assert statuses(overwrite=True) == ["restored", "restored"]


def test_no_flag_writes_over_an_input(photos, run, statuses):
    photos("in/a.png", "in/in/a.png", "in/in/b.png")
    Path("alias").symlink_to("in")
    originals = {path: path.read_bytes() for path in Path("in").rglob("*.png")}
    with pytest.raises(UsageError, match="never writes over an input"):
        run(output="alias", overwrite=True)
    assert statuses("in/a.png", output="alias", overwrite=True) == ["failed"]
    assert statuses(output=".", overwrite=True) == ["restored", "failed", "failed"]
    assert {path: path.read_bytes() for path in Path("in").rglob("*.png")} == originals


def test_an_output_folder_inside_the_input_is_not_read_back(photos, statuses):
    photos("in/a.png")
    assert statuses(output="in/out") == ["restored"]
    assert statuses(output="in/out") == ["skipped"]
    assert statuses(*Path("in").iterdir(), output="in/out") == ["skipped"]


def test_an_unusable_output_folder_is_wrong_usage(photos, run):
    photos("in/a.png", "b.png")
    for output in ("b.png", "b.png/below"):
        with pytest.raises(UsageError, match=r"b\.png"):
            run(output=output)
