"""The descreening plugin, which must be installed, on halftones that its own simulation did not make.

    python -m benchmarks.descreen CLEAN [SHEET.png]

Each photo in the folder CLEAN is printed and scanned in its own way, and then restored with the defaults.
"""

import math
import sys
from pathlib import Path
from statistics import median

import cv2
import numpy as np

import sear
from sear.imaging import compress, from_bytes, to_bytes

_SIDE = 384


def scanned(photo: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
    """A scan of round dots, and its truth. Pitches run from 2.4 to 14 pixels, and every other one is grey."""
    rng, truth = np.random.default_rng(number), from_bytes(photo)
    pitch, fine = 2.4 * (14 / 2.4) ** (number * 0.618 % 1), 3
    if number % 2:
        truth = cv2.cvtColor(cv2.cvtColor(truth, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    large = cv2.resize(truth, None, fx=fine, fy=fine)
    y, x = (np.arange(side, dtype=np.float32) / (fine * pitch) for side in large.shape[:2])
    turn = rng.choice([0, 0, 0, 30, 45]) + rng.uniform(-2, 2)

    def inked(cover: np.ndarray, degrees: float) -> np.ndarray:
        cos, sin = math.cos(math.radians(degrees + turn)), math.sin(math.radians(degrees + turn))
        u, v = x * cos + y[:, None] * sin, y[:, None] * cos - x * sin
        area = math.pi * ((u - u.round()) ** 2 + (v - v.round()) ** 2)
        return area < np.maximum(cover, 3.65 * cover - 2.08)  # Past 79% the dots overlap.

    if number % 2:
        ink = np.repeat(inked(1 - large[..., 0], 45)[..., None], 3, 2)
    else:
        black = 0.7 * (1 - large.max(2))
        colours = [inked(1 - large[..., i] / (1 - black), angle) for i, angle in enumerate((15, 75, 0))]
        ink = np.stack(colours, -1) | inked(black, 45)[..., None]
    scan = cv2.resize(1 - ink.astype(np.float32), truth.shape[1::-1], interpolation=cv2.INTER_AREA)
    scan = cv2.GaussianBlur(scan, (0, 0), rng.uniform(0.3, 0.7)) + rng.normal(0, 0.01, (*scan.shape[:2], 1))
    return to_bytes(compress(0.06 + 0.88 * scan, int(rng.integers(75, 96)))), to_bytes(0.06 + 0.88 * truth)


def peak_left(scan: np.ndarray, result: np.ndarray, truth: np.ndarray) -> float:
    """The share that remains of the strongest wave which printing added."""
    window = np.outer(*map(np.hanning, scan.shape[:2]))
    before, after, clean = (abs(np.fft.rfft2(image.mean(2) * window)) for image in (scan, result, truth))
    peak = (before * (before > 5 * clean)).argmax()
    return float(after.flat[peak] / before.flat[peak])


def main(folder: Path, sheet: Path | None = None) -> None:
    left, gains, accused, pairs = [], [], 0, []
    with sear.Restorer(sear.Settings(no_memory=True)) as restorer:
        for number, path in enumerate(sorted(folder.iterdir())):
            accused += restorer.diagnose(path)["halftone"].probability >= 0.2  # enough to be searched
            photo = np.ascontiguousarray(cv2.imread(str(path))[:_SIDE, :_SIDE, ::-1])  # type: ignore[index]
            scan, truth = scanned(photo, number)
            result = restorer.restore(scan)
            left.append(peak_left(scan, result.image, truth))
            gains.append(cv2.PSNR(result.image, truth) - cv2.PSNR(scan, truth))
            pairs.append(np.hstack([scan[128:288, 128:288], result.image[128:288, 128:288]]))
            print(f"{path.name}: {left[-1]:.3f} left, {gains[-1]:+.1f} dB by {result.trajectory}", flush=True)
    print(f"At most a fifth of the peak is left in {sum(share <= 0.2 for share in left)} of {len(left)}.")
    print(f"The most that is left is {max(left):.3f}. The median gain is {median(gains):.1f} dB RGB PSNR.")
    print(f"Clean photos that are suspected of it: {accused}.")
    if sheet:
        rows = [np.hstack(pairs[i : i + 4]) for i in range(0, len(pairs) - 3, 4)]
        cv2.imwrite(str(sheet), np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
