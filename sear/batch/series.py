"""Which photos are frames of a burst, a bracket or a time-lapse, by their headers and then their previews."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sear.batch.scenes import Scene, match
from sear.files.previews import Header, read_header, read_preview
from sear.settings import Settings

_PAUSE = 3600  # seconds. A longer one ends a series, unless it recurs.
_REGULAR = 0.1  # the share by which a time-lapse's pauses may differ
_BRACKET = 30  # seconds between two shots that the camera marked as bracketed
_PARTNERS = 6  # with which each picture is compared
# The likeness that links two pictures, above that of any two portraits against one backdrop; and the one
# from which a lone picture joins a series. `benchmarks/series.py` measures these and the next thresholds.
_ALIKE, _JOINS = 0.75, 0.55
_ROUGHLY = 0.5  # the likeness of outlines below which two pictures are not compared
_SEVERAL = 3  # pictures. Two may as well be a photo and its edit.
_UNEVEN = 0.2  # the range of crispness from which pictures are differently damaged copies
_AT_ONCE = 256  # rows of the table of likenesses


class _File(NamedTuple):
    path: str
    header: Header

    def seconds_after(self, other: "_File") -> float:
        return ((self.header.taken or datetime.min) - (other.header.taken or datetime.min)).total_seconds()


_Group = tuple[_File, ...]


class Series:
    """Among the files at `paths`. Nothing is read before the first question.

    Headers sort the files into groups that could hold a series. A group is previewed when it is asked about.
    """

    def __init__(self, paths: Iterable[str], settings: Settings) -> None:
        self._paths, self._settings = list(dict.fromkeys(paths)), settings
        self._frames: dict[str, set[str]] = {}  # by the first file of their group

    def has(self, path: str, beside: Callable[[str], bool] = bool) -> bool:
        """Whether it is a frame. Its group is passed over unless `beside` holds for one of its paths."""
        if self._settings.series != "auto" or self._settings.steps or len(self._paths) < 2:
            return False
        group = self._groups.get(path, ())
        if not any(beside(file.path) for file in group):
            return False
        if group[0].path not in self._frames:
            self._frames[group[0].path] = set(self._frames_in(group))
        return path in self._frames[group[0].path]

    @cached_property
    def _groups(self) -> dict[str, _Group]:
        """Of one camera, format and size; and taken in one stretch or, with no times, lying in one folder."""
        kinds: dict[Hashable, list[_File]] = defaultdict(list)
        for path in self._paths:
            if header := read_header(Path(path)):
                folder = None if header.taken else Path(path).parent
                kinds[header.camera, header.format, header.size, folder].append(_File(path, header))
        groups = (group for files in kinds.values() for group in _stretches(files))
        possible = (g for g in groups if _shots(g) > 1 or self._may_be_untimed(len(g)))
        return {file.path: group for group in possible for file in group}

    def _may_be_untimed(self, pictures: int) -> bool:
        """A folder that is said to hold damaged photos or prints is taken at its word."""
        return self._settings.expect == "mixed" and pictures >= _SEVERAL

    def _frames_in(self, group: _Group) -> Iterator[str]:
        for first, second in pairwise(group):
            marked = first.header.is_bracketed and second.header.is_bracketed and _shots([first, second]) > 1
            if marked and second.seconds_after(first) <= _BRACKET:  # Its ends may be all black or white.
                yield from (first.path, second.path)
        pictures = self._pictures(group)
        scenes = [scene for scene, _ in pictures]
        timed = group[0].header.taken is not None
        for members, moved in _clusters(scenes, _successive(len(scenes)) if timed else _likeliest(scenes)):
            files = [file for i in members for file in pictures[i][1]]
            if (timed and _shots(files) > 1) or (
                self._may_be_untimed(len(members)) and (moved or _is_even([scenes[i] for i in members]))
            ):
                yield from (file.path for file in files)

    def _pictures(self, group: _Group) -> list[tuple[Scene, list[_File]]]:
        """Each with its duplicates."""
        pictures: dict[bytes, tuple[Scene, list[_File]]] = {}
        for file in group:
            preview = read_preview(Path(file.path), file.header.format, self._settings.max_megapixels)
            if preview is not None:
                scene = Scene.of(preview)
                pictures.setdefault(scene.thumbnail.tobytes(), (scene, []))[1].append(file)
        return list(pictures.values())


def _stretches(files: Sequence[_File]) -> Iterator[_Group]:
    """In the order of their times, cut at every long pause that is not like the one before or after it."""
    files = sorted(files, key=lambda file: (file.header.taken or datetime.min, file.header.exposure))
    pauses, start = [0.0, *(second.seconds_after(first) for first, second in pairwise(files)), 0.0], 0
    for i, pause in enumerate(pauses):
        if pause > _PAUSE and min(abs(pause - pauses[i - 1]), abs(pause - pauses[i + 1])) > _REGULAR * pause:
            yield tuple(files[start:i])
            start = i
    yield tuple(files[start:])


def _shots(files: Sequence[_File]) -> int:
    """How many the headers tell apart. Copies of a photo keep its time and exposure."""
    return len({(file.header.taken, file.header.exposure) for file in files if file.header.taken})


def _successive(count: int) -> Iterator[tuple[int, int]]:
    return ((i, i + gap) for gap in range(1, 1 + _PARTNERS) for i in range(count - gap))


def _likeliest(scenes: Sequence[Scene]) -> Iterator[tuple[int, int]]:
    outlines = np.array([scene.outline for scene in scenes])
    for start in range(0, len(scenes), _AT_ONCE):
        for i, row in enumerate(outlines[start : start + _AT_ONCE] @ outlines.T, start):
            near = np.flatnonzero(row > _ROUGHLY)
            yield from ((i, int(j)) for j in near[np.argsort(-row[near])[: 1 + _PARTNERS]] if j != i)


def _clusters(scenes: Sequence[Scene], pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[list[int], bool]]:
    """The pictures of each scene, and whether the camera moved between most of them."""
    members, owner = {i: [i] for i in range(len(scenes))}, list(range(len(scenes)))
    moves: dict[int, list[bool]] = defaultdict(list)

    def link(i: int, j: int, moved: bool) -> None:
        gone, kept = sorted((owner[i], owner[j]), key=lambda k: len(members[k]))
        for k in members[gone]:
            owner[k] = kept
        members[kept] += members.pop(gone)
        moves[kept] += [*moves.pop(gone, []), moved]

    weak = []
    for i, j in ((i, j) for i, j in pairs if owner[i] != owner[j]):
        likeness, moved = match(scenes[i], scenes[j])
        if likeness >= _ALIKE:
            link(i, j, moved)
        elif likeness >= _JOINS:
            weak.append((i, j, moved))
    for i, j, moved in weak:
        fewer, more = sorted(len(members[owner[k]]) for k in (i, j))
        if fewer < _SEVERAL <= more:
            link(i, j, moved)
    return ((each, fmean(moves[k] or [False]) > 0.5) for k, each in members.items())


def _is_even(scenes: Sequence[Scene]) -> bool:
    """Whether half of them are equally crisp. Some frames of a series may be blurred or noisy."""
    values, half = sorted(scene.crispness for scene in scenes), max(_SEVERAL, (len(scenes) + 1) // 2)
    return any(high - low < _UNEVEN for low, high in zip(values, values[half - 1 :], strict=False))
