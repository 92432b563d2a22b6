import json
import os
from pathlib import Path

import numpy as np
import pytest

from sear import SearError, Settings
from sear.bench.benchmark import Benchmark
from sear.bench.cases import read_rgb
from sear.bench.parallel import parallel_map
from sear.bench.plan import Plan, methods_in
from sear.cli import options
from tests.command import sear

SET = ("set/LQ", "--truth", "set/HQ")
MADE = ("set/HQ", "--mixes", "dark+noise,rain+lowres")


def figures(run, method="SEAR"):
    return [row["methods"][method]["psnr_y"] for row in run.rows]


def test_a_stopped_benchmark_resumes_and_redoes_only_what_changed(mio, toy, bench, save):
    settings = Settings(expect="damaged", format="png", no_memory=True, scorers="toy", workers=1)
    rows = Benchmark(Plan(folder=Path("set/LQ"), truth=Path("set/HQ")), settings, Path("run")).run()
    next(rows), next(rows)
    assert "another benchmark is running" in bench(*SET, "-o", "run", status=2).stderr
    rows.close()
    first = bench(*SET, "-o", "run", "--json")
    assert [row["resumed"] for row in first.rows] == [True] * 2 + [False] * 7
    assert len(toy.seen) == 9

    save("set/LQ/d2/rain+haze/001.png", mio["001"] - 50)
    Path("run/restored/d2/rain+haze/002.png").write_bytes(b"half")
    again = bench(*SET, "-o", "run", "--results", "out/near", "--metrics", "ssim", "--json")
    assert len(toy.seen) == 11
    assert figures(again)[0] < figures(first)[0] and figures(again)[1:] == figures(first)[1:]
    assert np.array_equal(read_rgb(Path("run/restored/d2/rain+haze/002.png")), mio["002"] - 10)
    assert read_rgb(Path("run/sheet.png")).shape[1] // 360 == 4
    assert "near" in Path("run/table.tex").read_text()


def test_other_settings_and_others_files_are_not_written_over(mio, toy, bench, save):
    bench(*MADE, "-o", "run")
    save("run/restored/mine.png", mio["001"])
    assert (
        "planner was mcts, and is fixed" in bench(*MADE, "-o", "run", "--planner", "fixed", status=2).stderr
    )
    bench("set/HQ", "--mixes", "noise", "--per-mix", 1, "-o", "run", "--planner", "fixed", "--overwrite")
    assert sorted(path.parent.name for path in Path("run/restored").rglob("*.png")) == ["noise", "restored"]
    save("paper/sheet.png", mio["001"])
    assert "that no benchmark made" in bench(*MADE, "-o", "paper", status=2).stderr


def test_the_kept_inputs_are_a_set_and_a_run_serves_as_results(mio, toy, bench):
    first = bench(*MADE, "-o", "one", "--json")
    kept = bench("one/inputs", "--truth", "one/truths", "--results", "one", "--no-restore", "--json")
    assert figures(kept, "one") == figures(first)
    assert [row["methods"]["one"]["tool_calls"] for row in kept.rows] == [
        row["tool_calls"] for row in first.rows
    ]
    assert figures(bench(*MADE, "--results", "one", "--no-restore", "--json"), "one") == figures(first)
    assert "another input" in bench(*MADE, "--results", "one", "--no-restore", "--seed", 1, status=1).stderr


def test_the_record_repeats_the_run_wherever_the_settings_came_from(mio, toy, bench, monkeypatch, save):
    monkeypatch.setenv("SEAR_SEED", "7")
    first = bench(*MADE, "--per-mix", 2, "--border", 3, "--planner", "greedy", "-o", "one", "--json")
    monkeypatch.setenv("SEAR_SEED", "8")
    monkeypatch.chdir("out")
    again = bench("--repeat", "../one/record.json", "-o", "two", "--json")
    assert figures(again) == figures(first) and not again.stderr
    assert Path("two/record.json").read_text() == Path("../one/record.json").read_text()
    other = bench("--repeat", "two/record.json", "--seed", 9, "--json")
    assert "the pictures are not the same; seed was 7, and is 9" in other.stderr

    record = json.loads(Path("two/record.json").read_text())
    record["settings"]["llm_model"] = "theirs"
    Path("theirs.json").write_text(json.dumps(record))
    assert "--llm-model theirs; give that flag yourself" in bench("--repeat", "theirs.json", status=2).stderr


def test_every_flag_of_restore_is_taken_and_reaches_the_restorer(mio, toy, bench):
    help = sear("bench", "--help").stdout
    assert [key for key in options.FLAGGED if f"--{key.replace('_', '-')}" not in help] == []
    command = (*SET, "--mixes", "motion+lowres", "--per-mix", 1, "--json")
    usual = bench(*command)
    assert usual.rows[0]["trajectory"] == ["lift", "grow"]
    assert "expect damaged" in " ".join(usual.last["notes"])
    assert bench(*command, "--skip", "dark").rows[0]["trajectory"] == ["grow"]
    assert bench(*command, "--only", "dark").rows[0]["trajectory"] == ["lift"]
    assert bench(*command, "--upscale", 1).rows[0]["trajectory"] == ["lift"]
    assert bench(*command, "--format", "jpeg", "--quality", 1).rows[0]["ssim"] < usual.rows[0]["ssim"]


def test_a_stream_shows_memory_taking_over(mio, toy, bench):
    command = (*SET, "--memory", "store", "--shuffle", "-o", "run")
    run = bench(*command, "--json")
    assert [row["input"] for row in run.rows] != [
        row["input"] for row in bench(*SET, "--dry-run", "--json").rows
    ]
    stream, recalled = run.last["stream"], [row["route"] == "memory" for row in run.rows]
    assert any(recalled) and not recalled[0]
    assert [part["from_memory"] for part in stream] == [np.mean(recalled[i : i + 2]) for i in range(0, 9, 2)]
    assert stream[0]["tool_calls"] == (run.rows[0]["tool_calls"] + run.rows[1]["tool_calls"]) / 2
    assert "9 to 9" in bench(*command).stdout


def test_workers_give_the_rows_of_one_process(mio, bench):
    command = (*SET, "--results", "out/near", "--no-restore", "--json")
    assert bench(*command, "--workers", 2).rows == bench(*command).rows


def test_a_dead_worker_is_an_error_not_a_hang(monkeypatch):
    monkeypatch.setattr("sear.batch.pool.ATTEMPTS", 1)
    with pytest.raises(SearError, match="workers died on it"):
        list(parallel_map(os._exit, [1, 1], 2))


def test_methods_are_named_by_their_folders():
    assert list(methods_in(["a/results", "b/results/", "x/mine", "Ours (large)=c"])) == [
        "a",
        "b",
        "mine",
        "Ours (large)",
    ]
    assert list(methods_in(["out/sear"])) == ["out/sear/"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
@pytest.mark.parametrize("private", ["set", "set/HQ/002.png", "out/near"])
def test_all_that_is_written_is_as_private_as_the_most_private_picture(mio, bench, private):
    Path(private).chmod(0o700)
    bench("set/LQ", "--truth", "set/HQ", "--results", "out/near", "--no-restore", "-o", "run")
    written = [path for path in Path("run").rglob("*.*") if path.is_file()]
    assert Path("run/sheet.png") in written
    assert {path.stat().st_mode & 0o077 for path in (Path("run"), *written)} == {0}
