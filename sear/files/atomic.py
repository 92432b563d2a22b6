"""Writing a file so that its name never holds half of it, whenever the process or the machine stops."""

import contextlib
import os
import secrets
import stat
from pathlib import Path

_TEMPORARY = ".sear-{}.tmp"


def stage(target: Path, data: bytes, *, like: Path | None = None) -> Path:
    """Put `data` safely on disk under a temporary name beside `target`, ready to be renamed to it.

    From its first byte it is closed to whoever may not read the file `like`.
    """
    mode = _mode_for(like) if like else 0o666
    target.parent.mkdir(parents=True, exist_ok=True)
    staged = target.with_name(_TEMPORARY.format(secrets.token_hex(8)))
    try:
        with open(staged, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        discard(staged)
        raise
    return staged


def _mode_for(like: Path) -> int:
    try:
        mode = like.stat().st_mode
    except OSError:
        return 0o600  # The file has gone, and may have been private.
    return 0o600 | (0o060 if mode & stat.S_IRGRP else 0) | (0o006 if mode & stat.S_IROTH else 0)


def write_atomically(target: Path, data: bytes, *, like: Path | None = None) -> None:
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
