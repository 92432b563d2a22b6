"""The secret without which the review of a folder answers nobody."""

import hashlib
import logging
import os
import secrets
from pathlib import Path

from sear.files.reading import cause
from sear.settings import home

_DIGITS = 32


def secret_for(folder: Path) -> str:
    """The same at every start, so that an open page outlives a restart.

    It lies in SEAR's home and not in the folder, which may be shared, synced, or on a disk with no owners.
    """
    path = home() / "reviews" / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    fresh = secrets.token_hex(_DIGITS // 2)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.path.lexists(path) and not (_is_private(path) and path.stat().st_size >= _DIGITS):
            path.unlink()
        # Two reviews that start together both append, and both read the first secret.
        with open(path, "ab+", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if not _is_private(path):
                raise PermissionError("other accounts could read it there")
            if not path.stat().st_size:
                file.write(fresh.encode())
            file.seek(0)
            return hashlib.sha256(file.read(_DIGITS)).hexdigest()[:_DIGITS]
    except OSError as error:
        message = "%s: cannot keep the review's secret: %s; after a restart, open the new address"
        logging.getLogger("sear").warning(message, path, cause(error))
        return fresh


def _is_private(path: Path) -> bool:
    """On Windows the user's profile is closed to others, and modes mean nothing."""
    status = path.lstat()
    return os.name == "nt" or (status.st_uid == os.geteuid() and not status.st_mode & 0o077)
