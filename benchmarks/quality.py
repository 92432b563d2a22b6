"""Measure restoration quality, and write one Markdown file a part."""

import argparse
from pathlib import Path

from benchmarks import ablations, parts, restoration
from benchmarks.harness import Setup
from sear.bench.cases import photos_in
from sear.execution.machine import cores

_PARTS = {
    part.__name__: part
    for part in (
        restoration.mixes,
        ablations.ablations,
        parts.diagnosis,
        parts.critic,
        parts.denoiser,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a folder of clean photos that no network was trained on")
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--per-mix", type=int, help="photos for each mix; default: all")
    parser.add_argument("--ablation-per-mix", type=int, default=6)
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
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
    for folder in (given.results, given.pictures):
        folder.mkdir(parents=True, exist_ok=True)
    for name in given.parts:
        text = _PARTS[name](setup)
        (given.results / f"{name}.md").write_text(text.rstrip() + "\n", "utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
