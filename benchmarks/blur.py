"""Blur as cameras make it, with default settings and the starter memory. PHOTOS is as in docs/benchmarks.md.

A distance does not show ringing: look at the sheets, which show the changes whole and at 100%.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import camera_blur
from benchmarks.changes import Change, views, write_sheet
from benchmarks.harness import table
from sear import Restorer
from sear.bench import metrics, vgg
from sear.bench.cases import read_rgb
from sear.execution.machine import reuse_freed_memory

_LEAST, _FULL, _COMPARED = 2500, 3000, 900  # pixels on the long side
_PAIRS = {"GoPro": "motion_blur/*gopro*", "soft": "soft/*", "Levin": "motion_blur/levin*"}


class Case(NamedTuple):
    group: str
    name: str
    blurred: np.ndarray
    truth: np.ndarray


class Outcome(NamedTuple):
    """lpips: its change, as a share of the input's."""

    group: str
    change: Change
    lpips: float


def cases(photos: Path) -> Iterator[Case]:
    """The large everyday photos are shaken and defocused in turn."""
    everyday = ((path.stem, read_rgb(path)) for path in sorted((photos / "everyday").glob("*.jpg")))
    for i, (name, photo) in enumerate(each for each in everyday if max(each[1].shape) >= _LEAST):
        rng, truth = np.random.default_rng(i), _sized(photo, _FULL)
        if i % 2:
            group, kernel = "missed focus", camera_blur.missed_focus(rng.uniform(8, 16))
        else:
            group, kernel = "shake", camera_blur.shake(rng, rng.uniform(45, 90))
        yield Case(group, name, camera_blur.photographed(truth, kernel, rng), truth)
    for group, pattern in _PAIRS.items():
        for path in sorted((photos / "real").glob(f"{pattern}.gt.png")):
            name = path.name.removesuffix(".gt.png")
            yield Case(group, name, read_rgb(path.with_name(f"{name}.png")), read_rgb(path))


def compared(image: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At the best whole-pixel shift, and no larger than a screen shows them."""
    large = max(truth.shape) > _COMPARED
    reach = 32 if large else 12
    truth = truth[reach:-reach, reach:-reach]
    left, top = cv2.minMaxLoc(cv2.matchTemplate(image[..., 1], truth[..., 1], cv2.TM_SQDIFF))[2]
    image = image[top : top + len(truth), left : left + truth.shape[1]]
    return (_sized(image, _COMPARED), _sized(truth, _COMPARED)) if large else (image, truth)


def _sized(image: np.ndarray, side: int) -> np.ndarray:
    factor = side / max(image.shape)
    return cv2.resize(image, None, None, factor, factor, cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def _outcome(restorer: Restorer, case: Case) -> Outcome:
    result = restorer.restore(case.blurred)
    if not result.trajectory:
        return Outcome(case.group, Change(case.name, result.to_json(), 0.0, (0, 0), []), 0.0)
    restored = _sized(result.image, max(case.truth.shape))  # A small picture is enlarged too.
    before, after = (compared(image, case.truth) for image in (case.blurred, restored))
    gain = metrics.psnr(*after) - metrics.psnr(*before)
    change = Change(case.name, result.to_json(), gain, (0, 0), views(case.blurred, restored))
    lpips = vgg.distance("lpips-vgg", *after) / vgg.distance("lpips-vgg", *before) - 1
    print(f"{case.name}: {change.steps}; LPIPS {lpips:+.1%}, {gain:+.1f} dB", file=sys.stderr)
    return Outcome(case.group, change, lpips)


def _row(group: str, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    lpips, changed = [each.lpips for each in outcomes], sum(bool(each.change.steps) for each in outcomes)
    gain = np.mean([each.change.gain for each in outcomes])
    return (
        group,
        f"{changed} of {len(outcomes)}",
        f"{np.mean(lpips):+.0%}",
        f"{max(lpips):+.0%}",
        f"{gain:+.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--sheets", type=Path, default=Path("runs/blur"))
    given = parser.parse_args()
    reuse_freed_memory()
    given.sheets.mkdir(parents=True, exist_ok=True)
    groups: dict[str, list[Outcome]] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["SEAR_HOME"] = home
        with Restorer() as restorer:
            for case in cases(given.photos):
                groups.setdefault(case.group, []).append(_outcome(restorer, case))
    for group, outcomes in groups.items():
        write_sheet(given.sheets / f"{group.replace(' ', '-')}.png", [each.change for each in outcomes])
    headings = ("Blur", "Changed", "LPIPS, mean", "LPIPS, worst", "RGB PSNR, dB")
    print(table("Camera blur", headings, (_row(*each) for each in groups.items())).rstrip())


if __name__ == "__main__":
    main()
