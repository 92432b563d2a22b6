"""Real photos that people have rated, with this project's own labels of them, which are model-labelled.

`labels/faults.csv` gives the level of each degradation, from 0 to 4; a burnt-out sky or lamp alone is no
overexposure. `labels/results.csv` says what tools made of some of the photos: from -2, clearly worse, to 2,
clearly better.
"""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from training.run import Run

GOOD = 72  # From this score, a photo needs no work.
LABELS = Path(__file__).parent / "labels"


@dataclass(frozen=True)
class Rated:
    """score: people's mean opinion, from 0 to 100. verdicts: on the results of trajectories."""

    path: Path
    score: float
    levels: dict[str, int]
    verdicts: dict[str, int]

    def pixels(self, *, mirrored: bool = False) -> np.ndarray:
        """A mirrored one is cropped a little too, so that the proxy looks at other places."""
        with Image.open(self.path) as file:
            image = np.array(file.convert("RGB"))
        return image[20:, :-20][:, ::-1].copy() if mirrored else image


def rated_photos(run: Run) -> list[Rated]:
    """The rows of the folder's `opinion.csv` whose `use` is `train`."""
    if not (run.rated and (run.rated / "opinion.csv").exists()):
        raise SystemExit("this recipe needs --rated: a folder of photos with their opinion.csv")
    levels = {row.pop("file"): {k: int(v) for k, v in row.items()} for row in _rows(LABELS / "faults.csv")}
    verdicts: dict[str, dict[str, int]] = {}
    for row in _rows(LABELS / "results.csv"):
        verdicts.setdefault(row["file"], {})[row["steps"]] = int(row["verdict"])
    return [
        Rated(
            run.rated / row["file"],
            float(row["mos"]),
            levels.get(row["file"], {}),
            verdicts.get(row["file"], {}),
        )
        for row in _rows(run.rated / "opinion.csv")
        if row["use"] == "train"
    ]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
