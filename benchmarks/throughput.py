"""What an archive costs, against Pillow and OpenCV. All in CPU time.

PHOTOS holds the folders everyday, dev and real/noise.
"""

import argparse
import io
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from PIL import Image

from benchmarks import speed_probes as probes
from benchmarks.harness import table
from sear.bench.cases import pairs, photos_in, read_rgb
from sear.bench.metrics import psnr

Line = tuple[str, str, str]
_COPIES = 20  # of a photo that costs too little to time once
_TWO_PASSES = "degrain,dejpeg-light"
_MEANS = (2, 3, 4, 6, 8)  # The strengths of non-local means, of which it gets the best.


@dataclass(frozen=True)
class Bench:
    photos: Path
    scratch: Path

    def restore(self, source: Path, *flags: str) -> probes.Run:
        """With one worker, and a memory that holds only the starter."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        os.environ["SEAR_HOME"] = str(folder / "home")
        return probes.sear_restore(source, folder / "out", "--workers", 1, *flags)

    def start_up(self) -> float:
        """What a run on one tiny photo costs."""
        path = _saved(self.scratch / "tiny.jpg", np.full((32, 32, 3), 128, np.uint8))
        return min(self.restore(path, "--upscale", "1").cpu for _ in range(3))

    def grainy(self, *starts: str) -> list[tuple[np.ndarray, np.ndarray]]:
        """The pairs of real noise whose names start so."""
        every = pairs(photos_in(self.photos / "real/noise"))
        return [case.load() for case in every if case.name.name.startswith(starts)]


def _saved(path: Path, pixels: np.ndarray, quality: int = 92) -> Path:
    Image.fromarray(pixels).save(path, quality=quality, subsampling=0 if quality > 95 else 2)
    return path


def _cpu(work: Callable[[], object], rounds: int = 3) -> float:
    started = time.process_time()
    for _ in range(rounds):
        work()
    return (time.process_time() - started) / rounds


def _decoded(path: Path) -> Image.Image:
    (image := Image.open(path)).load()
    return image


def _recode(path: Path) -> None:
    _decoded(path).save(io.BytesIO(), "JPEG", quality=90)


def everyday(bench: Bench) -> list[Line]:
    folder = bench.photos / "everyday"
    now = bench.restore(folder).cpu
    pillow = sum(_cpu(partial(_recode, path)) for path in photos_in(folder))
    measure = f"`everyday` ({now:.0f} s with start-up), over decoding and encoding it with Pillow"
    return [(measure, f"{now / pillow:.0f}", "at most 16")]


def grain(bench: Bench) -> list[Line]:
    grainy = bench.grainy("cc_", "polyu_")
    noisy, truth = (probes.mosaic(part, 12) for part in zip(*grainy, strict=True))
    path = _saved(bench.scratch / "grain.jpg", noisy, 98)
    ours = bench.restore(path, "--skip", "dark,haze")
    now = ours.cpu - bench.start_up()
    steps = ",".join(ours.items[0]["trajectory"]) or "no step"

    def means(image: np.ndarray, strength: int) -> np.ndarray:
        bgr = cv2.fastNlMeansDenoisingColored(image[..., ::-1].copy(), None, strength, strength)
        return bgr[..., ::-1]

    best = max(_MEANS, key=lambda h: fmean(psnr(means(image, h), clean) for image, clean in grainy))
    started, theirs = time.process_time(), means(given := read_rgb(path), best)
    opencv = time.process_time() - started
    gains = (psnr(r, truth) - psnr(given, truth) for r in (read_rgb(Path(ours.items[0]["output"])), theirs))
    measure = f"12 MP of mild grain, which gets `{steps}`, over OpenCV's non-local means"
    return [
        (measure, f"{now / opencv:.2f}", "at most 0.25"),
        ("the gains of those two on it", "{:+.2f}, {:+.2f} dB".format(*gains), "the first is higher"),
    ]


def compressed(bench: Bench) -> list[Line]:
    """RENOIR's coarse grain, in a file as compressed as one that was sent by mail."""
    noisy, truth = (probes.mosaic(part, 12) for part in zip(*bench.grainy("renoir_"), strict=True))
    path, start_up = _saved(bench.scratch / "compressed.jpg", noisy, 75), bench.start_up()
    runs = bench.restore(path, "--skip", "dark,haze"), bench.restore(path, "--steps", _TWO_PASSES)
    ours, theirs = (run.cpu - start_up for run in runs)
    gains = (
        psnr(read_rgb(Path(run.items[0]["output"])), truth) - psnr(read_rgb(path), truth) for run in runs
    )
    steps = ",".join(runs[0].items[0]["trajectory"]) or "no step"
    measure = f"12 MP of grain and JPEG, which gets `{steps}`, over `--steps {_TWO_PASSES}`"
    return [
        (measure, f"{ours / theirs:.2f}", "at most 0.4"),
        ("the gains of those two on it", "{:+.2f}, {:+.2f} dB".format(*gains), "within 0.1 dB"),
    ]


def faultless(bench: Bench) -> list[Line]:
    (folder := bench.scratch / "faultless").mkdir()
    path = _saved(
        bench.scratch / "clean.jpg", probes.mosaic(probes.squares(photos_in(bench.photos / "dev")), 12)
    )
    for number in range(_COPIES):
        shutil.copy(path, folder / f"{number}.jpg")
    run = bench.restore(folder)
    if any(item["route"] != "none" for item in run.items):
        raise SystemExit("a fault is suspected in the mosaic of the photos in dev")
    ratio = (run.cpu - bench.start_up()) / _COPIES / _cpu(partial(_decoded, path), _COPIES)
    return [("12 MP with no suspected fault, over decoding it with Pillow", f"{ratio:.1f}", "at most 5")]


_PARTS = {part.__name__: part for part in (everyday, grain, compressed, faultless)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    given = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", SEAR_DEVICE="cpu")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.photos.absolute(), Path(scratch))
        lines = [line for name in given.parts for line in _PARTS[name](bench)]
    print(table("Throughput, in CPU time", ("Measure", "Result", "Target"), lines).rstrip())


if __name__ == "__main__":
    main()
