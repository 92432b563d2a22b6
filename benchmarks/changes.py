"""Restoring single photos as a user would, and sheets of what changed most."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sear import Restorer
from sear.bench import metrics
from sear.bench.cases import read_rgb
from sear.bench.evaluation import at_size_of
from sear.bench.sheet import contact_sheet
from sear.files import write_png

_SIDE = 300
_SHOWN = 12
_SHIFT = 12


@dataclass(frozen=True)
class Job:
    """source: a file, or 8-bit pixels. shifted: the truth may lie some whole pixels off."""

    name: str
    source: Path | np.ndarray
    truth: Path | np.ndarray | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    shifted: bool = False


@dataclass(frozen=True)
class Change:
    """account: the result's JSON. gain: RGB decibels, if there is a truth. sizes: bytes in and out."""

    name: str
    account: dict[str, Any]
    gain: float
    sizes: tuple[int, int]
    views: list[np.ndarray]

    @property
    def steps(self) -> str:
        return ", ".join(self.account["trajectory"])


_restorer = functools.cache(Restorer)


def restored(job: Job) -> Change:
    result = _restorer().restore(job.source, **job.settings)
    gain, sizes = 0.0, (0, 0)
    if not result.trajectory:
        return Change(job.name, result.to_json(), gain, sizes, [])
    after = result.image if result.image.ndim == 3 else np.dstack([result.image] * 3)
    before = at_size_of(_pixels(job.source), after)
    if job.truth is not None:
        measure = _shifted_psnr if job.shifted else metrics.psnr
        gain = measure(after, _pixels(job.truth)) - measure(before, _pixels(job.truth))
    if isinstance(job.source, Path):
        sizes = (job.source.stat().st_size, len(result.encode()))
    return Change(job.name, result.to_json(), gain, sizes, views(before, after))


def write_sheet(path: Path, changes: Sequence[Change]) -> None:
    """The largest changes: before and after, whole, and then at 100% where they differ most."""
    shown = sorted((c for c in changes if c.views), key=lambda c: -(c.account["change"] or 0))[:_SHOWN]
    rows = [list(zip((c.name, c.steps, "100%", "100%"), c.views, strict=True)) for c in shown]
    path.unlink(missing_ok=True)
    if rows:
        write_png(path, contact_sheet(rows, _SIDE, _SIDE))


def _pixels(source: Path | np.ndarray) -> np.ndarray:
    return read_rgb(source) if isinstance(source, Path) else source


def _shifted_psnr(image: np.ndarray, truth: np.ndarray) -> float:
    inner = truth[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    left, top = cv2.minMaxLoc(cv2.matchTemplate(image, inner, cv2.TM_SQDIFF))[2]
    return metrics.psnr(image[top : top + len(inner), left : left + inner.shape[1]], inner)


def views(before: np.ndarray, after: np.ndarray) -> list[np.ndarray]:
    height, width = (min(_SIDE, side) for side in after.shape[:2])
    change = cv2.boxFilter(cv2.absdiff(before, after)[..., 1], cv2.CV_32F, (width, height), anchor=(0, 0))
    left, top = cv2.minMaxLoc(change[: len(change) - height + 1, : change.shape[1] - width + 1])[3]
    factor = _SIDE / max(after.shape[:2])
    wholes = [cv2.resize(image, None, None, factor, factor, cv2.INTER_AREA) for image in (before, after)]
    return wholes + [image[top : top + height, left : left + width].copy() for image in (before, after)]
