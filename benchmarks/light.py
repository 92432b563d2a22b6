"""Wrong light and colour: simulated on clean photos, and in real ones.

PHOTOS holds the folders dev, reported and real. Look at the sheets too.
"""

from collections.abc import Callable
from statistics import fmean

import numpy as np
from numpy.random import Generator

from benchmarks.changes import Change, Job
from benchmarks.folders import Line, Run, report
from sear.bench.cases import read_rgb
from sear.imaging import from_bytes, to_bytes

_DAMAGED = {"expect": "damaged", "upscale": 1}
_GAINS: dict[str, Callable[[Generator], np.ndarray]] = {
    "1 to 2 stops too bright": lambda rng: np.full(3, 2 ** rng.uniform(1, 2)),
    "under tungsten": lambda rng: np.array([1.3, 0.9, 0.35]) * rng.uniform(0.93, 1.07, 3),
}


def _relit(image: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """In the linear light of sRGB."""
    values = from_bytes(image)
    light = gains * np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return to_bytes(np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))


def _gains(done: list[Change]) -> str:
    return f"{fmean(change.gain for change in done):+.1f}, {min(change.gain for change in done):+.1f} dB"


def simulated(run: Run) -> list[Line]:
    lines, clean = [], {path.stem: read_rgb(path) for path in run.files("dev")}
    for name, draw in _GAINS.items():
        rng = np.random.default_rng(0)
        jobs = (Job(stem, _relit(truth, draw(rng)), truth, _DAMAGED) for stem, truth in clean.items())
        lines.append(
            (f"clean photos {name}: mean and least gain", _gains(run.changes(name.replace(" ", "-"), jobs)))
        )
    return lines


def reported(run: Run) -> list[Line]:
    paths = (run.photos / "reported" / f"{name}-a.jpg" for name in ("underwater", "overexposed"))
    jobs = (Job(path.stem, path, path.with_suffix(".gt.png"), _DAMAGED) for path in paths)
    return [(f"reported/{change.name}", f"{change.gain:+.1f} dB") for change in run.changes("reported", jobs)]


def real(run: Run) -> list[Line]:
    lines = []
    for folder in ("cast", "bright"):
        done = run.changes(
            folder, (Job(p.stem, p, None, {"upscale": 1}) for p in run.files(f"real/{folder}"))
        )
        treated = [bool({"colour_cast", "overexposure"} & set(change.account["treated"])) for change in done]
        helped = sum(one or bool(c.account["suggested"]) for one, c in zip(treated, done, strict=True))
        measure = f"real/{folder}, by default: treated or given a suggestion; treated"
        lines.append((measure, f"{helped} of {len(done)}; {sum(treated)}"))
    return lines


if __name__ == "__main__":
    report(__doc__, "Light and colour", (simulated, reported, real), "runs/light")
