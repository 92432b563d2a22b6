"""The demo: damage a few photos that scikit-image ships, and restore them by search and then from memory."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skimage import data

from sear.bench.damage import degrade
from sear.bench.evaluation import compare, timed
from sear.bench.sheet import contact_sheet
from sear.files import write_png
from sear.plugins.diagnosis import describe
from sear.restorer import Restorer
from sear.settings import Settings

PICTURE = "before-after.png"
# The astronaut is NASA's (public domain). The coffee is Rachel Michetti's, and the cat is
# Stefan van der Walt's (both CC0).
_CASES = (
    ("astronaut", "fading+scratches", "prints"),
    ("coffee", "rain+haze", "damaged"),
    ("chelsea", "motion+dark", "damaged"),
    ("astronaut", "dark+noise", "damaged"),
)


def demo(folder: Path, settings: Settings) -> Iterator[dict[str, Any]]:
    """Yield an account of each restoration, then leave the picture in `folder`. The memory is a throwaway."""
    before, after = [], []
    with (
        tempfile.TemporaryDirectory() as memory,
        Restorer(replace(settings, memory=Path(memory))) as restorer,
    ):
        for first_time in (True, False):
            for name, mix, expect in _CASES:
                photo = getattr(data, name)()[:300, 50:450]
                damaged = degrade(photo, mix, np.random.default_rng(settings.seed))
                account, image = timed(partial(restorer.restore, damaged, expect=expect))
                yield {"input": name, "mix": mix, **account} | compare(damaged, image, photo)
                if first_time:
                    before.append((f"Before: {describe(account['diagnosis'])}", damaged))
                    after.append((f"After: {', '.join(account['trajectory']) or 'left alone'}", image))
    write_png(folder / PICTURE, contact_sheet([before, after], 400, 300))
