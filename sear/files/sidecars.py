"""XMP sidecars, in which photo managers keep ratings, keywords and faces beside a photo."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

from sear.errors import PhotoError
from sear.files import xmp
from sear.files.access import readers_of
from sear.files.atomic import write_atomically
from sear.files.geometry import Move
from sear.files.reading import cause, decode_photo, read_photo


def sidecars(source: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    """Each sidecar of `source`, as `a.jpg.xmp` or `a.xmp`, and its name beside `target`."""
    for old, new in dict.fromkeys([(source.name, target.name), (source.stem, target.stem)]):
        for suffix in (".xmp", ".XMP"):
            if os.path.isfile(sidecar := source.with_name(old + suffix)):  # noqa: PTH113
                yield sidecar, target.with_name(new + suffix)
                break


def carry_sidecars(source: Path, target: Path, output: bytes, *, overwrite: bool = False) -> list[str]:
    """Copy the sidecars of `source` beside `target`, whose bytes are `output`. Trouble becomes a note."""
    notes = []
    for old, new in sidecars(source, target):
        try:
            data = _refreshed(old.read_bytes(), source, output)
            if not os.path.lexists(new) or (overwrite and not new.samefile(old)):
                write_atomically(new, data, like=readers_of([old, source], new.parent))
            elif new.read_bytes() != data:
                notes.append(f"{new.name} is there already and differs from the input's sidecar: left alone")
        except OSError as error:
            notes.append(f"the sidecar {old.name} was not copied: {cause(error)}")
    return notes


def _refreshed(packet: bytes, source: Path, output: bytes) -> bytes:
    """Its orientation and regions follow the pixels. An output that is a copy has not been turned."""
    if xmp.has_positions(packet):
        with contextlib.suppress(PhotoError):
            old = read_photo(source, max_megapixels=math.inf)
            if old.data != output:
                new = decode_photo(Path(), output, max_megapixels=math.inf, scale_for=None)
                return xmp.refreshed(packet, Move(old.turn, old.pixels.shape[1::-1], new.pixels.shape[1::-1]))
    return packet
