"""Draw the README's picture of real damage, with default settings and the starter memory.

SAMPLES is OpenCV's samples/data, which Debian's opencv-doc puts in /usr/share/doc/opencv-doc/examples/data.
"""

import argparse
import os
import tempfile
from pathlib import Path

from PIL import Image

from sear import Restorer
from sear.bench.cases import read_rgb
from sear.bench.sheet import contact_sheet

_PHOTOS = ("licenseplate_motion.jpg", "aero3.jpg")
_PICTURE = Path(__file__).parent.parent / "docs" / "real-damage.jpg"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    samples, tiles = parser.parse_args().samples, []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        with Restorer() as restorer:
            for before in (read_rgb(samples / name) for name in _PHOTOS):
                result = restorer.restore(before)
                steps = ", ".join(result.trajectory) or "left alone"
                tiles += [(f"Before: {result.diagnosis}", before), (f"After: {steps}", result.image)]
    Image.fromarray(contact_sheet([tiles], 400, 320)).save(_PICTURE, quality=88)


if __name__ == "__main__":
    main()
