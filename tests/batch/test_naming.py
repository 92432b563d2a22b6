from pathlib import Path

from sear.batch import read_record


def outcomes(items):
    return {Path(i["input"]).as_posix(): (Path(i["output"]).name, i["status"]) for i in items}


def test_inputs_that_would_share_an_output_all_survive(photos, run):
    photos("in/a.jpg", "in/a.png", "in/a-jpg.png", "in/b.jpeg")
    names = [Path(item["output"]).name for item in run(format="png")]
    assert names == ["a-jpg.png", "a-2.png", "a.png", "b.png"]
    assert {item["status"] for item in run(format="png")} == {"skipped"}
    assert outcomes(run("in/b.jpeg", format="jpeg")) == {"in/b.jpeg": ("b.jpeg", "restored")}


def test_a_newcomer_does_not_take_a_finished_photos_name(photos, run):
    photos("in/a.tif")
    run(format="png")
    photos("in/a.jpg", "in/a.png")
    assert outcomes(run(format="png")) == {
        "in/a.jpg": ("a-jpg.png", "restored"),
        "in/a.png": ("a-2.png", "restored"),
        "in/a.tif": ("a.png", "skipped"),
    }


def test_a_namesake_in_a_later_run_does_not_replace_the_first(photos, run):
    photos("x/a.png", "y/a.png")
    run("x")
    assert outcomes(run("y", overwrite=True)) == {"y/a.png": ("a-2.png", "restored")}
    assert outcomes(run("y", "x")) == {"x/a.png": ("a.png", "skipped"), "y/a.png": ("a-2.png", "skipped")}


def test_moved_folders_are_recognised(photos, run):
    photos("in/a.png")
    run()
    Path("in").rename("library")
    Path("out").rename("done")
    assert outcomes(run("library", output="done")) == {"library/a.png": ("a.png", "skipped")}
    assert read_record(Path("done")).latest[str(Path("library/a.png").resolve())].name == "a.png"
    photos("library/a.png", seed=1)
    assert outcomes(run("library", output="done")) == {"library/a.png": ("a.png", "restored")}
