"""How long the review takes to show another version of a 12-megapixel photo, against rendering all of it.

    python -m benchmarks.previews [PHOTO]

Times are CPU seconds on one thread, from the request to its answer. Each is taken with a new server, which
has opened the photo as it does for whoever looks at one, and has rendered nothing. The exit status is 1 if
a first preview takes a tenth of the full rendering, or more. That is the reduced frame, or the part in sight
for a version that changes neither tone nor colour.
"""

import argparse
import gc
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from skimage import data
from starlette.testclient import TestClient

from benchmarks.harness import table
from sear import Settings
from sear.batch import Batch
from sear.review import toolbox
from sear.review.routes import application
from sear.review.session import Session

SIZE = (4000, 3000)
WINDOW = "1465,1100,2535,1900"  # what the page shows at 100% in a browser of 1440 x 900
VERSIONS = ("brighten", "dehaze", "denoise", "degrain,brighten")
REPEATS = 3  # of the reduced frame, whose median counts
TARGET = 0.1


def make_run(photo: Path | None, folder: Path) -> Path:
    """A dark and noisy JPEG, and a run over it whose result is none of `VERSIONS`."""
    image = Image.open(photo).convert("RGB") if photo else Image.fromarray(data.astronaut())
    clean = np.asarray(ImageOps.fit(image, SIZE), np.float32)
    damaged = 0.4 * clean + 6 * np.random.default_rng(0).standard_normal(clean.shape, np.float32)
    Image.fromarray(damaged.clip(0, 255).astype(np.uint8)).save(source := folder / "photo.jpg", quality=92)
    list(Batch([source], folder / "out", Settings(steps=("gamma",), workers=1)).run())
    return folder / "out"


def seconds(output: Path, what: str, steps: str, **query: str) -> tuple[float, float]:
    """Of opening the photo, and then of one picture."""
    gc.collect()  # of the last server's pictures
    page = TestClient(application(Session(output), "any"), "http://127.0.0.1")
    page.get("/?secret=any")
    (card,) = page.get("/api/photos").json()["photos"]
    address, started = f"/api/photos/{card['id']}", time.process_time()
    page.get(f"{address}/sketch").raise_for_status()
    opened = time.process_time()
    page.get(f"{address}/{what}", params={"step": steps.split(","), **query}).raise_for_status()
    return opened - started, time.process_time() - opened


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?", type=Path, help="Default: scikit-image's astronaut, enlarged.")
    photo = parser.parse_args().photo
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    rows, shares, openings = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        output = make_run(photo, Path(folder))
        for steps in VERSIONS:
            seconds(output, "window", steps, box="0,0,64,64")  # The networks load.
            sketches = [seconds(output, "sketch", steps) for _ in range(REPEATS)]
            sketch = median(picture for _, picture in sketches)
            window, full = (
                seconds(output, "window", steps, box=WINDOW)[1],
                seconds(output, "version", steps)[1],
            )
            previews = [f"{time:.2f} s ({time / full:.1%})" for time in (sketch, window)]
            toned = any(step.tool.is_global for step in toolbox.parsed(steps, steps.split(",")))
            rows.append(
                [f"`{steps}`", previews[0] if toned else "shows no change", previews[1], f"{full:.1f} s"]
            )
            shares.append((sketch if toned else window) / full)
            openings += [opening for opening, _ in sketches]
    headings = ["Version", "The whole frame, reduced", "The part in sight at 100%", "Full rendering"]
    print(table("Previews of a 12-megapixel photo", headings, rows), end="")
    print("CPU time on one thread, and its share of the full rendering's. The part in sight is 1070 x 800.")
    print(f"Opening the photo, once for all its versions and while you look, takes {median(openings):.2f} s.")
    return int(max(shares) >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
