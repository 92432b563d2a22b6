import json
import runpy
from pathlib import Path

import pytest
from PIL import Image

from sear import check_tool
from sear.kit import report
from sear.kit.scaffold import new_plugin
from sear.plugins.registry import degradations
from tests.command import sear

EXAMPLE = Path(__file__).parents[2] / "plugins" / "sear-median"


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.mark.parametrize("task", degradations())
def test_the_tool_for_each_task_keeps_the_contract(tmp_path, task):
    tool = runpy.run_path(new_plugin("My-1st", task, tmp_path, ()) / "sear_plugin_my_1st.py")["TOOL"]
    assert (tool.name, tool.task, check_tool(tool)) == ("My-1st", task, [])


def test_from_new_to_searched_with_no_edit_and_the_tutorials_example_too(
    here, pip_install, monkeypatch, damaged
):
    assert sear("tools", "new", "calm", "--task", "noise").exit_code == 0
    (folder,) = here.iterdir()
    pip_install(folder, EXAMPLE)
    monkeypatch.setattr(report, "cost_breaches", lambda *measures: [])  # No test depends on the clock.
    Image.fromarray(damaged("noise")).save("in.png")

    listed = [json.loads(line)["name"] for line in sear("tools", "list", "--json").stdout.splitlines()]
    searched = json.loads(sear("restore", "in.png", "-o", "searched", "--no-memory", "--json").stdout)
    for name, source in (("calm", folder), ("median", EXAMPLE)):
        assert name in listed
        assert any(name in steps.split(",") for steps in searched["tried"])
        forced = sear("restore", "in.png", "-o", name, "--steps", name, "--json")
        assert json.loads(forced.stdout)["trajectory"] == [name]
        runpy.run_path(source / f"test_sear_plugin_{name}.py")["test_the_tool_keeps_the_contract"]()
    checked = json.loads(sear("tools", "check", "calm", "--json").stdout)
    gains = {row["name"]: row["gain"] for row in checked["tools"]}
    assert checked["passed"]
    assert next(iter(gains)) == "calm"
    assert "median" not in gains
    assert 0 < gains["calm"] < gains["denoise"]


def test_a_new_kind_of_damage_is_checked_and_restored_with_no_edit(
    here, pip_install, monkeypatch, damaged, photo
):
    assert sear("tools", "new", "comb", "--new-task", "Scan-lines").exit_code == 0
    pip_install(here / "sear-comb")
    monkeypatch.setattr(report, "cost_breaches", lambda *measures: [])
    runpy.run_path("sear-comb/test_sear_plugin_comb.py")["test_the_tool_keeps_the_contract"]()
    checked = sear("tools", "check", "comb")
    assert (checked.exit_code, "detection" in checked.stdout) == (0, True)
    assert "scan_lines" in sear("tools", "list").stdout

    Image.fromarray(damaged("scan_lines")).save("striped.png")
    Image.fromarray(photo).save("clean.png")
    run = sear("restore", "striped.png", "clean.png", "-o", "out", "--json", "--workers", "1")
    items = {Path(item["input"]).stem: item for item in map(json.loads, run.stdout.splitlines())}
    assert items["striped"]["diagnosis"]["scan_lines"] > 0 == items["clean"]["diagnosis"]["scan_lines"]
    assert "comb" in items["striped"]["trajectory"]

    assert sear("tools", "new", "second", "--task", "scan-lines").exit_code == 0
    assert check_tool(runpy.run_path("sear-second/sear_plugin_second.py")["TOOL"]) == []


def test_a_breach_exits_1_with_the_reason(monkeypatch):
    monkeypatch.setattr(report, "check_tool", lambda *plugins: ["tiling: a seam shows"])
    run = sear("tools", "check", "lanczos-x4")
    assert run.exit_code == 1
    assert "lanczos-x4 fails tiling: a seam shows" in run.stdout


@pytest.mark.parametrize(
    ("name", "flags", "reason"),
    [
        ("../up", "--task noise", "letters and digits"),
        ("fine", "--task smudges", "use --new-task"),
        ("fine", "--new-task motion", "use --task motion_blur"),
        ("fine", "--new-task 3d/x", "a name such as"),
        ("fine", "", "either --task"),
        ("fine", "--task noise --new-task smudges", "either --task"),
        ("denoise", "--task noise", "installed already"),
        ("there", "--task noise", "sear-there: cannot be created"),
    ],
)
def test_a_refusal_leaves_nothing_behind(here, name, flags, reason):
    (here / "sear-there").mkdir()
    run = sear("tools", "new", name, *flags.split())
    assert (run.exit_code, reason in run.stderr) == (2, True)
    assert [path.name for path in here.rglob("*")] == ["sear-there"]
