"""Damaged photos with their truth: synthesised from clean ones, or found as pairs."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sear.bench.damage import MIXES, degrade
from sear.errors import PhotoError, UsageError
from sear.files import find_photos, read_photo

_SMALLEST = 48


@dataclass(frozen=True)
class Case:
    """`load` gives the damaged picture and its truth, as 8-bit RGB."""

    path: Path
    mix: str
    group: str
    load: Callable[[], tuple[np.ndarray, np.ndarray]]


def read_rgb(path: Path) -> np.ndarray:
    pixels = read_photo(path).pixels
    if pixels.dtype == np.uint16:
        pixels = (pixels / 257).round().astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def photos_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder")
    if not (paths := list(find_photos([folder]))):
        raise UsageError(f"{folder}: holds no photos")
    return paths


def synthetic(
    paths: Sequence[Path], mixes: Sequence[str] = (), per_mix: int | None = None, seed: int = 0
) -> list[Case]:
    """Each mix on every photo or, with `per_mix`, on that many, taking the photos in turn."""
    if unknown := [mix for mix in mixes if mix not in MIXES]:
        raise UsageError(f"no mix is named {unknown[0]!r}; the mixes are {', '.join(MIXES)}")
    count, cases = min(per_mix or len(paths), len(paths)), []
    for number, mix in enumerate(MIXES):
        # The odd stride keeps a mix from always meeting the same photos as its neighbours.
        chosen = sorted((number * (count | 1) + i) % len(paths) for i in range(count))
        if mix in (mixes or MIXES):
            cases += [Case(paths[i], mix, MIXES[mix], partial(_damaged, paths[i], mix, seed)) for i in chosen]
    return cases


def pairs(paths: Sequence[Path]) -> list[Case]:
    """Every NAME.ext that has a NAME.gt.ext beside it. Its folder stands for the mix."""
    truths = {path.with_name(path.stem[:-3]): path for path in paths if path.stem.endswith(".gt")}
    matched = [(path, truths.get(path.with_name(path.stem))) for path in paths]
    return [
        Case(path, path.parent.name, "pairs", partial(_pair, path, truth)) for path, truth in matched if truth
    ]


def _damaged(path: Path, mix: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    clean = _truth(path)
    clean = clean[: len(clean) // 4 * 4, : clean.shape[1] // 4 * 4]
    return degrade(
        clean, mix, np.random.default_rng([seed, zlib.crc32(mix.encode()), zlib.crc32(clean.tobytes())])
    ), clean


def _pair(path: Path, truth_path: Path) -> tuple[np.ndarray, np.ndarray]:
    damaged, truth = read_rgb(path), _truth(truth_path)
    if truth.shape[:2] not in [(len(damaged) * scale, damaged.shape[1] * scale) for scale in (1, 2, 4)]:
        raise PhotoError(f"{truth_path}: a truth must be 1, 2 or 4 times the size of {path.name}")
    return damaged, truth


def _truth(path: Path) -> np.ndarray:
    truth = read_rgb(path)
    if min(truth.shape[:2]) < _SMALLEST:
        raise PhotoError(f"{path}: too small to measure; each side needs {_SMALLEST} pixels")
    return truth
