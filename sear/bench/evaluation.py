"""Restoring cases and summing up how it went. The restorer sees the damaged pixels and the scale alone."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean
from typing import Any

import cv2
import numpy as np

from sear.bench import metrics
from sear.bench.cases import Case
from sear.errors import PhotoError
from sear.restorer import Restorer
from sear.settings import Settings

HARM = -0.5  # dB of luma PSNR
Row = dict[str, Any]
_AVERAGED = (
    *("input_psnr_y", "psnr_y", "gain_y", "input_psnr_rgb", "psnr_rgb", "gain_rgb"),
    *("input_ssim", "ssim", "harmed", "tool_calls", "seconds"),
)


def at_size_of(image: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A small input is measured after bicubic enlargement."""
    return cv2.resize(image, truth.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def compare(damaged: np.ndarray, restored: np.ndarray, truth: np.ndarray) -> Row:
    row: Row = {}
    for prefix, image in (("input_", at_size_of(damaged, truth)), ("", at_size_of(restored, truth))):
        row[f"{prefix}psnr_y"] = metrics.psnr(metrics.luma(image), metrics.luma(truth))
        row[f"{prefix}psnr_rgb"] = metrics.psnr(image, truth)
        row[f"{prefix}ssim"] = metrics.ssim(image, truth)
    gains = {f"gain_{kind}": row[f"psnr_{kind}"] - row[f"input_psnr_{kind}"] for kind in ("y", "rgb")}
    return {**row, **gains, "harmed": gains["gain_y"] < HARM}


def evaluate(cases: Iterable[Case], settings: Settings) -> Iterator[Row]:
    """One row a case, as each ends."""
    with ExitStack() as stack:
        restorers = {
            scale: stack.enter_context(Restorer(replace(settings, upscale=scale))) for scale in (1, 2, 4)
        }
        for case in cases:
            row: Row = {"input": str(case.path), "mix": case.mix, "group": case.group}
            try:
                damaged, truth = case.load()
                started = time.perf_counter()
                result = restorers[len(truth) // len(damaged)].restore(damaged)
                row |= {**result.to_json(), "seconds": time.perf_counter() - started}
                yield row | compare(damaged, result.image, truth)
            except PhotoError as error:
                yield row | {"status": "failed", "error": str(error)}


def summarise(rows: Sequence[Row]) -> dict[str, dict[str, Row]]:
    """Means by mix, by group and overall; `harmed` becomes a share."""
    done = [row for row in rows if row["status"] != "failed"]
    summary = {"mixes": _means(done, "mix"), "groups": _means(done, "group")}
    return {**summary, "overall": _means([{**row, "all": "all"} for row in done], "all")}


def _means(rows: Sequence[Row], column: str) -> dict[str, Row]:
    parts = {
        name: [row for row in rows if row[column] == name]
        for name in dict.fromkeys(row[column] for row in rows)
    }
    return {
        name: {"photos": len(part), **{key: round(fmean(row[key] for row in part), 4) for key in _AVERAGED}}
        for name, part in parts.items()
    }
