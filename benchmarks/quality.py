"""What the user gets on the synthetic mixes, without memory, and how good each part of SEAR is."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks import ablations, parts
from benchmarks.harness import Setup
from sear.bench.cases import photos_in
from sear.bench.evaluation import Row
from sear.bench.plan import Plan
from sear.bench.report import Report
from sear.execution.machine import cores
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


_PARTS = {
    part.__name__: part
    for part in (mixes, ablations.ablations, parts.diagnosis, parts.critic, parts.denoiser)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a folder of clean photos that no network was trained on")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--per-mix", type=int, help="photos for each mix; default: all")
    parser.add_argument("--ablation-per-mix", type=int, default=6)
    parser.add_argument(
        "--pictures", type=Path, default=Path("runs/benchmark"), help="for contact sheets and single cases"
    )
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument(
        "--resume", action="store_true", help="keep what is done; only if no code or weight has changed"
    )
    given = parser.parse_args()
    setup = Setup(
        photos_in(given.clean),
        given.pictures,
        given.per_mix,
        given.ablation_per_mix,
        given.workers,
        given.resume,
    )
    given.pictures.mkdir(parents=True, exist_ok=True)
    for name in given.parts:
        print(_PARTS[name](setup), flush=True)


if __name__ == "__main__":
    main()
