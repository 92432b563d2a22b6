"""What the user gets, without memory: on the mixes, on clean photos and on real ones."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.harness import Setup, table
from sear.bench import cases, metrics
from sear.bench.evaluation import Row
from sear.bench.plan import INPUT, SEAR, Plan
from sear.bench.report import Report
from sear.files import write_png

_KEPT_CLEAN = 40  # dB
# The fault that the photos of each folder share.
_FAULTS = {
    "noise": "noise",
    "lowlight": "dark",
    "haze": "haze",
    "motion_blur": "motion_blur",
    "rain": "rain",
    "defocus_blur": "defocus_blur",
}


def mixes(setup: Setup) -> str:
    shown = ("psnr-y", "psnr-rgb", "ssim-y", "look")
    plan = Plan(folder=setup.clean_folder, holds="clean", per_mix=setup.per_mix, metrics=shown)
    report = setup.bench("mixes", plan, expect="damaged")
    ranked = sorted(report.rows, key=lambda row: -row["gain_y"])
    middle = max(0, len(ranked) // 2 - 2)
    for name, rows in (("best", ranked[:4]), ("median", ranked[middle : middle + 4]), ("worst", ranked[-4:])):
        _sheet(setup.pictures / f"mixes-{name}.png", report, rows)
    return f"### The 16 mixes\n\n{report.text('markdown')}"


def clean(setup: Setup) -> str:
    report = setup.bench("clean", Plan(folder=setup.clean_folder, holds="real"), upscale=1)
    changed = [row for row in report.rows if row["trajectory"]]
    _sheet(setup.pictures / "clean-changed.png", report, changed)
    files = ((row["methods"][SEAR]["file"], row["input"]) for row in report.rows)
    kept = [metrics.psnr(*(cases.read_rgb(Path(file)) for file in pair)) >= _KEPT_CLEAN for pair in files]
    line = (len(kept), len(kept) - len(changed), f"{sum(kept)} ({fmean(kept):.0%})")
    return table("Clean photos", ("Photos", "Untouched", f"At {_KEPT_CLEAN} dB RGB or closer"), [line])


def real(setup: Setup) -> str:
    """Every photo is restored once. Those that have a truth are then measured against it."""
    report = setup.bench("real", Plan(folder=setup.real, holds="real"), expect="damaged")
    plan = Plan(folder=setup.real, results={"restored": setup.pictures / "real"}, no_restore=True)
    paired, gains, named = setup.bench("real-pairs", plan).rows, [], []
    for folder in report.summary["mixes"]:
        rows = [row for row in report.rows if row["mix"] == folder]
        _sheet(setup.pictures / f"real-{folder}.png", report, rows)
        if pairs := [row["methods"] for row in paired if row["mix"] == folder]:
            each = [pair["restored"]["psnr_rgb"] - pair[INPUT]["psnr_rgb"] for pair in pairs]
            before = fmean(pair[INPUT]["psnr_rgb"] for pair in pairs)
            gains.append((folder, len(each), f"{before:.2f}", f"{fmean(each):+.2f}", f"{min(each):+.2f}"))
        if fault := _FAULTS.get(folder):
            counted = [row for row in rows if not Path(row["input"]).name.startswith("synthetic_")]
            named.append((folder, len(counted), sum(row["diagnosis"][fault] > 0 for row in counted)))
    headings = ("Folder", "Pairs", "Input, RGB dB", "Mean RGB gain", "Least")
    return table("Real pairs, with `--expect damaged`", headings, gains) + table(
        "Real photos whose fault is named", ("Folder", "Photos", "Named"), named
    )


def _sheet(path: Path, report: Report, rows: Sequence[Row]) -> None:
    path.unlink(missing_ok=True)
    if rows:
        write_png(path, report.sheet(rows))
