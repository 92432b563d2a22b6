"""Writing a file so that its name never holds half of it, whenever the process or the machine stops."""

import contextlib
import os
import secrets
from pathlib import Path

_TEMPORARY = ".sear-{}.tmp"


def stage(target: Path, data: bytes) -> Path:
    """Put `data` safely on disk under a temporary name beside `target`, ready to be renamed to it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(_TEMPORARY.format(secrets.token_hex(8)))
    try:
        with staged.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        discard(staged)
        raise
    return staged


def write_atomically(target: Path, data: bytes) -> None:
    staged = stage(target, data)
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
