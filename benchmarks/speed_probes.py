"""The speed benchmark's instruments: large photos, a metered `sear restore`, and a split of the time."""

import itertools
import json
import math
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np
import psutil
from PIL import Image

from sear.bench.damage import degrade
from sear.bench.metrics import luma

SIDE = 512
PHASES = ("reading", "diagnosis", "tools", "reward", "writing", "other")
_MODULES = {
    "sear.files.reading": "reading",
    "sear.execution.runner": "tools",
    "sear.reward": "reward",
    "sear.files.writing": "writing",
}
# A process inherits its parent's peak, so a small one stands between this process and the command.
_METER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
    "print([used.ru_maxrss, used.ru_utime + used.ru_stime]); sys.exit(status)"
)


def squares(paths: Sequence[Path]) -> list[np.ndarray]:
    """The top left corners of those photos that are large enough."""
    images = (np.asarray(Image.open(path).convert("RGB"))[:SIDE, :SIDE] for path in paths)
    return [image for image in images if image.shape[:2] == (SIDE, SIDE)]


def mosaic(pieces: Sequence[np.ndarray], megapixels: float) -> np.ndarray:
    """A 4:3 picture of photos side by side, which keeps their native detail."""
    height = round(math.sqrt(megapixels * 1e6 * 3 / 4))
    width, supply = height * 4 // 3, itertools.cycle(pieces)
    rows = [np.hstack([next(supply) for _ in range(0, width, SIDE)]) for _ in range(0, height, SIDE)]
    return np.vstack(rows)[:height, :width]


def save_noisy_jpeg(path: Path, clean: np.ndarray) -> Path:
    """Gaussian noise of sigma 25, then quality 29. In bands, which spares memory."""
    rng, bands = np.random.default_rng(0), np.array_split(clean, 32)
    noisy = [(band + 25 * rng.standard_normal(band.shape, np.float32)).round().clip(0, 255) for band in bands]
    Image.fromarray(np.vstack([band.astype(np.uint8) for band in noisy])).save(path, quality=29)
    return path


def save_damaged(path: Path, clean: np.ndarray, mix: str, seed: int) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(degrade(clean, mix, np.random.default_rng(seed))).save(path)
    return path


def luma_psnr(path: Path, truth: np.ndarray) -> float:
    error = np.square(luma(np.asarray(Image.open(path))) - luma(truth)).mean(dtype=np.float64)
    return 10 * math.log10(255**2 / error)


@dataclass(frozen=True)
class Run:
    """peak: the largest process's resident memory, in GB. resident: the command's after each photo, in MB.
    cpu: the seconds of all its processes.
    """

    items: list[dict[str, Any]]
    seconds: float
    peak: float
    resident: list[float]
    cpu: float


def sear_restore(source: Path, output: Path, *flags: object) -> Run:
    command = [sys.executable, "-P", "-m", "sear", "restore", source, "-o", output, "--json", *flags]
    items, resident, peak, cpu, started = [], [], 0, 0.0, time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-c", _METER, *map(str, command)], stdout=subprocess.PIPE, stderr=errors
        ) as meter,
    ):
        assert meter.stdout
        for item in map(json.loads, meter.stdout):
            if isinstance(item, list):
                peak, cpu = item[0] * (1 if sys.platform == "darwin" else 1024), item[1]
                continue
            items.append(item)
            try:
                resident.append(psutil.Process(meter.pid).children()[0].memory_info().rss / 1e6)
            except (psutil.Error, IndexError):  # It has just ended.
                resident.append(math.nan)
            if len(items) % 100 == 0:
                print(f"  {len(items)} photos, {resident[-1]:.0f} MB", file=sys.stderr)
        if meter.wait():
            errors.seek(0)
            raise RuntimeError(f"sear failed: {errors.read()} {[item.get('error') for item in items[:3]]}")
    return Run(items, time.perf_counter() - started, peak / 1e9, resident, cpu)


@contextmanager
def split_of_time() -> Iterator[dict[str, float]]:
    """Seconds in each of `PHASES`, from looking at this thread's stack a hundred times a second."""
    seconds: dict[str, float] = defaultdict(float)
    watched, done = threading.get_ident(), threading.Event()

    def sample() -> None:
        last, ended = time.perf_counter(), False
        while not ended:
            ended, now = done.wait(0.01), time.perf_counter()
            seconds[_phase(sys._current_frames()[watched])] += now - last
            last = now

    (sampler := threading.Thread(target=sample)).start()
    try:
        yield seconds
    finally:
        done.set()
        sampler.join()


def _phase(frame: FrameType | None) -> str:
    while frame:
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name.endswith("diagnose"):
            return "diagnosis"
        for prefix, phase in _MODULES.items():
            if module.startswith(prefix):
                return phase
        frame = frame.f_back
    return "other"
