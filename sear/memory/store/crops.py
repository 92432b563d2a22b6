"""The folder of stored crops. They are pieces of people's photos, so only their owner may read them."""

import contextlib
import logging
from collections.abc import Iterable
from pathlib import Path

from sear.errors import StoreError

log = logging.getLogger("sear")


class Crops:
    """One file an episode, by its name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return [path.stem for path in self._folder.glob(f"{'[0-9a-f]' * 12}.npz")]

    def read(self, name: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return self._path(name).read_bytes()
        return None

    def write(self, name: str, data: bytes) -> None:
        try:
            self._folder.mkdir(0o700, exist_ok=True)
            self._path(name).touch(0o600)
            self._path(name).write_bytes(data)
        except OSError as error:
            log.warning("%s: crops cannot be kept (%s)", self._folder, error.strerror)

    def delete(self, names: Iterable[str]) -> None:
        for path in map(self._path, filter(str.isalnum, names)):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise StoreError(f"{path}: cannot be deleted ({error.strerror})") from error

    def make_private(self) -> None:
        """Release 0.1.0 left them readable by all."""
        with contextlib.suppress(OSError):
            if self._folder.stat().st_mode & 0o077:
                for name in self.names():
                    self._path(name).chmod(0o600)
                self._folder.chmod(0o700)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.npz"
