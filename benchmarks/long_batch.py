"""Whether a photo costs as much at the end of a long batch as at its start.

    python benchmarks/long_batch.py [--photos 20000] [--steps gamma]

One worker restores tiny photos, so that the batch's own upkeep shows. The figure is the CPU time of the last
thousand over that of the first. The exit status is 1 if it is over 1.2. With `--steps ""` SEAR decides, and
learns into a new store.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from sear import Settings
from sear.batch import Batch

TARGET = 1.2
WARM_UP = 20  # photos, which load the networks and are not counted


def make_photos(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    for index in range(count):
        path = folder / f"{index // 500:03}" / f"{index:06}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(20, 60, (16, 16, 3), np.uint8)).save(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=int, default=20_000)
    parser.add_argument("--steps", default="gamma")
    options = parser.parse_args()
    block, clock = min(1000, options.photos // 2), []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEAR_HOME"] = scratch
        make_photos(photos := Path(scratch, "in"), WARM_UP + options.photos)
        settings = Settings(workers=1, upscale=1, steps=options.steps)
        for item in Batch([photos], Path(scratch, "out"), settings).run():
            if item["status"] == "failed":
                sys.exit(item["error"])
            clock.append(time.process_time())
    each = np.diff(clock[WARM_UP - 1 :]) * 1000
    means = (f"{each[start : start + block].mean():.1f}" for start in range(0, len(each), block))
    ratio = each[-block:].sum() / each[:block].sum()
    print(f"CPU milliseconds a photo, by {block}: {', '.join(means)}")
    print(f"the last {block} of {options.photos} over the first: {ratio:.2f} (target: at most {TARGET})")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
