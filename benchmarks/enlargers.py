"""Small web pictures, enlarged four times: by single tools, and by SEAR with and without others' models.

The pictures are made from clean photos: a Gaussian blur of 0.5 to 2, a quarter of the size, noise of 1 to 8
levels, and JPEG of quality 50 to 90.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from benchmarks.harness import table
from sear import Restorer
from sear.bench import metrics, vgg
from sear.bench.cases import photos_in, read_rgb
from sear.bench.sheet import contact_sheet
from sear.files import write_png
from sear.imaging import compress, from_bytes, shrink, to_bytes

_SIDE = 320


def web_picture(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    small = shrink(cv2.GaussianBlur(from_bytes(truth), (0, 0), rng.uniform(0.5, 2)), 4)
    small = small + rng.normal(0, rng.uniform(1, 8) / 255, small.shape).astype(np.float32)
    return to_bytes(compress(small.clip(0, 1), int(rng.integers(50, 91))))


def _middle(image: np.ndarray) -> np.ndarray:
    top, left = (max(0, (side - _SIDE) // 2) for side in image.shape[:2])
    return image[top : top + _SIDE, left : left + _SIDE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a folder of clean photos that no network was trained on")
    parser.add_argument("models", type=Path, nargs="+", help="x4 checkpoints; the first is the yardstick")
    parser.add_argument("--real", type=Path, help="real small pictures, for a sheet at 100%%")
    parser.add_argument("--sheet", type=Path, default=Path("runs/enlargers.png"))
    given = parser.parse_args()
    truths = [
        image[: len(image) // 4 * 4, : image.shape[1] // 4 * 4]
        for image in map(read_rgb, photos_in(given.clean))
    ]
    rng, yardstick = np.random.default_rng(0), given.models[0].stem
    smalls = [web_picture(truth, rng) for truth in truths]
    real = [_middle(read_rgb(path)) for path in photos_in(given.real)] if given.real else []
    rows, columns = {}, []

    def measure(name: str, *, shown: bool = False, **settings: object) -> None:
        with Restorer() as restorer:
            results = [restorer.restore(small, upscale=4, **settings) for small in smalls]
            if shown:
                columns.append(
                    [(name, _middle(restorer.restore(p, upscale=4, **settings).image)) for p in real]
                )
        both = list(zip((result.image for result in results), truths, strict=True))
        psnr = fmean(metrics.psnr(metrics.luma(image), metrics.luma(truth)) for image, truth in both)
        chosen = Counter(result.trajectory[-1].split("@")[0] for result in results).most_common()
        rows[name] = (
            psnr,
            fmean(vgg.distance("lpips-vgg", *pair) for pair in both),
            ", ".join(f"{t} {n}" for t, n in chosen),
        )

    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as furnished:
        os.environ["SEAR_HOME"] = plain
        measure("lanczos-x4", shown=True, steps="lanczos-x4")
        measure("upscale-x4", steps="upscale-x4")
        measure("SEAR", shown=True)
        measure("SEAR, for fidelity", prefer="fidelity")
        os.environ["SEAR_HOME"] = furnished
        for model in given.models:
            add = [sys.executable, "-m", "sear", "models", "add", str(model), "--task", "low_resolution"]
            subprocess.run(add, check=True, stdout=sys.stderr)
            measure(model.stem, shown=model.stem == yardstick, steps=model.stem)
        measure("SEAR, with those installed")

    worst, best = rows["lanczos-x4"][1], rows[yardstick][1]
    lines = [
        (name, f"{psnr:.2f}", f"{lpips:.4f}", f"{(worst - lpips) / (worst - best):.0%}", chosen)
        for name, (psnr, lpips, chosen) in rows.items()
    ]
    headings = ("x4 by", "Luma PSNR", "LPIPS-VGG", f"Share of {yardstick}'s gain", "Enlarged by")
    print(table(f"{len(truths)} web pictures", headings, lines).rstrip())
    if real:
        given.sheet.parent.mkdir(parents=True, exist_ok=True)
        write_png(given.sheet, contact_sheet(list(zip(*columns, strict=True)), _SIDE, _SIDE))


if __name__ == "__main__":
    main()
