"""XMP sidecars, in which photo managers keep ratings, keywords and faces beside a photo."""

import os
from collections.abc import Iterator
from pathlib import Path

from sear.files.atomic import write_atomically
from sear.files.reading import cause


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
            data = old.read_bytes()
            if not os.path.lexists(new) or (overwrite and not new.samefile(old)):
                write_atomically(new, data, like=old)
            elif new.read_bytes() != data:
                notes.append(f"{new.name} is there already and differs from the input's sidecar: left alone")
        except OSError as error:
            notes.append(f"the sidecar {old.name} was not copied: {cause(error)}")
    return notes
