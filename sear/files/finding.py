"""Which files the user means."""

import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sear.files.formats import HEAD, PHOTO_SUFFIXES, jxl_header, recognise
from sear.files.listing import Listing
from sear.files.reading import cause

_DEEPEST = 100  # levels; Python and other programs run out of stack in much deeper trees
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

    `error` is set for a folder that could not be listed, which stands here for the photos in it, and for
    what may be a photo or a folder but may not be looked at.
    """

    path: Path
    relative: Path
    error: str | None = None


@dataclass(frozen=True)
class Found:
    """Iterating gives the paths. `passed_over` counts the other files, except the photos' companions."""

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
        if len(folder.parts) - len(root.parts) > _DEEPEST:
            branch = root / folder.relative_to(root).parts[0]
            reason = f"its folders go more than {_DEEPEST} levels deep, and the deeper ones were not searched"
            yield Source(folder, folder.relative_to(root), f"{branch}: {reason}")
            continue
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            yield Source(
                folder, folder.relative_to(root), f"{folder}: cannot list the folder: {cause(error)}"
            )
            continue
        below: list[Path] = []
        photos: list[str] = []
        for path in paths:
            if path.name.startswith(".") or path.name in _SYSTEM_FOLDERS:
                others.add(path)
            elif is_folder(path):
                (pending if path.is_symlink() else below).append(path)
            else:
                try:
                    if _is_photo(path):
                        yield Source(path, path.relative_to(root))
                        photos.append(path.name)
                    else:
                        others.add(path)
                except PermissionError as error:
                    yield Source(path, path.relative_to(root), f"{path}: {cause(error)}")
        listing = Listing(folder, paths)
        others -= {companion for name in photos for companion in listing.companions(name)}
        pending.extendleft(reversed(below))


def _is_photo(path: Path) -> bool:
    """By name too, so that an empty or overwritten `a.jpg` is reported and not passed over.

    Raises PermissionError if there is no way to tell.
    """
    if path.suffix.lower() in PHOTO_SUFFIXES:
        return True
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return False
        with path.open("rb") as file:
            head = file.read(HEAD)
    except PermissionError:
        raise
    except OSError:
        return False
    # The two bytes that a bare JPEG XL starts with are too few to go by.
    return recognise(head) is not None and not head.startswith(jxl_header.SIGNATURE)
