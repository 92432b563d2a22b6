"""What the user gets, without memory, on the mixes."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import Setup
from sear.bench.evaluation import Row
from sear.bench.plan import Plan
from sear.bench.report import Report
from sear.files import write_png


def mixes(setup: Setup) -> str:
    plan = Plan(folder=setup.clean_folder, holds="clean", per_mix=setup.per_mix)
    report = setup.bench("mixes", plan, expect="damaged", prefer="fidelity")
    ranked = sorted(report.rows, key=lambda row: -row["gain_y"])
    middle = max(0, len(ranked) // 2 - 2)
    for name, rows in (("best", ranked[:4]), ("median", ranked[middle : middle + 4]), ("worst", ranked[-4:])):
        _sheet(setup.pictures / f"mixes-{name}.png", report, rows)
    return f"### The 16 mixes\n\n{report.text('markdown')}"


def _sheet(path: Path, report: Report, rows: Sequence[Row]) -> None:
    path.unlink(missing_ok=True)
    if rows:
        write_png(path, report.sheet(rows))
