"""The files that lie beside a photo, such as sidecars and a live photo's video, and go along with it."""

import contextlib
import functools
import hashlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sear.errors import PhotoError
from sear.files import geometry, xmp
from sear.files.access import readers_of
from sear.files.atomic import write_atomically
from sear.files.finding import identity
from sear.files.geometry import Move
from sear.files.listing import RECIPES, TAKEOUT, Listing
from sear.files.reading import cause, is_raw, read_shape

_POSITION = re.compile(rb"GPS|latitude|ISO6709|\xa9xyz")
_SELF_TURNING = ("heic", "avif", "jxl")


@dataclass(frozen=True)
class Copy:
    """of: its output's file name. made_from: the sizes and times of the files that decided its content."""

    of: str
    sha256: str
    made_from: list[int]


class Ledger(Protocol):
    """What tells SEAR's copies from files that somebody else wrote or edited."""

    def copy_at(self, path: Path) -> Copy | None: ...

    def add_copy(self, path: Path, copy: Copy) -> None: ...


class Companions:
    """Those of one run, which will write `outputs`. Each method returns notes for the user."""

    def __init__(
        self, ledger: Ledger | None = None, outputs: Iterable[Path] = (), *, overwrite: bool = False
    ) -> None:
        self._ledger, self._overwrite, self._listing = ledger, overwrite, functools.cache(Listing)
        self._stems = Counter(output.with_suffix("") for output in outputs)

    def carry(self, source: Path, target: Path, output: Path | None = None) -> list[str]:
        """Copy those of `source` beside `target`. `output` holds the target's bytes until it has its name."""
        return self._carry(self._listing(source.parent).companions(source.name), source, target, output)

    def refit(self, source: Path, target: Path, output: Path) -> list[str]:
        """Only the XMP sidecars, for a new version of the target."""
        found = self._listing(source.parent).companions(source.name)
        return self._carry(list(filter(_is_xmp, found)), source, target, output)

    def copies(self, target: Path) -> list[Path]:
        """Those that SEAR has put beside `target`."""
        return list(filter(self._known, self._listing(target.parent).companions(target.name)))

    def remove(self, source: Path, target: Path) -> list[str]:
        """Delete the copies beside `target`. Raises PhotoError if an edited one still tells a position."""
        originals, notes = self._listing(source.parent).companions(source.name), []
        places = {_place(old, source, target, shared): old for old in originals for shared in (False, True)}
        for path in self._listing(target.parent).companions(target.name):
            known, old = self._known(path), places.get(path)
            if identity(path) in map(identity, originals) or not os.path.lexists(path):
                continue
            try:
                if self._is_own(path, old, source, target) or (self._overwrite and (old or known)):
                    path.unlink()
                elif _POSITION.search(path.read_bytes()):
                    if old or known:
                        reason = "holds a position, and was changed after SEAR wrote it; remove it"
                        raise PhotoError(f"{source}: {path} {reason}")
                    notes.append(f"{path.name} holds a position, and SEAR did not write it: left alone")
            except OSError as error:
                raise PhotoError(f"{source}: {path} cannot be removed: {cause(error)}") from error
        return notes

    def _carry(self, found: list[Path], source: Path, target: Path, output: Path | None) -> list[str]:
        # `b.xmp` could be true of only one of `b.tif` and `b.jpg`, so each gets one under its full name.
        twins = found and self._listing(target.parent).twins(target.name)
        shared = bool(twins) or self._stems[target.with_suffix("")] > 1
        notes: list[str] = []
        placed: dict[Path, Path] = {}
        for old in found:
            new = _place(old, source, target, shared)
            try:
                if placed.setdefault(new, old) != old:
                    raise ValueError(f"{placed[new].name} takes its place")
                self._copy(old, new, source, target, output or target, notes)
            except (OSError, ValueError, PhotoError) as error:
                notes.append(f"{old.name} was not copied: {cause(error)}")
        return list(dict.fromkeys(notes))

    def _copy(self, old: Path, new: Path, source: Path, target: Path, output: Path, notes: list[str]) -> None:
        known, present = self._known(new), os.path.lexists(new)
        made_from = _stamp(old) + (_stamp(output) if _is_xmp(old) else [])
        if identity(new) == identity(old) or (
            present and known and known.made_from == made_from and not self._overwrite
        ):
            return
        data = self._content(old, source, output, notes)
        if not present or new.read_bytes() != data:
            if known and known.of != target.name and new.with_name(known.of).exists():
                raise ValueError(f"{new.name} belongs to {known.of}")
            if present and not (self._overwrite or self._is_own(new, old, source, target)):
                notes.append(f"{new.name} is there already and differs from the input's: left alone")
            else:
                write_atomically(new, data, like=readers_of([old, source], new.parent))
                if not _is_xmp(old):  # Photo managers notice a changed sidecar by its date.
                    with contextlib.suppress(OSError):
                        os.utime(new, ns=(time.time_ns(), made_from[1]))
        if self._ledger:
            self._ledger.add_copy(new, Copy(target.name, hashlib.sha256(data).hexdigest(), made_from))

    def _content(self, old: Path, source: Path, output: Path, notes: list[str]) -> bytes:
        """Made true of the output. Raises ValueError if it cannot be."""
        data = old.read_bytes()
        if old.suffix.lower() in RECIPES:
            before, after = read_shape(source), read_shape(output)
            if before.format == "raw" or (before.size, before.turn) != (after.size, after.turn):
                raise ValueError("its settings do not fit a developed, turned or enlarged picture")
        if not (_is_xmp(old) and xmp.depends_on_pixels(data)):
            return data
        before, after = read_shape(self._described(old, data, source)), read_shape(output)
        # From the stored pixels that it describes to the output's, which are not upright in a copy.
        old_size, new_size = ((h, w) if after.turn > 4 else (w, h) for w, h in (before.size, after.size))
        move = Move(geometry.composed(before.turn, geometry.inverse(after.turn)), old_size, new_size)
        developed, turned = before.format == "raw", before.format in _SELF_TURNING
        return xmp.for_sidecar(data, move, notes, developed=developed, turned=turned)

    def _described(self, sidecar: Path, packet: bytes, source: Path) -> Path:
        """The photo that it was written for. Adobe's `b.xmp` is the RAW's, unless it names another."""
        if sidecar.stem != source.stem:
            return source
        photos = [source, *self._listing(source.parent).twins(source.name)]
        named = [photo for photo in photos if photo.suffix.lower() == xmp.written_for(packet)]
        return next(iter(named or filter(is_raw, photos)), source)

    def _known(self, path: Path) -> Copy | None:
        return self._ledger.copy_at(path) if self._ledger else None

    def _is_own(self, path: Path, old: Path | None, source: Path, target: Path) -> bool:
        """Whether it is as SEAR wrote it, or holds nothing that SEAR could not write again."""
        data, known = path.read_bytes(), self._known(path)
        if known and known.sha256 == hashlib.sha256(data).hexdigest():
            return True
        with contextlib.suppress(OSError, ValueError, PhotoError):
            return old is not None and (
                data == old.read_bytes() or data == self._content(old, source, target, [])
            )
        return False


def _place(old: Path, source: Path, target: Path, shared: bool) -> Path:
    """Its name beside `target`. shared: another photo there has the target's stem."""
    if old.stem == source.name or (shared and _is_xmp(old)):
        return target.with_name(target.name + old.suffix)
    if old.stem == source.stem:
        return target.with_name(target.stem + old.suffix)
    if source.name == target.name or old.suffix.lower() != ".json":
        return target.with_name(old.name)
    return target.with_name(target.name + TAKEOUT + old.suffix)


def _is_xmp(path: Path) -> bool:
    return path.suffix.lower() == ".xmp"


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
