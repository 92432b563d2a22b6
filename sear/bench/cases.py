"""Damaged photos and their truths: made from clean photos, or found on disk."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from sear.bench.damage import MIXES, check_mix, degrade, standard_name
from sear.errors import PhotoError, UsageError
from sear.files import find_photos, read_photo
from sear.files.finding import is_folder

_SMALLEST = 48
OTHER_GROUP = "other"


@dataclass(frozen=True)
class Case:
    """`load` gives the damaged picture and its truth, as 8-bit RGB. With no `truth` file, the picture twice.

    name: its place in the set, as a relative path that no other case shares, whatever the extension.
    results: what other methods made of it, by their names.
    """

    path: Path
    mix: str
    group: str
    load: Callable[[], tuple[np.ndarray, np.ndarray]]
    name: Path = Path()
    truth: Path | None = None
    results: Mapping[str, Path] = field(default_factory=dict, hash=False)

    @property
    def is_synthetic(self) -> bool:
        return self.truth == self.path


def read_rgb(path: Path) -> np.ndarray:
    pixels = read_photo(path).pixels
    if pixels.dtype == np.uint16:
        pixels = (pixels / 257).round().astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def photos_in(folder: Path, without: Iterable[Path] = ()) -> list[Path]:
    """At any depth, but for those in the folders `without`, where these lie inside it."""
    if not folder.is_dir():
        raise UsageError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")
    root = folder.resolve()
    inner = [folder / p.relative_to(root) for p in map(Path.resolve, without) if root in p.parents]
    found = [each for each in find_photos([folder]).sources if not any(map(each.path.is_relative_to, inner))]
    if not found:
        raise UsageError(f"{folder}: holds no photos")
    if unlisted := [each.error for each in found if each.error and is_folder(each.path)]:
        raise UsageError(unlisted[0])
    return [each.path for each in found]


def synthetic(
    paths: Sequence[Path], mixes: Sequence[str] = (), per_mix: int | None = None, seed: int = 0
) -> list[Case]:
    """Each mix on every photo or, with `per_mix`, on that many, taking the photos in turn."""
    words = (word for mix in mixes or MIXES for word in ([mix] if standard_name(mix) else mix.split()))
    wanted = dict.fromkeys(standard_name(word) or word for word in words)
    numbers = {mix: number for number, mix in enumerate(MIXES) if mix in wanted}
    numbers |= {mix: zlib.crc32(mix.encode()) for mix in wanted if mix not in MIXES}
    names = _names(paths, Path(os.path.commonpath([path.parent for path in paths])))
    count, cases = min(per_mix or len(paths), len(paths)), []
    for mix, number in numbers.items():
        check_mix(mix)
        # The odd stride keeps a mix from always meeting the same photos as its neighbours.
        for i in sorted((number * (count | 1) + i) % len(paths) for i in range(count)):
            path, load = paths[i], partial(_damaged, paths[i], mix, seed)
            cases.append(Case(path, mix, MIXES.get(mix, OTHER_GROUP), load, mix / names[path], path))
    return cases


def pairs(paths: Sequence[Path]) -> list[Case]:
    """Every NAME.ext that has a NAME.gt.ext beside it. Its folder stands for the mix."""
    named = {path.with_name(path.stem[:-3]): path for path in paths if path.stem.endswith(".gt")}
    truths = {path: truth for path in paths if (truth := named.get(path.with_name(path.stem)))}
    names = _names(truths, Path(os.path.commonpath([path.parent for path in paths] or [Path()])))
    return [
        Case(path, path.parent.name, "pairs", partial(_pair, path, truth), names[path], truth)
        for path, truth in truths.items()
    ]


def on_disk(folder: Path, truths: Mapping[Path, Path | None]) -> list[Case]:
    """Inputs under `folder`, each with its truth or None. An input's folder is its mix, in a group above."""
    names, root = _names(truths, folder), folder.resolve().name
    folders = dict.fromkeys(name.parent for name in names.values())
    leaves, labels = Counter(inner.name for inner in folders), {}
    for inner in folders:
        mix, above = inner.name or root, inner.parent.name
        # MiO100 sorts its mixes into d2 and d3, by their length. Its groups are A, B and C.
        group = above if re.sub(r"^d\d$", "", above) else MIXES.get(standard_name(mix) or "", above)
        labels[inner] = (mix if leaves[inner.name] == 1 else inner.as_posix(), group or OTHER_GROUP)
    return [
        Case(path, *labels[names[path].parent], partial(_pair, path, truth), names[path], truth)
        for path, truth in truths.items()
    ]


def _names(paths: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """Where a.jpg lies beside a.png, they become a.jpg.png and a.png.png."""
    names = {path: path.relative_to(folder) for path in paths}
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    return {
        path: name if stems[str(name.with_suffix("")).casefold()] == 1 else Path(f"{name}.png")
        for path, name in names.items()
    }


def _damaged(path: Path, mix: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    clean = _truth(path)
    clean = clean[: len(clean) // 4 * 4, : clean.shape[1] // 4 * 4]
    return degrade(
        clean, mix, np.random.default_rng([seed, zlib.crc32(mix.encode()), zlib.crc32(clean.tobytes())])
    ), clean


def _pair(path: Path, truth_path: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns that a reduction left over are cut from the truth's far edges."""
    damaged = read_rgb(path)
    if truth_path is None:
        return damaged, damaged
    truth, (height, width) = _truth(truth_path), damaged.shape[:2]
    scale = len(truth) // height
    if not scale or (len(truth) // scale, truth.shape[1] // scale) != (height, width):
        raise PhotoError(
            f"{truth_path}: is {truth.shape[1]} x {len(truth)}, "
            f"which is no whole multiple of the {width} x {height} of {path}"
        )
    return damaged, truth[: height * scale, : width * scale]


def _truth(path: Path) -> np.ndarray:
    truth = read_rgb(path)
    if min(truth.shape[:2]) < _SMALLEST:
        raise PhotoError(f"{path}: too small to measure; each side needs {_SMALLEST} pixels")
    return truth
