"""The looks that learning takes at a trajectory, beyond its reward. None of them runs a tool again."""

import io
import zipfile

import numpy as np
import torch

from sear.execution.evaluator import Evaluator
from sear.imaging.proxy import Proxy
from sear.planning.triage import diagnosed_again
from sear.plugins.assessors import Diagnoser
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory


class Inspector:
    def __init__(self, evaluator: Evaluator, diagnoser: Diagnoser) -> None:
        self._evaluator, self._diagnoser = evaluator, diagnoser

    def diagnosis(self, trajectory: Trajectory, scale: int) -> Diagnosis:
        """Of what the steps leave, before an enlargement by `scale`."""
        return diagnosed_again(self._diagnoser, self._evaluator.proxy(trajectory), scale)

    def crops(self) -> bytes:
        """The untouched proxy at 8 bits, for `unpacked`."""
        source, file = self._evaluator.source, io.BytesIO()
        crops, overview = ((255 * p).round().byte().cpu().numpy() for p in (source.crops, source.overview))
        np.savez(
            file, crops=crops, overview=overview, windows=source.windows.cpu().numpy(), margin=source.margin
        )
        return file.getvalue()


def look_of(proxy: Proxy) -> tuple[float, ...]:
    """The frame's tones in eight numbers: five quantiles of brightness, two tints and the saturation."""
    red, green, blue = pixels = proxy.overview[0].flatten(1).cpu().numpy()
    quantiles = np.quantile(pixels.mean(0), [0.02, 0.25, 0.5, 0.75, 0.98])
    colours = np.mean([red - green, blue - green, np.ptp(pixels, axis=0)], axis=1)
    return tuple(round(float(value), 3) for value in (*quantiles, *2 * colours))


def unpacked(data: bytes) -> Proxy | None:
    """None if the file is damaged."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            crops, overview = (torch.from_numpy(arrays[name]) / 255 for name in ("crops", "overview"))
            return Proxy(crops, torch.from_numpy(arrays["windows"]), overview, crops, int(arrays["margin"]))
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        return None
