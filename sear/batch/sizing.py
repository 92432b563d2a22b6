"""How many workers a batch gets on this machine, and how many threads each."""

import contextlib
import heapq
from collections.abc import Sequence
from pathlib import Path

from sear.batch.job import stamp
from sear.errors import PhotoError
from sear.files.reading import read_size
from sear.models import installed
from sear.models.catalogue import SCORER, ModelError
from sear.settings import Settings

# A worker takes about as long to start as a photo to restore, so with fewer it would hardly pay.
_PHOTOS_A_WORKER = 4
WORKERS_A_GPU = 2  # One computes while the other decodes or encodes.
_BASE_BYTES, _BYTES_A_PIXEL = 1.2e9, 45
_LOADED = 2  # times a checkpoint's size: it may be in half precision, and is copied while it loads
_FILES_WEIGHED, _HEADERS_READ = 1000, 8


def memory_needed(photos: Sequence[Path], settings: Settings) -> float:
    """By one worker, in bytes, going by the largest files in a sample of the batch."""
    sample, pixels = photos[:: 1 + len(photos) // _FILES_WEIGHED], 0.0
    for path in heapq.nlargest(_HEADERS_READ, sample, key=lambda path: stamp(path) or [0]):
        with contextlib.suppress(PhotoError):
            width, height = read_size(path)
            if (
                size := width * height * settings.scale_for(width, height) ** 2
            ) <= settings.max_megapixels * 1e6:
                pixels = max(pixels, size)
    return _BASE_BYTES + _BYTES_A_PIXEL * pixels + _weights(settings)


def _weights(settings: Settings) -> int:
    """Each worker loads its own copy of the pretrained tools, and of the scorers that the run names."""
    total = 0
    for name in installed.names():
        with contextlib.suppress(ModelError):
            model = installed.record(name)
            if model.task != SCORER or settings.scorers.get(name):
                total += _LOADED * (model.size or 0)
    return total


def count_workers(photos: Sequence[Path], settings: Settings, cores: int, memory: int, on_gpu: bool) -> int:
    """A number that was asked for is respected, as long as there is a photo for each."""
    if settings.workers != "auto":
        return max(1, min(settings.workers, len(photos)))
    most = min(cores, len(photos) // _PHOTOS_A_WORKER, WORKERS_A_GPU if on_gpu else cores)
    return 1 if most < 2 else max(1, min(most, int(memory // memory_needed(photos, settings))))
