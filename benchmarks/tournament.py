"""What the tournament decides on real photos: where its winner is not the finalist with the best reward.

PHOTOS holds the folders real and misjudged. Look at the sheets too.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.changes import Change, views, write_sheet
from benchmarks.harness import restorer, table
from sear.bench.cases import photos_in, read_rgb
from sear.plugins.tool import Trajectory, spelled
from sear.reward.tournament import tournament

_REWARDS: dict[str, dict[str, Any]] = {"the default": {}, "`--scorers niqe`": {"scorers": "niqe"}}


def _overruled(path: Path, settings: dict[str, Any]) -> list[Trajectory] | None:
    """The reward's favourite and the winner, if a tournament was held."""
    held: list[list[Trajectory]] = []

    def watched(entries: Sequence[Trajectory], reward: Callable[..., float], judge: Any) -> list[Trajectory]:
        ranking = tournament(entries, reward, judge)
        held.append([max(entries, key=reward), ranking[0]])
        return ranking

    with patch("sear.planning.search.tournament", watched):
        restorer(1).restore(path, dry_run=True, expect="damaged", **settings)
    return held[-1] if held else None


def _compared(path: Path, favourite: Trajectory, winner: Trajectory) -> Change:
    """From the favourite to the winner. The gain is NaN if there is no truth."""
    truth = path.with_suffix(f".gt{path.suffix}")
    pictures = [restorer(1).carry_out(read_rgb(path), [spelled(s)]).image for s in (favourite, winner)]
    errors = [
        np.square(p - read_rgb(truth).astype(float)).mean() if truth.exists() else np.nan for p in pictures
    ]
    account = {"trajectory": [f"{' '.join(spelled(favourite))} -> {' '.join(spelled(winner))}"], "change": 0}
    return Change(path.stem, account, 10 * np.log10(errors[0] / errors[1]), (0, 0), views(*pictures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--sheets", type=Path, default=Path("runs/tournament"))
    given, rows = parser.parse_args(), []
    given.sheets.mkdir(parents=True, exist_ok=True)
    found = (path for folder in ("real", "misjudged") for path in photos_in(given.photos / folder))
    paths = [
        p for p in found if not p.stem.endswith(".gt") and p.parent.name not in ("web", "prints", "cast")
    ]
    for number, (name, settings) in enumerate(_REWARDS.items()):
        held = {path: pair for path in paths if (pair := _overruled(path, settings))}
        changes = [_compared(path, *pair) for path, pair in held.items() if pair[0] != pair[1]]
        write_sheet(given.sheets / f"{number}.png", changes)
        gains = [change.gain for change in changes if np.isfinite(change.gain)]
        rows.append((name, len(held), len(changes), len(gains), f"{fmean(gains):+.1f} dB" if gains else ""))
    headings = (
        "Reward",
        "Tournaments",
        "Won by another than its favourite",
        "Of those, pairs",
        "Their mean gain by it",
    )
    print(table("The tournament on real photos", headings, rows).rstrip())


if __name__ == "__main__":
    main()
