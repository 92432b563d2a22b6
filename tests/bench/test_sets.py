import csv
import io
import math
import shutil
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest

SET = ("set/LQ", "--truth", "set/HQ")
OTHERS = ("--results", "out/near", "--results", "out/far_net")


def decibels(levels):
    return 20 * math.log10(255 / levels)


def test_a_set_and_two_other_methods_give_one_table(mio, toy, bench):
    run = bench(*SET, *OTHERS, "--json")
    assert toy.seen == [1] * 3 + [4] * 3 + [1] * 3
    assert [row["trajectory"][0] for row in run.rows] == ["lift"] * 9
    summary = run.last["summary"]
    assert {name: part["photos"] for name, part in summary["groups"].items()} == {"A": 6, "C": 3}
    part = summary["mixes"]["rain+haze"]
    levels = {"Input": 40, "SEAR": 10, "far_net": 60}
    assert {m: part["methods"][m]["psnr_rgb"] for m in levels} == pytest.approx(
        {m: decibels(n) for m, n in levels.items()}
    )
    leads = [decibels(n) - decibels(10) for n in (2, 4, 6)]
    near = part["methods"]["near"]
    assert (near["psnr_rgb_diff"], near["psnr_rgb_se"]) == pytest.approx(
        (fmean(leads), stdev(leads) / 3**0.5)
    )
    assert [part["methods"][m]["harmed"] for m in ("SEAR", "near", "far_net")] == [0, 0, 1]


def test_the_json_keeps_the_fields_of_the_first_release(mio, toy, bench):
    run = bench("set/HQ", "--mixes", "dark+noise", "--per-mix", 2, "--metrics", "ssim-rgb", "--json")
    means = {"input_psnr_y", "psnr_y", "gain_y", "input_psnr_rgb", "psnr_rgb", "gain_rgb", "input_ssim"}
    means |= {"ssim", "harmed", "tool_calls", "seconds"}
    assert all(row.keys() >= means | {"input", "mix", "group", "status", "route"} for row in run.rows)
    assert {section: list(parts) for section, parts in run.last["summary"].items()} == {
        "mixes": ["dark+noise"],
        "groups": ["A"],
        "overall": ["all"],
    }
    overall = run.last["summary"]["overall"]["all"]
    assert overall["photos"] == 2
    assert {key: overall[key] for key in means} == pytest.approx(
        {key: fmean(row[key] for row in run.rows) for key in means}, abs=1e-4
    )
    assert "taking these for clean photos" in run.stderr


def test_each_format_holds_the_figures_and_the_conventions(mio, bench):
    command = (*SET, *OTHERS, "--no-restore", "--metrics", "psnr-rgb", "--border", 4, "--resample", "pillow")
    texts = {form: bench(*command, "--table", form).stdout for form in ("markdown", "latex", "csv")}
    assert all("Border: 4" in text and "BT.601" in text and "by Pillow" in text for text in texts.values())
    assert "|  | far_net | 3 | 12.57 (-3.52 ± 0.00) | 100% |" in texts["markdown"]
    assert "|  | near | 3 | **36.92 (+20.83 ± 2.79)** | 0% |" in texts["markdown"]
    assert r" & far\_net & 3 & 12.57 ($-$3.52 $\pm$ 0.00) & 100\% \\" in texts["latex"]
    assert texts["latex"].isascii()
    last = list(csv.DictReader(io.StringIO(texts["csv"])))[-1]
    assert (last["set"], last["method"], float(last["psnr_rgb"])) == (
        "all",
        "far_net",
        pytest.approx(decibels(60)),
    )
    assert "12.57 (-3.52 ± 0.00)" in bench(*command).stdout


def test_unmatched_and_bad_files_are_named_and_the_rest_is_measured(mio, bench, save):
    save("set/LQ/d2/rain+haze/extra.png", mio["001"])
    save("set/HQ/spare.png", mio["001"])
    Path("out/near/d2/rain+haze/002.png").unlink()
    run = bench(*SET, *OTHERS, "--no-restore", "--table", "markdown")
    assert all(
        str(Path(name)) in run.stderr for name in ("rain+haze/extra.png", "HQ/spare.png", "rain+haze/002.png")
    )
    assert "| near † | 8 |" in run.stdout and "1 with no truth" in run.stdout

    Path("out/near/d2/rain+haze/001.png").write_bytes(b"")
    save("out/near/d2/rain+haze/003.png", mio["003"][:40])
    save("set/LQ/d2/motion blur+low resolution/001.png", mio["001"][:30, :30])
    run = bench(*SET, *OTHERS, "--no-restore", status=1)
    assert run.stderr.count("failed: ") == 3
    assert "003.png: is 64 x 40, but its truth is 64 x 48" in run.stderr
    assert "no whole multiple of the 30 x 30" in run.stderr


def test_a_result_or_a_truth_of_another_size_is_brought_to_size(mio, bench, save):
    truth = mio["001"]
    save("a/lq/1x4.png", truth[::4, ::4])
    save("a/hq/1.png", np.pad(truth, ((0, 3), (0, 1), (0, 0))))
    for name, pixels in {
        "same": truth,
        "small": truth[::4, ::4],
        "large": truth.repeat(2, 0).repeat(2, 1),
    }.items():
        save(f"{name}/1.png", pixels)
    results = [word for name in ("same", "small", "large") for word in ("--results", name)]
    run = bench("a/lq", "--truth", "a/hq", *results, "--no-restore", "--json")
    psnr = {method: each["psnr_y"] for method, each in run.rows[0]["methods"].items()}
    assert psnr["same"] == 50 and psnr["small"] == psnr["Input"] < 40 < psnr["large"]
    assert "Resampled: 1 of Input, 1 of small, 1 of large." in run.last["notes"]


def test_a_set_is_never_taken_for_clean_photos_without_a_word(mio, bench):
    assert f"sear bench {Path('set/LQ')} --truth {Path('set/HQ')}" in bench("set", status=2).stderr
    for mix in ("low", "haze_rain"):
        shutil.copytree("set/LQ/d2/rain+haze", f"cdd/{mix}")
    shutil.copytree("set/HQ", "cdd/clear")
    assert f"sear bench cdd --truth {Path('cdd/clear')}" in bench("cdd", status=2).stderr
    assert list(bench("cdd", "--truth", "cdd/clear", "--no-restore", "--json").last["summary"]["mixes"]) == [
        "haze_rain",
        "low",
    ]
    assert len(bench("cdd", "--clean", "--mixes", "noise", "--no-restore", "--json").rows) == 9
    run = bench("set/LQ", "--dry-run", "--json")
    assert "no truth" in run.stderr and [row["truth"] for row in run.rows] == [None] * 9


def test_truths_beside_their_inputs_are_found(mio, bench, save):
    for name, truth in mio.items():
        for file in (
            f"flat/{name}_GT.png",
            f"flat/{name}_hazy.png",
            f"old/x/{name}.gt.png",
            f"old/x/{name}.png",
        ):
            save(file, truth)
    assert [Path(row["truth"]).name for row in bench("flat", "--dry-run", "--json").rows] == [
        f"{n}_GT.png" for n in mio
    ]
    assert {(row["mix"], row["group"]) for row in bench("old", "--dry-run", "--json").rows} == {
        ("x", "pairs")
    }


def test_a_real_set_gets_no_reference_metrics_only(mio, toy, bench):
    run = bench("set/LQ", "--mixes", "A", "--per-mix", 1, "--results", "out/near", "--json")
    assert len(run.rows) == 2
    for row in run.rows:
        assert list(row["methods"]) == ["Input", "SEAR", "near"]
        assert all("unnaturalness" in each and "psnr_y" not in each for each in row["methods"].values())
    assert "psnr-y needs a truth" in bench("set/HQ", "--real", "--metrics", "psnr", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "name a folder"),
        (("set/LQ", "--truth", "absent"), "absent: no such folder"),
        ((*SET, "--real"), "contradict"),
        ((*SET, "--mixes", "snow"), "has no mix 'snow'"),
        ((*SET, "--results", "flat=set/HQ"), "one input alone"),
        ((*SET, "--results", "sear=out/near"), "is taken"),
        ((*SET, "--baseline", "nobody"), "the methods are Input, SEAR"),
        ((*SET, "--no-restore", "-o", "set/HQ"), "which is read"),
        ((*SET, "--memory", "store", "--ray", "local"), "--memory cannot go with --ray"),
        (("--repeat", "set/HQ/001.png"), "cannot read the record"),
    ],
)
def test_wrong_usage_says_what_is_wrong(mio, bench, arguments, words):
    assert words in bench(*arguments, status=2).stderr
