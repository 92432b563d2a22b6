from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from sear import Diagnosis, Finding, Restorer, Settings, Tool
from sear.batch import Batch, read_record
from sear.batch.estimate import seconds_for
from sear.batch.record import hold_record
from sear.execution import activity
from sear.files import read_photo
from sear.result import Result
from tests.command import sear

TOOLS = [
    Tool(name="negative", task="dark", apply=lambda pixels, call: 1 - pixels),
    Tool(name="black", task="dark", apply=lambda pixels, call: 0 * pixels),
    Tool(name="broken", task="dark", apply=lambda pixels, call: 1 / 0),
]
OUT = Path("out")


class Decider(Restorer):
    """Its search is a stand-in that counts its calls. Plans are really carried out."""

    searches, ranking = 0, (("negative",), ())

    def restore(self, source, **settings):
        Decider.searches += 1
        dark, first = Diagnosis({"dark": Finding(1, 2)}), self.ranking[0]
        return Result(
            image=~source.pixels, diagnosis=dark, route="search", trajectory=first, ranking=self.ranking
        )


@pytest.fixture
def run(photos, monkeypatch):
    def start(source="in", **given):
        settings = Settings(no_memory=True, **given)
        return list(Batch([Path(source)], OUT, settings).run(Decider(settings, tools=TOOLS)))

    monkeypatch.setattr(Decider, "searches", 0)
    photos("in/a.png", "in/b.png")
    return start


def choose(name, *steps):
    with hold_record(OUT) as record:
        plan, choice = record.plans[name], {"picked": steps, "strength": 100, "notes": [], "undo": [{}]}
        record.add(replace(plan, item=plan.item | {"chosen": steps}, choice=choice))


def pixels(path):
    return read_photo(path).pixels


def test_a_plan_is_carried_out_with_no_second_search(run, statuses):
    Path("in/a.xmp").write_text("<x/>")
    assert [(item["status"], item["dry_run"]) for item in run(dry_run=True)] == [("restored", True)] * 2
    assert [path.name for path in OUT.iterdir()] == [".sear"]
    assert statuses(dry_run=True) == ["skipped"] * 2
    items = run()
    assert Decider.searches == 2
    assert [(i["status"], i["planned"], i["diagnosis"]["dark"]) for i in items] == [("restored", True, 2)] * 2
    assert np.array_equal(pixels("out/a.png"), ~pixels("in/a.png"))
    assert Path("out/a.xmp").exists() and read_record(OUT).plans == {}
    assert [(item["status"], "dry_run" in item) for item in run(dry_run=True)] == [("skipped", False)] * 2


@pytest.mark.parametrize(
    ("planned", "final", "searches"),
    [({}, {}, 2), ({}, {"seed": 1}, 3), ({}, {"format": "tiff"}, 3), ({"overwrite": True},) * 2 + (2,)],
)
def test_a_choice_is_carried_out_and_outlasts_changed_settings(run, planned, final, searches):
    run(dry_run=True, **planned)
    choose("a.png", "black")
    chosen, other = run(**final)
    assert (chosen["trajectory"], chosen["chosen"], other["trajectory"]) == (
        ["black"],
        ["black"],
        ["negative"],
    )
    assert (pixels(chosen["output"]).max(), Decider.searches) == (0, searches)
    record = read_record(OUT)
    (entry,) = record.attempts[Path(chosen["output"]).name].values()
    assert (entry.item["trajectory"], entry.choice["undo"], record.plans) == (["negative"], [], {})


def test_a_rejected_plan_copies_the_input_also_over_an_older_output(run):
    run()
    older = Path("out/a.png").read_bytes()
    run(dry_run=True, seed=1)
    choose("a.png")
    assert Path("out/a.png").read_bytes() == older
    assert [item["status"] for item in run()] == ["unchanged", "skipped"]
    assert Path("out/a.png").read_bytes() == Path("in/a.png").read_bytes()
    assert read_record(OUT).plans == {}


def test_a_plan_outlasts_a_move_but_not_a_changed_input(run, photos):
    run(dry_run=True)
    choose("a.png", "black")
    Path("in").rename("moved")
    photos("moved/b.png", seed=1)
    assert [item.get("planned") for item in run("moved")] == [True, None]
    assert pixels("out/a.png").max() == 0


def test_the_runner_up_stands_in_for_a_plan_but_not_for_a_choice(run, monkeypatch):
    monkeypatch.setattr(Decider, "ranking", (("broken",), ("black",)))
    run(dry_run=True)
    for tool in ("broken", "removed"):
        choose("a.png", tool)
        chosen, planned = run()
        assert (chosen["status"], planned["trajectory"]) == ("failed", ["black"])
        assert tool in chosen["error"] and "broken" in planned["notes"][0]


@pytest.fixture
def suggesting(monkeypatch):
    """The first photo searched is left dark, with a suggestion."""
    searched = Decider.restore

    def restore(self, source, **settings):
        result = searched(self, source)
        doubt = {"trajectory": (), "ranking": ((),), "suggested": ("black",), "untreated": ("dark",)}
        return replace(result, image=source.pixels, **doubt) if Decider.searches == 1 else result

    monkeypatch.setattr(Decider, "restore", restore)


@pytest.mark.parametrize(("dry_run", "other"), [(True, "restored"), (False, "skipped")])
def test_accepting_makes_the_recorded_suggestion_with_no_second_search(
    run, suggesting, caplog, dry_run, other
):
    assert run(dry_run=dry_run)[0]["suggested"] == ["black"]
    first, second = run(accept_suggestions=True)
    assert [first[key] for key in ("trajectory", "suggested", "untreated")] == [["black"], [], []]
    assert (first["status"], second["status"], second["trajectory"]) == ("restored", other, ["negative"])
    assert [item["status"] for item in run(accept_suggestions=True)] == ["skipped"] * 2
    assert (pixels("out/a.png").max(), Decider.searches, caplog.text) == (0, 2, "")


def test_a_choice_stands_against_accepting(run, suggesting):
    run(dry_run=True)
    choose("a.png")
    assert run(accept_suggestions=True)[0]["status"] == "unchanged"


def test_accepting_replaces_no_edited_output_and_takes_no_suggestion_for_another_input(
    run, suggesting, photos
):
    run()
    written = Path("out/a.png").read_bytes()
    Path("out/a.png").write_text("mine")
    assert run(accept_suggestions=True)[0]["status"] == "failed"
    Path("out/a.png").write_bytes(written)
    photos("in/a.png", seed=1)
    assert run(accept_suggestions=True)[0]["trajectory"] == ["negative"]


def test_a_kill_before_the_rename_loses_no_choice(run, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    run(dry_run=True)
    choose("a.png", "black")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die)
        run()
    assert [item["trajectory"] for item in run()] == [["black"], ["negative"]]
    assert Decider.searches == 2


def test_a_dry_run_tells_of_a_file_in_the_way(run):
    OUT.mkdir()
    Path("out/a.png").write_text("mine")
    assert [item["status"] for item in run(dry_run=True)] == ["failed", "restored"]


def test_the_estimate_goes_by_measured_pace_and_by_size(monkeypatch):
    monkeypatch.setattr(activity, "_paces", {"slow": [90, 3, 3], "lanczos-x2": [0.001]})  # It loaded first.
    assert seconds_for(["slow:2@0.5"], 10) == pytest.approx(30, rel=0.1)
    assert seconds_for(["lanczos-x2", "slow"], 10) == pytest.approx(120, rel=0.1)
    assert seconds_for([], 10) < 1 < seconds_for(["unmeasured"], 1000)


def test_the_summary_says_how_many_would_change_and_how_long_it_takes(photos):
    photos("in/a.png", "in/b.png")
    command = ("restore", "in", "-o", "my out", "--steps", "gamma")
    for _ in range(2):
        *_, counts, advice = sear(*command, "--dry-run").stdout.splitlines()
        assert counts.startswith("2 would change, 0 would stay the same, 0 skipped, 0 failed")
        assert "sear review 'my out'" in advice and advice.endswith("in about 1 s.")
    assert sear(*command, "--verbose").stdout.count("gamma (as planned") == 2
    sear("restore", "in", "-o", "direct", "--steps", "gamma")
    assert Path("my out/a.png").read_bytes() == Path("direct/a.png").read_bytes()


def test_namesakes_from_two_dry_runs_keep_a_plan_each(run, photos):
    photos("other/a.png")
    run(dry_run=True)
    choose("a.png", "black")
    assert [Path(item["output"]).name for item in run("other", dry_run=True)] == ["a-2.png"]
    assert [item["trajectory"] for item in run("other") + run()] == [["negative"], ["black"], ["negative"]]
    assert Decider.searches == 3


def tag(path, turn=1):
    tags = Image.Exif()
    tags.update({Base.Artist: "Me", Base.Orientation: turn})
    with Image.open(path) as image:
        image.copy().save(path, exif=tags)


@pytest.mark.parametrize("plan_again", [False, True])
@pytest.mark.parametrize(
    ("name", "turn"), [("c.png", None), ("trip/a.png", None), ("a.png", 1), ("a.png", 6), ("trip/c.png", 1)]
)
def test_a_choice_follows_a_picture_that_is_renamed_moved_or_tagged(run, caplog, name, turn, plan_again):
    run(dry_run=True)
    choose("a.png")
    Path("in/trip").mkdir()
    path = Path("in/a.png").rename(Path("in", name))
    if turn:
        tag(path, turn)
    if plan_again:
        run(dry_run=True)
        assert sorted(read_record(OUT).plans) == sorted([name, "b.png"])
    run()
    assert (OUT / name).read_bytes() == path.read_bytes()
    assert (Decider.searches, read_record(OUT).plans, caplog.messages) == (2, {}, [])


def test_a_choice_follows_when_two_photos_swap_names_and_outlasts_being_carried_out(run):
    run(dry_run=True)
    choose("a.png", "black")
    for old, new in ("ac", "ba", "cb"):
        Path(f"in/{old}.png").rename(f"in/{new}.png")
    assert [item["trajectory"] for item in run()] == [["negative"], ["black"]]
    tag("in/b.png")
    assert run()[1]["trajectory"] == ["black"]
    assert run(overwrite=True)[1]["trajectory"] == ["negative"]
    tag("in/b.png", 3)
    assert run()[1]["trajectory"] == ["negative"]


def test_a_choice_whose_picture_is_changed_or_gone_gets_a_warning(run, photos, caplog):
    run(dry_run=True)
    choose("a.png")
    choose("b.png")
    photos("in/a.png", seed=1)
    Path("in/b.png").unlink()
    assert "is lost" in run()[0]["notes"][0]
    changed, gone = caplog.messages
    assert "a.png: your choice in the review is lost" in changed and "b.png is gone" in gone
