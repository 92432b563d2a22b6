"""SEAR on the folders that people really have, with default settings and the starter memory.

PHOTOS holds the folders finished, everyday, misjudged, reported, dev and real. Look at the sheets too.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from benchmarks.changes import Change, Job, restored, write_sheet
from benchmarks.harness import restorer, table
from sear.bench.cases import photos_in, read_rgb
from sear.bench.parallel import parallel_map
from sear.imaging import compress, from_bytes, to_bytes

Line = tuple[str, str]
# The folder, the start of the names, and the settings. The noise pairs are dim by design.
_PAIRS: dict[str, tuple[str, tuple[str, ...], dict[str, Any]]] = {
    "noise: Nam and PolyU": ("noise", ("cc_", "polyu_"), {"skip": "dark,haze"}),
    "noise: RENOIR": ("noise", ("renoir_",), {"skip": "dark,haze"}),
    "low light: LOL": ("lowlight", ("lol_",), {}),
    "haze: O-HAZE": ("haze", ("ohaze_",), {}),
    "rain: Rain100L": ("rain", ("synthetic_",), {}),
    "shake: Levin": ("motion_blur", ("levin_",), {}),
    "motion: GoPro": ("motion_blur", ("synthetic_gopro",), {}),
    "soft: City100": ("soft", ("city100",), {}),
}


@dataclass(frozen=True)
class Run:
    photos: Path
    sheets: Path
    workers: int

    def files(self, folder: str) -> list[Path]:
        return [path for path in photos_in(self.photos / folder) if not path.stem.endswith(".gt")]

    def changes(self, sheet: str, jobs: Iterable[Job]) -> list[Change]:
        done = list(parallel_map(restored, list(jobs), self.workers))
        write_sheet(self.sheets / f"{sheet}.png", done)
        (self.sheets / f"{sheet}.txt").write_text("".join(f"{_said(change)}\n" for change in done), "utf-8")
        return done

    def folder(self, name: str) -> list[Change]:
        return self.changes(name, (Job(path.stem, path) for path in self.files(name)))


def _said(change: Change) -> str:
    facts = {
        key: change.account[key] for key in ("gain", "change", "suggested", "notes") if change.account[key]
    }
    named = {name: level for name, level in change.account["diagnosis"].items() if level}
    return f"{change.name}: {named} {change.steps} {change.gain:+.2f} dB {facts}"


def _outcome(change: Change) -> str:
    suggested = ", ".join(change.account["suggested"])
    return "; ".join(filter(None, (change.steps or "left", suggested and f"suggests {suggested}")))


def _count(changes: Sequence[Change], counts: Callable[[Change], object]) -> str:
    return f"{sum(bool(counts(change)) for change in changes)} of {len(changes)}"


def _truth_of(path: Path) -> Path | None:
    truth = path.with_suffix(f".gt{path.suffix}")
    return truth if truth.exists() else None


def finished(run: Run) -> list[Line]:
    done = run.folder("finished")
    suggestions = _count(done, lambda c: c.account["suggested"])
    return [
        (
            "finished pictures: changed; given a suggestion",
            f"{_count(done, lambda c: c.steps)}; {suggestions}",
        )
    ]


def everyday(run: Run) -> list[Line]:
    done = run.folder("everyday")
    changed = [change for change in done if change.steps]
    unnamed = sum(not any(change.account["diagnosis"].values()) for change in changed)
    sizes = np.sum([(1, 1), *(change.sizes for change in changed)], 0)
    return [
        (
            "everyday photos: rewritten; of those, with nothing named",
            f"{len(changed)} of {len(done)}; {unnamed}",
        ),
        ("the bytes of those, over the inputs'", f"{sizes[1] / sizes[0]:.2f}"),
    ]


def misjudged(run: Run) -> list[Line]:
    return [(f"misjudged/{change.name}", _outcome(change)) for change in run.folder("misjudged")]


def reported(run: Run) -> list[Line]:
    kinds = ("trails-", "sky-", "margin-", "bars-", "size-")
    done = run.changes(
        "reported", (Job(p.stem, p) for p in run.files("reported") if p.name.startswith(kinds))
    )
    sized = [c for c in done if c.name.startswith("size-") and c.steps]
    return [(f"reported/{c.name}", _outcome(c)) for c in done] + [
        (f"the bytes of {c.name}, over the input's", f"{c.sizes[1] / c.sizes[0]:.2f}") for c in sized
    ]


def enlarged(run: Run) -> list[Line]:
    jobs, rng = [], np.random.default_rng(0)
    for path in run.files("dev"):
        truth, factor = read_rgb(path), rng.uniform(2, 4)
        small = cv2.resize(truth, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
        small = to_bytes(compress(from_bytes(small), int(rng.integers(50, 91))))
        jobs.append(
            Job(path.stem, cv2.resize(small, truth.shape[1::-1], interpolation=cv2.INTER_CUBIC), truth)
        )
    harmed = _count(run.changes("enlarged", jobs), lambda c: c.gain < -0.3)
    return [("clean photos reduced, compressed and enlarged again: harmed by over 0.3 dB", harmed)]


def pairs(run: Run) -> list[Line]:
    lines = []
    for name, (folder, starts, settings) in _PAIRS.items():
        paths = [p for p in run.files(f"real/{folder}") if p.name.startswith(starts) and _truth_of(p)]
        blurred = folder in ("motion_blur", "soft")
        jobs = (Job(p.stem, p, _truth_of(p), {"upscale": 1, **settings}, blurred) for p in paths)
        gains = [change.gain for change in run.changes(f"pairs-{starts[0].strip('_')}-{folder}", jobs)]
        lines.append(
            (f"{name}, {len(gains)} pairs: mean and least gain", f"{fmean(gains):+.1f}, {min(gains):+.1f} dB")
        )
    return lines


def dark_and_hazy(run: Run) -> list[Line]:
    paths = [path for folder in ("lowlight", "haze") for path in run.files(f"real/{folder}")]
    done = run.changes("dark-and-hazy", (Job(path.stem, path) for path in paths))

    def treated(change: Change) -> bool:
        return bool({"dark", "haze"} & set(change.account["treated"]))

    helped = _count(done, lambda change: treated(change) or change.account["suggested"])
    return [
        (
            "real dark and hazy photos: treated or given a suggestion; treated",
            f"{helped}; {_count(done, treated)}",
        )
    ]


def shaken(run: Run) -> list[Line]:
    paths = [path for path in run.files("real/motion_blur") if path.name.startswith(("real_", "kohler_"))]
    done = run.changes("shaken", (Job(path.stem, path) for path in paths))
    deblurred = _count(done, lambda c: {"motion_blur", "defocus_blur"} & set(c.account["treated"]))
    return [("really shaken photos: deblurred", deblurred)]


def rain(run: Run) -> list[Line]:
    sets = [path for path in run.files("real/rain") if path.name.startswith("real_")], run.files("dev")
    named = (f"{sum(bool(restorer().diagnose(p)['rain'].severity) for p in ps)} of {len(ps)}" for ps in sets)
    return [("rain named: in real rain; in clean photos", "; ".join(named))]


def prints(run: Run) -> list[Line]:
    done = run.changes(
        "prints", (Job(path.stem, path, None, {"upscale": 1}) for path in run.files("real/prints"))
    )
    treated = _count(done, lambda c: {"fading", "colour_cast", "scratches"} & set(c.account["treated"]))
    return [("old prints: treated for fading, a cast or scratches", treated)]


def report(
    description: str | None, title: str, every: Sequence[Callable[[Run], list[Line]]], sheets: str
) -> None:
    """The command line of a benchmark whose parts each give some lines of one table."""
    parts, parser = {part.__name__: part for part in every}, argparse.ArgumentParser(description=description)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sheets", type=Path, default=Path(sheets), help="and a line for each photo")
    parser.add_argument("--workers", type=int, default=1, help="with more, what memory learns when can vary")
    given = parser.parse_args()
    given.sheets.mkdir(parents=True, exist_ok=True)
    run = Run(given.photos, given.sheets, given.workers)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        lines = [line for name in given.parts for line in parts[name](run)]
    print(table(title, ("Measure", "Result"), lines).rstrip())


if __name__ == "__main__":
    _GOOD = finished, everyday, misjudged, reported, enlarged
    report(__doc__, "Real folders", (*_GOOD, pairs, dark_and_hazy, shaken, rain, prints), "runs/folders")
