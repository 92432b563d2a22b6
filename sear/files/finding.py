"""Which files the user means."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sear.files.formats import HEAD, PHOTO_SUFFIXES, recognise
from sear.files.reading import cause

_SYSTEM_FOLDERS = (
    "@eaDir",
    "__MACOSX",
    "$RECYCLE.BIN",
    "#recycle",
    "System Volume Information",
    "lost+found",
)


@dataclass(frozen=True)
class Source:
    """One input. `relative` is its place in the folder that was named, or just its name.

    `error` is set for a folder that could not be listed, which stands here for the photos in it.
    """

    path: Path
    relative: Path
    error: str | None = None


@dataclass(frozen=True)
class Found:
    """Iterating gives the paths, ready for `read_photo`. `passed_over` counts the other things in folders."""

    sources: tuple[Source, ...]
    passed_over: int

    def __iter__(self) -> Iterator[Path]:
        return (source.path for source in self.sources)

    def __len__(self) -> int:
        return len(self.sources)


def find_photos(inputs: Sequence[Path], *, exclude: Path | None = None) -> Found:
    """The files named, and the photos in and below the folders named, each once and in a fixed order.

    A file that is named is always included, even if missing, so that reading it says what is wrong.
    `exclude` is a folder that is not entered from above.
    """
    sources: dict[tuple[Path, str], Source] = {}
    others: set[Path] = set()
    for named in map(Path, inputs):
        for source in (
            _walk(named, exclude, others) if is_folder(named) else [Source(named, Path(named.name))]
        ):
            sources.setdefault((real(source.path.parent), source.path.name), source)
    return Found(tuple(sources.values()), len(others))


def real(path: Path) -> Path:
    """Like `Path.resolve`, which raises on a loop of links."""
    return Path(os.path.realpath(path))


def is_folder(path: Path) -> bool:
    """Like `Path.is_dir`, which raises where permission is lacking."""
    return os.path.isdir(path)  # noqa: PTH112


def identity(path: Path) -> object:
    """Equal for two paths that lead to one file, through links or another spelling."""
    try:
        status = path.stat()
    except OSError:
        return real(path)
    return (status.st_dev, status.st_ino) if status.st_ino else real(path)


def _walk(root: Path, exclude: Path | None, others: set[Path]) -> Iterator[Source]:
    """Links to folders are followed last, so that a photo is found under its real name if it has one."""
    visited = {identity(folder) for folder in real(root).parents}
    excluded = exclude and not real(root).is_relative_to(real(exclude)) and real(exclude)
    pending = deque([root])
    while pending:
        folder = pending.popleft()
        if identity(folder) in visited or (excluded and real(folder).is_relative_to(excluded)):
            continue
        visited.add(identity(folder))
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            yield Source(
                folder, folder.relative_to(root), f"{folder}: cannot list the folder: {cause(error)}"
            )
            continue
        below: list[Path] = []
        for path in paths:
            if path.name.startswith(".") or path.name in _SYSTEM_FOLDERS:
                others.add(path)
            elif is_folder(path):
                (pending if path.is_symlink() else below).append(path)
            elif _is_photo(path):
                yield Source(path, path.relative_to(root))
            else:
                others.add(path)
        pending.extendleft(reversed(below))


def _is_photo(path: Path) -> bool:
    """By name too, so that an empty or overwritten `a.jpg` is reported and not passed over."""
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return recognise(file.read(HEAD)) is not None
    except OSError:
        return False
