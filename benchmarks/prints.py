"""Old prints: simulated fading and scratches on clean photos, real casts, and sheets of real prints.

PHOTOS holds the folders dev, everyday, faces, reported, real/cast and real/prints. Look at the sheets too.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness import table
from benchmarks.scans import PARTS, Line, as_print
from sear import Proxy, Restorer
from sear.bench.cases import photos_in, read_rgb
from sear.bench.damage import degrade
from sear.bench.metrics import psnr
from sear.bench.sheet import contact_sheet
from sear.files import write_png
from sear.imaging.pixels import to_tensor
from sear.plugins.detection import detected
from sear.plugins.registry import degradations

_SIDE, _A_SHEET = 420, 6
_LARGE = 30e6  # pixels


def _autocontrast(image: np.ndarray) -> np.ndarray:
    return np.asarray(ImageOps.autocontrast(Image.fromarray(image), cutoff=0.5))


def _pairs(photos: Path, mix: str) -> list[tuple[np.ndarray, np.ndarray]]:
    truths = map(read_rgb, photos_in(photos / "dev"))
    return [(degrade(truth, mix, np.random.default_rng(i)), truth) for i, truth in enumerate(truths)]


def fading(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    pairs = _pairs(photos, "fading")
    rows = [
        [psnr(one, truth) for one in (faded, _autocontrast(faded), as_print(restorer, faded))]
        for faded, truth in pairs
    ]
    given, stretched, own = np.mean(rows, 0)
    suggested = sum("unfade" in "".join(restorer.restore(faded).suggested) for faded, _ in pairs)
    return [
        ("fading: the input; autocontrast; SEAR", f"{given:.1f}; {stretched:.1f}; {own:.1f} dB"),
        ("the same with default settings: `unfade` is only suggested", f"{suggested} of {len(pairs)}"),
    ]


def _repair(restorer: Restorer, scratched: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The gain, and the squared error of the undamaged pixels."""
    result, whole = as_print(restorer, scratched), (scratched == truth).all(2)
    error = np.square(result[whole].astype(np.float32) - truth[whole]).mean()
    return psnr(result, truth) - psnr(scratched, truth), float(error)


def _decibels(error: float) -> str:
    return f"{10 * np.log10(255**2 / max(error, 1e-3)):.1f}"


def scratches(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    gains, errors = zip(*(_repair(restorer, *pair) for pair in _pairs(photos, "scratches")), strict=True)
    return [
        ("dust and creases: mean and least gain", f"{fmean(gains):+.1f}, {min(gains):+.1f} dB"),
        (
            "their undamaged pixels: all together; the worst photo",
            f"{_decibels(fmean(errors))}; {_decibels(max(errors))} dB",
        ),
    ]


def large(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    truth = read_rgb(photos_in(photos / "dev")[0])
    factor = (_LARGE / truth[..., 0].size) ** 0.5
    truth = cv2.resize(truth, None, None, factor, factor, cv2.INTER_CUBIC)
    scratched = degrade(truth, "scratches", np.random.default_rng(0))
    gain, error = _repair(restorer, scratched, truth)
    return [
        (
            "one enlarged to 30 MP, with damage to scale: gain; undamaged pixels",
            f"{gain:+.1f}; {_decibels(error)} dB",
        )
    ]


def clean(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    truths, lines = [read_rgb(path) for path in photos_in(photos / "dev")], []
    for name, settings in (("`--only scratches`", {"only": "scratches"}), ("every tool", {})):
        changed = sum(psnr(as_print(restorer, truth, **settings), truth) < 45 for truth in truths)
        lines.append((f"clean photos under 45 dB, with {name}", f"{changed} of {len(truths)}"))
    return lines


def casts(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    gains = []
    for path in sorted((photos / "real/cast").glob("*.gt.*")):
        cast, truth = read_rgb(path.with_name(path.name.replace(".gt", ""))), read_rgb(path)
        gains.append(psnr(as_print(restorer, cast), truth) - psnr(cast, truth))
    each = ", ".join(f"{gain:+.1f}" for gain in gains)
    return [(f"real casts, {len(gains)} pairs: mean gain; each", f"{fmean(gains):+.1f}; {each} dB")]


def real(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    rows, lines = [], []
    for path in photos_in(photos / "real/prints"):
        image = read_rgb(path)
        result, default = (
            restorer.restore(image, expect=expect, upscale=1) for expect in ("prints", "mixed")
        )
        steps, usual, suggested = map(", ".join, (result.trajectory, default.trajectory, default.suggested))
        lines.append(
            (
                f"{path.stem}: steps; by default; suggested",
                f"{steps or 'none'}; {usual or 'none'}; {suggested or 'none'}",
            )
        )
        rows.append([(path.stem, image), ("autocontrast", _autocontrast(image)), (steps, result.image)])
        write_png(sheets / f"{path.stem}.png", result.image)
    for first in range(0, len(rows), _A_SHEET):
        columns = list(zip(*rows[first : first + _A_SHEET], strict=True))
        write_png(sheets / f"sheet-{first // _A_SHEET}.png", contact_sheet(columns, _SIDE, _SIDE))
    return lines


def cost(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    """The prints' detectors run on a proxy of their own, so that nothing of theirs is cached."""
    kinds, lines = [kind for kind in degradations().values() if kind.on_prints], []
    restorer.diagnose(photos_in(photos / "dev")[0])  # The networks load once a run.
    for folder in ("dev", "everyday"):
        whole = looking = 0.0
        for path in photos_in(photos / folder):
            proxy, started = Proxy.of(to_tensor(read_rgb(path))), time.process_time()
            for kind in kinds:
                detected(kind, proxy)
            looked = time.process_time()
            restorer.restore(path).encode()
            looking, whole = looking + looked - started, whole + time.process_time() - looked
        lines.append(
            (
                f"{folder} by default: CPU time, over the same without these detectors",
                f"{whole / (whole - looking):.2f}",
            )
        )
    return lines


_PARTS = {part.__name__: part for part in (fading, scratches, large, clean, casts, *PARTS, real, cost)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--sheets", type=Path, default=Path("runs/prints"))
    given = parser.parse_args()
    given.sheets.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        with Restorer() as restorer:
            lines = [
                line for name in given.parts for line in _PARTS[name](restorer, given.photos, given.sheets)
            ]
    print(table("Old prints", ("Measure", "Result"), lines).rstrip())


if __name__ == "__main__":
    main()
