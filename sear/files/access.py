"""Who may read an input, so that nobody else may read what SEAR makes of it."""

import contextlib
import functools
import os
import stat
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

_READ, _ENTER = 4, 1
_ACL, _ACL_OWNER = "system.posix_acl_access", 1


@dataclass(frozen=True)
class Readers:
    """Apart from the user: everyone, the members of one group, or nobody."""

    everyone: bool = False
    group: int | None = None

    def __and__(self, other: "Readers") -> "Readers":
        if self.everyone or other.everyone:
            return other if self.everyone else self
        return self if self == other else NOBODY

    @property
    def bits(self) -> int:
        """The permissions that a file or folder may have."""
        return 0o777 if self.everyone else 0o700 if self.group is None else 0o770


EVERYONE, NOBODY = Readers(everyone=True), Readers()


def readers_of(inputs: Iterable[Path], folder: Path) -> Readers:
    """Those who may read all the inputs, and so a file that is made of them in `folder`.

    The folders above an input count too, except those that guard `folder` as well.
    """
    place = Path(os.path.realpath(folder))
    shared, entering = {place, *place.parents}, functools.cache(lambda above: _admitted(above, _ENTER))
    readers = EVERYONE
    for path in (Path(os.path.realpath(path)) for path in inputs):
        readers &= _admitted(path, _READ)
        for above in set(path.parents) - shared:
            readers &= entering(above)
    return readers


def create(path: Path, readers: Readers) -> int:
    """A new file, open for writing, that nobody else has been able to open. The umask still applies."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    file = os.open(path, flags, readers.bits & 0o666)
    if readers.group is None:
        return file
    # It may belong to another group. It has shown what the umask allows, and is made again in private.
    allowed = stat.S_IMODE(os.fstat(file).st_mode)
    os.close(file)
    path.unlink()
    file = os.open(path, flags, 0o600)
    _share(path, readers.group, allowed)
    return file


def make_folder(folder: Path, readers: Readers = EVERYONE) -> None:
    """With those above it, at any depth. If it is new, only `readers` may list it."""
    missing = [] if folder.is_dir() else [folder]
    while missing and missing[-1].parent != missing[-1] and not os.path.lexists(missing[-1].parent):
        missing.append(missing[-1].parent)
    for path in reversed(missing):
        path.mkdir(exist_ok=True)
    if missing:
        restrict(folder, readers)


def restrict(path: Path, readers: Readers) -> None:
    """Close a file or folder to everyone but `readers`, if the user may. It is never opened further."""
    if readers.everyone:
        return
    with contextlib.suppress(OSError):  # It is somebody else's, or the disk has no permissions.
        status = path.stat()
        mode = stat.S_IMODE(status.st_mode)
        path.chmod(mode & ~0o077)
        if readers.group is not None and (status.st_gid == readers.group or mode & stat.S_IROTH):
            _share(path, readers.group, mode & ~0o007)


def _share(path: Path, group: int, mode: int) -> None:
    """It stays private if the user is not in the group, or if an inherited ACL would let others in."""
    with contextlib.suppress(OSError):
        if not _acl(path):
            os.chown(path, -1, group)
            path.chmod(mode)


def _admitted(path: Path, right: int) -> Readers:
    try:
        status = path.stat()
    except OSError:
        return NOBODY  # It has gone, and may have been private.
    if entries := _acl(path):
        return EVERYONE if all(rights & right for rights in entries) else NOBODY
    if not status.st_mode & right << 3:
        return NOBODY
    return EVERYONE if status.st_mode & right else Readers(group=status.st_gid)


def _acl(path: Path) -> list[int]:
    """The rights in each entry of a Linux ACL but the owner's. With one, the mode does not tell who reads."""
    try:
        entries = os.getxattr(path, _ACL)[4:]
    except (OSError, AttributeError):
        return []
    return [rights for kind, rights in struct.iter_unpack("<HH4x", entries) if kind != _ACL_OWNER]
