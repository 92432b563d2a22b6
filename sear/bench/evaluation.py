"""Restoring one case and measuring every method on it. The restorer sees the pixels and the scale alone."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from sear.bench.cases import Case, read_rgb
from sear.bench.catalogue import METRICS, USUAL
from sear.bench.metrics import Convention
from sear.bench.output import INPUTS, RESTORED, TRUTHS, Output, progress_behind
from sear.bench.plan import INPUT, SEAR, Plan
from sear.errors import PhotoError
from sear.execution.devices import choose_device
from sear.files import Metadata, Photo
from sear.files.reading import decode_photo
from sear.files.writing import encode_photo, suffix_for
from sear.restorer import Restorer
from sear.result import Result
from sear.settings import Settings

HARM = -0.5  # dB of luma PSNR
Row = dict[str, Any]
COSTS = ("tool_calls", "seconds")
at_size_of = Convention().at_size_of


def compare(damaged: np.ndarray, restored: np.ndarray, truth: np.ndarray) -> Row:
    """PSNR and SSIM before and after, the gains, and whether it was harmed."""
    return beside_input(usual_figures(damaged, truth), usual_figures(restored, truth))


def usual_figures(image: np.ndarray, truth: np.ndarray) -> Row:
    sized, cpu = at_size_of(image, truth), choose_device("cpu")
    return {METRICS[name].key: METRICS[name].rate(Convention(), cpu, sized, truth) for name in USUAL}


def beside_input(before: Row, after: Row) -> Row:
    """One method's figures, with the input's and the gains over them."""
    row = {f"input_{m.key}": before[m.key] for m in METRICS.values() if m.key in before} | after
    for space in ("y", "rgb"):
        if f"psnr_{space}" in before.keys() & after.keys():
            row[f"gain_{space}"] = after[f"psnr_{space}"] - before[f"psnr_{space}"]
    return ({"harmed": row["gain_y"] < HARM} if "gain_y" in row else {}) | row


class Evaluation:
    """Called with a case, it gives its row. With an `output`, what is done there is not done again."""

    def __init__(self, plan: Plan, settings: Settings, output: Output | None = None) -> None:
        self._plan, self._settings, self._output = plan, settings, output

    @cached_property
    def restorer(self) -> Restorer:
        """Made on first use, in the process that works."""
        return Restorer(self._settings)

    def close(self) -> None:
        if "restorer" in vars(self):
            self.restorer.close()

    def __call__(self, case: Case) -> Row:
        row = {"input": str(case.path), "mix": case.mix, "group": case.group, "name": case.name.as_posix()}
        try:
            return row | {"truth": case.truth and str(case.truth)} | self._evaluated(case)
        except PhotoError as error:
            named = str(error).startswith((str(case.path), str(case.truth)))
            return row | {"status": "failed", "error": str(error) if named else f"{case.path}: {error}"}

    def _evaluated(self, case: Case) -> Row:
        damaged, truth = case.load()
        state = self._progress(case, damaged, truth)
        account: Row = {"status": "measured"}
        methods = {INPUT: self._measured(case, damaged, truth, state)}
        if not self._plan.no_restore:
            kept = self._kept(state)
            image = self._restored(case, damaged, truth, state) if kept is None else kept
            account = state["account"] | {"resumed": kept is not None}
            methods[SEAR] = self._measured(case, image, truth, state) | {key: account[key] for key in COSTS}
            if self._output:
                methods[SEAR]["file"] = str(self._output.folder / state["result"])
        for method, path in case.results.items():
            try:
                methods[method] = self._of_another(method, path, case, truth, state)
            except PhotoError as error:
                methods[method] = {"error": str(error)}
        self._save(case, state)
        for method in methods.keys() - {INPUT}:
            if "psnr_y" in methods[method]:
                methods[method]["harmed"] = beside_input(methods[INPUT], methods[method])["harmed"]
        own = beside_input(methods[INPUT], methods.get(SEAR, {}))
        return account | own | {"digest": state["digest"] + state["truth_digest"], "methods": methods}

    def _progress(self, case: Case, damaged: np.ndarray, truth: np.ndarray) -> Row:
        """What is done of the case, unless its pictures have changed since. A made input is kept."""
        state = self._output.progress(case.name) if self._output else {}
        digests = {"digest": _digest(damaged), "truth_digest": _digest(truth)}
        if stale := not digests.items() <= state.items():
            if self._output and "result" in state:
                self._output.remove([state["result"]])
            state = {**digests, "figures": {}, "files": []}
        if self._output and case.is_synthetic:
            name = case.name.with_suffix(".png")
            for file, pixels in {INPUTS / name: damaged, Path(TRUTHS, *name.parts[1:]): truth}.items():
                if stale or not (self._output.folder / file).exists():
                    self._output.write(file, _encoded(case, pixels, "png"))
                    state["files"].append(file.as_posix())
        return state

    def _kept(self, state: Row) -> np.ndarray | None:
        """SEAR's earlier result, if it is still as it was written."""
        if self._output and "result" in state:
            with suppress(PhotoError):
                image = read_rgb(self._output.folder / state["result"])
                return image if _digest(image) == state["result_digest"] else None
        return None

    def _restored(self, case: Case, damaged: np.ndarray, truth: np.ndarray, state: Row) -> np.ndarray:
        restore = partial(self.restorer.restore, damaged, upscale=self._scale(case, damaged, truth))
        state["account"], image = timed(restore)
        format = self._settings.format or "png"
        if self._output or format != "png":
            data = _encoded(case, image, format, self._settings.quality)
        if format != "png":  # What is measured is what the user would get.
            image = decode_photo(case.path, data, max_megapixels=math.inf, scale_for=None).pixels
        if self._output:
            file = (RESTORED / case.name.with_suffix(suffix_for(Path("result"), format))).as_posix()
            state |= {"result": file, "result_digest": _digest(image), "files": [*state["files"], file]}
            self._output.write(file, data)
            self._save(case, state)
        return image

    def _scale(self, case: Case, damaged: np.ndarray, truth: np.ndarray) -> int | str:
        """With a truth, `auto` means its size."""
        settings, scale = self._settings, len(truth) // len(damaged)
        if settings.upscale != "auto" or not case.truth:
            return settings.upscale
        if scale == 1 or settings.scale_for(1, 1) == 1:  # The settings rule out any enlargement.
            return 1
        if scale not in (2, 4):
            raise PhotoError(f"its truth is {scale} times its size, and SEAR enlarges 2 or 4 times")
        return scale

    def _of_another(self, method: str, path: Path, case: Case, truth: np.ndarray, state: Row) -> Row:
        image, behind = read_rgb(path), progress_behind(path, self._plan.results[method])
        if behind.get("digest", state["digest"]) != state["digest"]:
            raise PhotoError(f"{path}: was made from another input; was the seed the same?")
        if case.truth:
            image = _fitted(path, image, truth)
        costs = {key: behind["account"][key] for key in COSTS} if "account" in behind else {}
        return self._measured(case, image, truth, state) | costs | {"file": str(path)}

    def _measured(self, case: Case, image: np.ndarray, truth: np.ndarray, state: Row) -> Row:
        """Figures are kept under the picture's digest, so a new method or metric costs only its own."""
        convention, device = self._plan.convention, choose_device(self._settings.device)
        known = state["figures"].setdefault(f"{_digest(image)} {convention!r}", {})
        sized, row = convention.at_size_of(image, truth) if case.truth else image, Row()
        if sized.shape != image.shape:
            row["resampled"] = True
        for name in dict.fromkeys((*(USUAL if case.truth else ()), *self._plan.metrics)):
            metric = METRICS[name]
            try:
                if metric.key not in known:
                    known[metric.key] = _finite(metric.rate(convention, device, sized, truth))
                row[metric.key] = known[metric.key]
            except PhotoError as error:
                if name in USUAL:
                    raise
                row.setdefault("unmeasured", {})[metric.key] = str(error)
        return row

    def _save(self, case: Case, state: Row) -> None:
        if self._output:
            self._output.save_progress(case.name, state)


def timed(restore: Callable[[], Result]) -> tuple[Row, np.ndarray]:
    """The account of a restoration, with the seconds that it took, and its picture."""
    started = time.perf_counter()
    result = restore()
    return {**result.to_json(), "seconds": time.perf_counter() - started}, result.image


def _fitted(path: Path, image: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Less a few pixels of padding. A whole factor is left to resampling; other sizes cannot be aligned."""
    size, wanted = np.array(image.shape[:2]), np.array(truth.shape[:2])
    if (size - wanted >= 0).all() and (size - wanted < 4).all():
        return image[: wanted[0], : wanted[1]]
    factor = max(size[0], wanted[0]) // min(size[0], wanted[0])
    if (size * factor == wanted).all() or (wanted * factor == size).all():
        return image
    raise PhotoError(f"{path}: is {size[1]} x {size[0]}, but its truth is {wanted[1]} x {wanted[0]}")


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise PhotoError("the result is not a number")
    return value


def _encoded(case: Case, pixels: np.ndarray, format: str, quality: int | None = None) -> bytes:
    bare = Photo(case.path, "", pixels, None, Metadata(), 8, False, ())
    return encode_photo(bare, pixels, format=format, quality=quality)[0]


def _digest(picture: np.ndarray) -> str:
    return hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).hexdigest()[:16]
