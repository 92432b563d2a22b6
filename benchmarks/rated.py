"""SEAR on real photos that people have rated, with default settings and the starter memory.

RATED holds the photos and their opinion.csv. A count proves little, since oversharpening would meet it:
look at the sheets, which show every changed photo beside its input, at 100%.
"""

import argparse
import csv
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.harness import table
from sear import Restorer
from sear.bench.cases import read_rgb
from sear.bench.sheet import contact_sheet
from sear.files import write_png

_POOR, _GOOD, _CHANGED = 35, 72, 2.5
_ON_A_SHEET = 2


class Seen(NamedTuple):
    """change: the root mean square, in levels. pictures: before and after, if it was rewritten."""

    name: str
    score: float
    account: dict[str, Any]
    change: float = 0.0
    pictures: tuple[np.ndarray, ...] = ()


def _seen(restorer: Restorer, path: Path, score: float) -> Seen:
    before = read_rgb(path)
    result = restorer.restore(before)
    if not result.trajectory:
        return Seen(path.name, score, result.to_json())
    change = float(np.sqrt(np.square(result.image.astype(float) - before).mean()))
    return Seen(path.name, score, result.to_json(), change, (before, result.image))


def _shares(photos: Sequence[Seen], *counts: Callable[[Seen], object]) -> str:
    return "; ".join(f"{np.mean([bool(count(photo)) for photo in photos]):.0%}" for count in counts)


def _lines(photos: Sequence[Seen]) -> list[tuple[str, str]]:
    poor, good = [p for p in photos if p.score < _POOR], [p for p in photos if p.score >= _GOOD]
    agreement = spearmanr([p.score for p in photos], [p.account["quality"] for p in photos]).statistic
    return [
        (f"`quality` against people, on {len(photos)} photos (Spearman)", f"{agreement:.2f}"),
        (
            f"the {len(poor)} under {_POOR}: a fault named; changed by {_CHANGED} levels; that, or suggested",
            _shares(
                poor,
                lambda p: any(p.account["diagnosis"].values()),
                lambda p: p.change >= _CHANGED,
                lambda p: p.change >= _CHANGED or p.account["suggested"],
            ),
        ),
        (
            f"the {len(good)} of {_GOOD} and over: rewritten; given a suggestion",
            _shares(good, lambda p: p.pictures, lambda p: p.account["suggested"]),
        ),
        ("all: rewritten", f"{sum(bool(p.pictures) for p in photos)} of {len(photos)}"),
    ]


def _write_sheets(folder: Path, photos: Sequence[Seen]) -> None:
    for old in folder.glob("changed-*.png"):
        old.unlink()
    changed = (photo for photo in photos if photo.pictures)
    for number, some in enumerate(iter(lambda: list(islice(changed, _ON_A_SHEET)), [])):
        rows = [
            list(zip((p.name, ", ".join(p.account["trajectory"])), p.pictures, strict=True)) for p in some
        ]
        height, width = np.max([p.pictures[0].shape[:2] for p in some], 0).tolist()
        write_png(folder / f"changed-{number}.png", contact_sheet(rows, width, height))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rated", type=Path)
    parser.add_argument("--sheets", type=Path, default=Path("runs/rated"), help="and each photo's JSON")
    given = parser.parse_args()
    given.sheets.mkdir(parents=True, exist_ok=True)
    with (given.rated / "opinion.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["use"] == "measure"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        with Restorer() as restorer:
            photos = [_seen(restorer, given.rated / row["file"], float(row["mos"])) for row in rows]
    _write_sheets(given.sheets, photos)
    (given.sheets / "photos.json").write_text(json.dumps({p.name: p.account for p in photos}), "utf-8")
    print(table("Rated photos", ("Measure", "Result"), _lines(photos)).rstrip())


if __name__ == "__main__":
    main()
