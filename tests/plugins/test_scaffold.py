import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from sear import DEGRADATIONS, check_tool
from sear.plugins.kit import report
from sear.plugins.kit.scaffold import new_plugin
from tests.command import sear

EXAMPLE = Path(__file__).parents[2] / "plugins" / "sear-median"


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.mark.parametrize("task", DEGRADATIONS)
def test_the_tool_for_each_task_keeps_the_contract(tmp_path, task):
    tool = runpy.run_path(new_plugin("My-1st", task, tmp_path, ()) / "sear_plugin_my_1st.py")["TOOL"]
    assert (tool.name, tool.task, check_tool(tool)) == ("My-1st", task, [])


def test_from_new_to_searched_with_no_edit_and_the_tutorials_example_too(
    here, tmp_path, monkeypatch, damaged
):
    assert sear("tools", "new", "calm", "--task", "noise").exit_code == 0
    (folder,) = here.iterdir()
    example, site = shutil.copytree(EXAMPLE, tmp_path / "example"), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([*pip, folder, example], check=True, capture_output=True)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(report, "cost_breaches", lambda *measures: [])  # No test depends on the clock.
    Image.fromarray(damaged("noise")).save("in.png")

    listed = [json.loads(line)["name"] for line in sear("tools", "list", "--json").stdout.splitlines()]
    searched = json.loads(sear("restore", "in.png", "-o", "searched", "--no-memory", "--json").stdout)
    for name, source in (("calm", folder), ("median", example)):
        assert name in listed
        assert name in searched["tried"]
        forced = sear("restore", "in.png", "-o", name, "--steps", name, "--json")
        assert json.loads(forced.stdout)["trajectory"] == [name]
        runpy.run_path(source / f"test_sear_plugin_{name}.py")["test_the_tool_keeps_the_contract"]()
    checked = json.loads(sear("tools", "check", "calm", "--json").stdout)
    gains = {row["name"]: row["gain"] for row in checked["tools"]}
    assert checked["passed"]
    assert list(gains) == ["calm", "denoise", "degrain", "wavelet"]
    assert 0 < gains["calm"] < gains["denoise"]


def test_a_breach_exits_1_with_the_reason(monkeypatch):
    monkeypatch.setattr(report, "check_tool", lambda tool: ["tiling: a seam shows"])
    run = sear("tools", "check", "lanczos-x4")
    assert run.exit_code == 1
    assert "lanczos-x4 fails tiling: a seam shows" in run.stdout


@pytest.mark.parametrize(
    ("name", "task", "reason"),
    [
        ("../up", "noise", "letters and digits"),
        ("fine", "scratches", "one of noise"),
        ("denoise", "noise", "installed already"),
        ("there", "noise", "sear-there: cannot be created"),
    ],
)
def test_a_refusal_leaves_nothing_behind(here, name, task, reason):
    (here / "sear-there").mkdir()
    run = sear("tools", "new", name, "--task", task)
    assert (run.exit_code, reason in run.stderr) == (2, True)
    assert [path.name for path in here.rglob("*")] == ["sear-there"]
