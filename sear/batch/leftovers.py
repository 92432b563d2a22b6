"""The metadata that earlier runs and the review left in an output folder, which `strip_metadata` removes."""

import contextlib
import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from sear.batch.job import Content, digest, stamp
from sear.batch.naming import absolute
from sear.batch.record import EDITED, Record, is_inside, undo_folder
from sear.errors import PhotoError
from sear.files.atomic import write_atomically
from sear.files.companions import Companions
from sear.files.reading import cause, read_photo
from sear.files.writing import encode_photo

_STRIPPED = "stripped"  # the recipe of an output that lost its metadata afterwards, which no run has


class Leftovers:
    def __init__(self, record: Record, companions: Companions, *, overwrite: bool) -> None:
        self._record, self._companions, self._overwrite = record, companions, overwrite

    def clear(self, source: Path, name: str, *, replaced: bool) -> list[str]:
        """Of one photo, whose output `name` is stripped, or is about to be `replaced` by one that is.

        Returns notes. Raises PhotoError rather than leave a position behind or lose somebody's work.
        """
        record = self._record
        others = [other for other in self._unstripped.get(absolute(source), ()) if other != name]
        try:
            notes = self._companions.remove(source, record.folder / name)
            for other in others:
                notes += self._clear_earlier(source, other)
            last = record.last_word(name)
            if replaced or not (last and last.choice):
                _clear_backups(undo_folder(record.folder, name))
        except OSError as error:
            raise PhotoError(
                f"{source}: cannot remove the metadata of {error.filename}: {cause(error)}"
            ) from error
        return notes

    def clear_orphans(self) -> Iterator[str]:
        """Of the inputs that were renamed. Warns of those that are gone: the output may be the last copy."""
        record = self._record
        contents = {s: e.source_content.sha256 for s, e in record.latest.items() if e.source_content}
        at_hand = {content for source, content in contents.items() if os.path.lexists(source)}
        for source, names in self._unstripped.items():
            for name in (n for n in names if not os.path.lexists(source) and (record.folder / n).exists()):
                if contents.get(source) not in at_hand:
                    yield f"{record.folder / name} keeps its metadata, because its input {source} is gone"
                    continue
                try:
                    self._clear_earlier(Path(source), name)
                except (PhotoError, OSError) as error:
                    yield str(error)

    @cached_property
    def _unstripped(self) -> dict[str, list[str]]:
        """For each input, the names of its outputs that were written with their metadata."""
        record, names = self._record, defaultdict(list)
        stripping = {run["recipe"] for run in record.runs if run and run["settings"]["strip_metadata"]}
        for name, attempts in record.attempts.items():
            last = next(reversed(attempts.values()), None)
            if last and last.recipe not in (*stripping, _STRIPPED) and is_inside(name):
                names[last.source].append(name)
        return names

    def _clear_earlier(self, source: Path, name: str) -> list[str]:
        """An output in another format or under an old name, which this run does not replace."""
        notes = self._companions.remove(source, self._record.folder / name) + self._strip_output(source, name)
        _clear_backups(undo_folder(self._record.folder, name))
        return notes

    def _strip_output(self, source: Path, name: str) -> list[str]:
        path = self._record.folder / name
        if (held := digest(path)) is None:
            return []
        entry = self._record.attempts[name].get(held)
        if not (self._overwrite or entry):
            reason = "was changed after SEAR wrote it, and holds its metadata; remove it, or use --overwrite"
            raise PhotoError(f"{source}: {path} {reason}")
        if (data := _strip(path)) is None:
            return []
        if entry:
            content = Content(hashlib.sha256(data).hexdigest(), stamp(path))
            self._record.add(replace(entry, recipe=_STRIPPED, output_content=content, choice=None))
        return [f"the metadata is removed from the earlier output {path.name} too"]


def _clear_backups(folder: Path) -> None:
    """No undo leads to them any more. Somebody's own edit is kept, without its metadata."""
    for path in list(folder.glob("*.*")):
        if path.name.startswith(EDITED):
            _strip(path)
        else:
            path.unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()


def _strip(path: Path) -> bytes | None:
    """Rewrite a file, and return its new bytes; or None if it has no metadata."""
    photo = read_photo(path, max_megapixels=math.inf)
    metadata = photo.metadata
    if not (
        metadata.exif or metadata.xmp or metadata.video or any(extra.private for extra in metadata.extras)
    ):
        return None
    data, _ = encode_photo(photo, photo.pixels, strip_metadata=True)
    write_atomically(path, data, like=path)
    return data
