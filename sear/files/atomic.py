"""Writing a file so that its name never holds half of it, whenever the process or the machine stops."""

import contextlib
import os
import secrets
from pathlib import Path

from sear.files.access import EVERYONE, Readers, create, make_folder, readers_of

_TEMPORARY = ".sear-{}.tmp"


def stage(target: Path, data: bytes, *, like: Path | Readers | None = None) -> Path:
    """Put `data` safely on disk under a temporary name beside `target`, ready to be renamed to it.

    From its first byte it is closed to whoever may not read the file `like`, or is not among those readers.
    """
    readers = readers_of([like], target.parent) if isinstance(like, Path) else like or EVERYONE
    make_folder(target.parent)
    staged = target.with_name(_TEMPORARY.format(secrets.token_hex(8)))
    try:
        with os.fdopen(create(staged, readers), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        discard(staged)
        raise
    return staged


def write_atomically(target: Path, data: bytes, *, like: Path | Readers | None = None) -> None:
    staged = stage(target, data, like=like)
    try:
        staged.replace(target)
    finally:
        discard(staged)


def discard(staged: Path) -> None:
    with contextlib.suppress(OSError):
        staged.unlink()


def sweep(folder: Path) -> None:
    """Remove what a killed run left staged in this folder."""
    with contextlib.suppress(OSError):
        for stale in folder.glob(_TEMPORARY.format("[0-9a-f]" * 16)):
            discard(stale)
