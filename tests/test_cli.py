import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from sear import DEGRADATIONS, Restorer, Settings
from sear.cli import app
from sear.cli.console import guarded, report
from sear.cli.summary import Summary
from sear.plugins.registry import degradations
from tests.command import sear

FIELDS = {"input", "output", "status", "route", "diagnosis", "trajectory", "tool_calls", "seconds"}


def objects(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.fixture
def folder(tmp_path, photo, damaged):
    (tmp_path / "in" / "trip").mkdir(parents=True)
    Image.fromarray(photo).save(tmp_path / "in" / "good.png")
    Image.fromarray(damaged("noise")).save(tmp_path / "in" / "trip" / "noisy [1].png")
    return tmp_path / "in"


def test_help_does_not_import_torch():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sear", "--help"], capture_output=True, text=True
    )
    assert "restore" in run.stdout
    assert "typer" in run.stderr
    assert "torch" not in run.stderr


def test_a_batch_goes_on_past_bad_files_and_resumes(folder, tmp_path):
    (folder / "empty.jpg").touch()
    command = ("restore", folder, tmp_path / "absent.png", "-o", tmp_path / "out", "--json")
    run = sear(*command)
    assert run.exit_code == 1
    assert [item["status"] for item in objects(run)] == ["failed", "unchanged", "restored", "failed"]
    assert all(
        item.keys() >= FIELDS and tuple(item["diagnosis"]) == tuple(degradations()) for item in objects(run)
    )
    assert "empty.jpg" in objects(run)[0]["error"]
    assert (tmp_path / "out" / "good.png").read_bytes() == (folder / "good.png").read_bytes()
    assert (tmp_path / "out" / "trip" / "noisy [1].png").exists()
    assert [item["status"] for item in objects(sear(*command))] == ["failed", "skipped", "skipped", "failed"]


def test_a_line_says_what_was_wrong_and_what_became_of_it(folder, tmp_path):
    run = sear("restore", folder, "-o", tmp_path / "out", "--no-memory", "--skip", "dark")
    good, noisy, summary, *_ = (line for line in run.stdout.splitlines() if line[0] != " ")
    assert run.exit_code == 0
    assert "copied as it is" in good
    assert all(part in noisy for part in ("noisy [1].png", " noise", " -> restored"))
    assert not any(word in run.stdout for word in ("by search", "tool call"))
    assert summary.startswith("1 restored, 1 unchanged, 0 skipped, 0 failed")


@pytest.mark.parametrize(
    "flag",
    [
        ("--effort", "huge"),
        ("--steps", "nothing"),
        ("--steps", "gamma:x"),
        ("--only", "fog"),
        ("--steps", ""),
        ("--workers", "0"),
        ("--scorers", "nobody", "--workers", "2"),
        ("--steps", "nothing", "--ray", "local"),
        ("--ray", "ray://localhost:10001"),
    ],
)
def test_wrong_usage_exits_with_2_and_writes_nothing(folder, tmp_path, flag):
    run = sear("restore", folder, "-o", tmp_path / "out", "--json", *flag)
    assert (run.exit_code, run.stdout) == (2, "")
    assert flag[1] in run.stderr
    assert not (tmp_path / "out").exists()


def test_diagnose(folder, tmp_path):
    run = sear("diagnose", folder, tmp_path / "absent.png", "--json")
    good, noisy, absent = objects(run)
    assert run.exit_code == 1
    assert good["diagnosis"]["noise"] <= 1 < noisy["diagnosis"]["noise"]  # the good one has film grain
    assert "absent.png" in absent["error"]


def test_every_task_has_at_least_two_tools():
    tasks = [tool["task"] for tool in objects(sear("tools", "list", "--json"))]
    assert all(tasks.count(task) >= 2 for task in DEGRADATIONS)
    assert "denoise" in sear("tools", "list").stdout


def test_the_demo_searches_then_remembers_and_draws(tmp_path):
    items = objects(sear("demo", "-o", tmp_path, "--json"))
    assert [item["route"] for item in items] == ["search"] * 4 + ["memory"] * 4
    assert min(item["gain_y"] for item in items) > 3
    assert np.asarray(Image.open(tmp_path / "before-after.png")).std() > 30


def test_bench_on_clean_photos_reports_by_mix_and_group(folder):
    (folder / "trip" / "noisy [1].png").unlink()
    mixes = "motion+lowres,haze+noise"
    *rows, last = objects(sear("bench", folder, "--mixes", mixes, "--skip", "dark", "--json"))
    assert [row["group"] for row in rows] == list(last["summary"]["groups"]) == ["A", "B"]
    overall = last["summary"]["overall"]["all"]
    assert overall["gain_y"] == pytest.approx((rows[0]["gain_y"] + rows[1]["gain_y"]) / 2, abs=1e-3)
    assert overall["gain_y"] > 2
    assert overall["ssim"] > overall["input_ssim"]


def test_bench_on_pairs_counts_harm(folder):
    (folder / "good.gt.png").write_bytes((folder / "good.png").read_bytes())
    assert "100%" in sear("bench", folder, "--steps", "gamma").stdout


def test_a_mistyped_input_is_wrong_usage_and_makes_no_folder(tmp_path):
    run = sear("restore", tmp_path / "fotos", "-o", tmp_path / "out")
    assert (run.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "fotos: no such file or folder" in run.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("rest", "restore"), ("restore --eff", "--effort"), ("restore --skip dark,ha", "dark,haze")],
)
def test_the_shell_completes_commands_flags_and_values(typed, offered):
    asked = {
        "_SEAR_COMPLETE": "complete_bash",
        "COMP_WORDS": f"sear {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert CliRunner().invoke(app, env=asked, prog_name="sear").stdout.split() == [offered]


def test_a_line_says_what_was_chosen_and_never_treats_no_fault(capsys):
    item = {"input": "a", "diagnosis": {"noise": 0}, "tool_calls": 1, "seconds": 1, "notes": []}
    item |= {"status": "restored", "route": "search", "trajectory": ["wavelet"]}
    for each in (item, item | {"status": "skipped", "chosen": []}):
        guarded(report)(item=each, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "a: a doubtful fault -> restored",
        "a: already done, as you chose: leaving it alone",
    ]


def test_a_line_tells_of_an_enlargement_and_a_doubt_follows_its_suggestion(capsys):
    item = {"input": "a", "diagnosis": {"dark": 1}, "notes": [], "status": "restored", "route": "search"}
    item |= {"trajectory": ["upscale-x2"], "treated": ["low_resolution"], "untreated": ["dark"]}
    item |= {"suggested": ["gamma"], "candidates": [{"trajectory": ["gamma"], "objections": ["x", "y"]}]}
    guarded(report)(item=item, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "a: slight darkness -> enlarged and partly restored, but not the darkness",
        "  suggested: --steps gamma",
        "  only suggested, because x, and y",
    ]


def test_a_suggestion_is_shown_with_the_ways_to_accept_it(capsys):
    item = {"input": "a", "diagnosis": {"dark": 1}, "tool_calls": 2, "seconds": 1, "notes": []}
    item |= {"status": "unchanged", "route": "search", "trajectory": [], "suggested": ["gamma", "wavelet"]}
    guarded(report)(item=item, as_json=False)
    assert capsys.readouterr().out.endswith("\n  suggested: --steps gamma,wavelet\n")
    summary = Summary(Path("out"), Settings())
    for each in (item, item | {"status": "skipped", "chosen": []}, item | {"suggested": []}):
        summary.add(each)
    _, advice = summary.lines(1, 0, 1)
    assert all(part in advice for part in ("1 photo has", "sear review out", "--accept-suggestions"))
    summary.add(item | {"series": True})
    _, advice = summary.lines(1, 0, 1)
    assert "uneven" in advice and "--accept-suggestions" not in advice


def test_a_cast_alone_is_not_called_the_damage_of_old_prints():
    summary = Summary(Path("out"), Settings())
    summary.add(
        {
            "input": "a",
            "status": "unchanged",
            "route": "search",
            "diagnosis": {},
            "trajectory": [],
            "untreated": ["colour_cast"],
        }
    )
    assert "no cure that SEAR trusts" in list(summary.lines(1, 0, 1))[-1]


def test_a_photo_whose_fault_is_left_is_only_partly_restored_and_verbose_says_how(capsys):
    item = {"input": "a", "diagnosis": {"noise": 1, "fading": 3}, "tool_calls": 4, "seconds": 1, "notes": []}
    item |= {"status": "restored", "route": "search", "trajectory": ["wavelet"], "untreated": ["fading"]}
    guarded(report)(item=item | {"reason": "it is best", "quality": 31.4}, as_json=False, verbose=True)
    assert capsys.readouterr().out.splitlines() == [
        "a: slight noise, strong fading -> partly restored, but not the fading",
        "  steps: wavelet (by search, 4 tool calls, 1.0 s)",
        "  reason: it is best",
        "  quality of the input: 31 of 100",
    ]


def test_the_summary_ends_with_what_is_not_fixed_and_what_to_try():
    good = {"status": "unchanged", "route": "none", "diagnosis": {}, "trajectory": [], "megapixels": 2}
    items = [
        good | {"input": "dusk", "quality": 80, "untreated": ["dark"]},
        good | {"input": "print", "status": "restored", "trajectory": ["wavelet"], "untreated": ["fading"]},
        good | {"input": "poor", "quality": 5, "status": "skipped"},
        good | {"input": "settled", "untreated": ["rain"], "chosen": []},
        *(good | {"input": f"web {number}", "megapixels": 0.2} for number in range(5)),
    ]

    def lines(**settings):
        summary = Summary(Path("out"), Settings(**settings))
        for item in items:
            summary.add(item)
        return list(summary.lines(1, 0, 1))

    counts, left, prints, poor, small = lines()
    assert counts.startswith("0 restored, 1 partly restored, 7 unchanged, 1 skipped")
    assert left == "2 photos are damaged and not fixed: fading in 1, poor quality in 1."
    assert "`sear restore print -o" in prints and "--expect prints`" in prints
    assert "`sear restore poor -o" in poor and "--effort thorough`" in poor
    assert "web 2" in small and "web 3" not in small and "--upscale 2`, and likewise for the other 2" in small
    assert "--upscale 2 --strip-metadata --no-memory`" in lines(strip_metadata=True, no_memory=True)[-1]
    assert "--" not in "".join(lines(upscale=1, effort="thorough", expect="prints"))


def test_a_better_model_is_recommended_once():
    item = {"status": "restored", "route": "search", "diagnosis": {"low_resolution": 4}}
    summary = Summary(Path("out"), Settings())
    assert "models pull" not in "".join(summary.lines(1, 0, 1))
    for _ in range(3):
        summary.add(item)
    assert "".join(summary.lines(1, 0, 1)).count("sear models pull recommended") == 1


def test_the_first_run_says_that_crops_are_kept(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.png")
    command = ("restore", tmp_path / "a.png", "-o", tmp_path / "out", "--upscale", "1")
    assert "crops" not in sear(*command, "--no-memory").stderr
    assert "keeps small crops" in sear(*command, "--memory", tmp_path / "store").stderr
    (tmp_path / "store" / "crops").mkdir(exist_ok=True)
    assert "crops" not in sear(*command, "--memory", tmp_path / "store").stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such names")
def test_control_characters_in_names_are_spelled_out(tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.new("L", (8, 8)).save(folder / "a\x1b[2J\r\n\x9b.png")
    (folder / "b\x1b]0;x\x07\u202e.png").touch()
    for run in (
        sear("restore", folder, "-o", tmp_path / "out", "--steps", "gamma"),
        sear("diagnose", folder),
    ):
        assert r"a\x1b[2J\r\n\x9b.png" in run.stdout and r"b\x1b]0;x\x07\u202e.png" in run.stderr


@pytest.mark.parametrize("greedy", [np.empty, torch.empty])
def test_diagnose_goes_on_when_memory_runs_out(folder, monkeypatch, greedy):
    monkeypatch.setattr(Restorer, "diagnose", lambda *_: greedy(1 << 57))
    run = sear("diagnose", folder)
    assert (run.exit_code, run.stderr.count(".png: not enough memory")) == (1, 2)


NOISY = """
import ctypes, os, sys
from sear.cli import app
from sear.cli.console import guarded, say

@app.command()
@guarded
def noisy():
    os.system("echo a child")
    ctypes.CDLL(None).puts(b"native code")
    print("python", file=sys.__stdout__)
    say("the result")

app()
"""


@pytest.mark.skipif(os.name == "nt", reason="it calls the C library")
def test_only_results_reach_standard_output():
    run = subprocess.run([sys.executable, "-c", NOISY, "noisy"], capture_output=True, text=True)
    assert run.stdout == "the result\n"
    assert sorted(run.stderr.splitlines()) == ["a child", "native code", "python"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize("argument", ["noisy", "--help"])
def test_standard_output_on_a_full_disk_is_one_line(argument):
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(
            [sys.executable, "-c", NOISY, argument], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    assert run.stderr.endswith("error: cannot write the output: No space left on device\n")
