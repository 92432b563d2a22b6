"""The files that choices displaced, kept so that an undo gives back the very bytes."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path

from sear.batch.record import EDITED, UNDO
from sear.errors import PhotoError
from sear.files.atomic import discard, sweep, write_atomically
from sear.review.gallery import Shot

_UNSETTLED = "unsettled"


class Backups:
    """One photo's. `unsettled` is a file that exists from the start of a change until memory has it too."""

    def __init__(self, shot: Shot) -> None:
        self._shot, self._folder = shot, shot.folder / UNDO / shot.id
        self.unsettled = self._folder / _UNSETTLED

    def keep(self) -> Path:
        """Copy the output as it is now."""
        shot, data = self._shot, self._shot.target.read_bytes()
        if not shot.held or hashlib.sha256(data).hexdigest() != shot.held:
            raise PhotoError(f"{shot.target}: it changed just now, and was left alone")
        path = self._path(shot.held, EDITED if shot.state == "edited" else "")
        write_atomically(path, data, like=shot.readers(self._folder))
        return path

    def fetch(self, sha256: str) -> bytes | None:
        for path in (self._path(sha256), self._path(sha256, EDITED)):
            with contextlib.suppress(OSError):
                if hashlib.sha256(data := path.read_bytes()).hexdigest() == sha256:
                    return data
        return None

    def tidy(self, wanted: Iterable[str | None]) -> None:
        """Drop what no undo leads to. Somebody's own edit is never dropped, and a plan displaces nothing."""
        sweep(self._folder)
        spared = {self.unsettled, *(self._path(sha256) for sha256 in wanted if sha256)}
        with contextlib.suppress(OSError):
            for path in set(self._folder.iterdir()) - spared:
                if not (path.name.startswith(EDITED) or self._shot.planned):
                    discard(path)
            self._folder.rmdir()

    def _path(self, sha256: str, prefix: str = "") -> Path:
        return self._folder / (prefix + sha256[:16] + self._shot.target.suffix)


def unsettled(folder: Path) -> list[str]:
    """The ids of the photos whose last change was cut short."""
    return [path.parent.name for path in (folder / UNDO).glob(f"*/{_UNSETTLED}")]
