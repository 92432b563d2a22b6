"""The user's last word: rewriting an output, and undoing that.

A choice is one more attempt in the run's record, and is committed as a batch's are: staged, recorded with its
hash, renamed. So whenever the process dies, the output's hash tells which choice holds.
"""

import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sear.batch.job import Content, digest, stamp
from sear.batch.record import Entry, Record
from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.files.atomic import discard, stage, sweep
from sear.files.reading import cause
from sear.files.writing import encode_photo
from sear.review.backups import Backups, unsettled
from sear.review.gallery import Gallery, Shot
from sear.review.renderer import Renderer
from sear.review.teaching import teach
from sear.review.versions import Version


class Outdated(SearError):
    """The output is not the one that the user was looking at."""


class Edited(SearError):
    """Somebody changed the output by hand, and the user has not agreed to lose that."""


class Choices:
    """`revision` is that of the photo as the user saw it. Each method returns what the user should know."""

    def __init__(self, gallery: Gallery, renderer: Renderer) -> None:
        self._gallery, self._renderer = gallery, renderer

    def choose(self, id: str, version: Version, revision: str, *, over_edit: bool = False) -> list[str]:
        with self._gallery.writing():  # A refusal should not come only after a long rendering.
            shot = self._as_seen(id, revision, over_edit)
        data, notes = self._file_of(shot, version.steps)
        with self._changing(id, revision, over_edit) as (record, shot, said):
            choice, modified = shot.entry.choice, _modified(shot.target)
            before: dict[str, Any] = {"held": shot.held, "modified": modified, "written": shot.written}
            before["choice"] = choice and {key: value for key, value in choice.items() if key != "undo"}
            choice = {"picked": version.picked, "strength": version.strength, "notes": notes}
            entry = _with(shot.entry, hashlib.sha256(data).hexdigest(), choice, [*_undo_of(shot), before])
            if shot.state != "intact":
                modified = None if shot.settings["strip_metadata"] else _modified(Path(entry.source))
            _write(shot, data, modified, record, entry)
        return said

    def undo(self, id: str, revision: str, *, over_edit: bool = False) -> list[str]:
        with self._changing(id, revision, over_edit) as (record, shot, said):
            if not shot.entry.choice:
                raise UsageError(f"{shot.label}: there is no choice to undo")
            before = _undo_of(shot)[-1]
            if before["held"] is None:
                shot.target.unlink(missing_ok=True)
            elif (data := Backups(shot).fetch(before["held"])) is None:
                raise PhotoError(
                    f"{shot.label}: the copy of the earlier file is gone; choose a version instead"
                )
            else:
                # The record never learns the hash of an edit: a batch would take the file for its own.
                own = before["held"] == before["written"]
                _write(shot, data, before["modified"], record, _undone(shot) if own else None)
        return said

    def recover(self) -> None:
        """Finish what a kill, or a store that could not be used, left undone."""
        for id in unsettled(self._gallery.folder):
            with contextlib.suppress(SearError, OSError), self._gallery.writing() as record:
                for warning in self._settle(record, id):
                    logging.getLogger("sear").warning(warning)

    def _as_seen(self, id: str, revision: str, over_edit: bool) -> Shot:
        shot = self._gallery.inspect(id)
        if shot.held is None and os.path.lexists(shot.target):
            raise PhotoError(f"{shot.target}: it is not a file that can be read, and was left alone")
        if shot.revision != revision:
            raise Outdated(f"{shot.label} has changed since it was shown. Look at it again.")
        if shot.state == "edited" and not over_edit:
            raise Edited(f"{shot.label} was changed after SEAR wrote it.")
        return shot

    def _file_of(self, shot: Shot, steps: tuple[str, ...]) -> tuple[bytes, list[str]]:
        """Bytes that were written before are used again, which needs neither the input nor the tools."""
        item, choice = shot.entry.item, shot.entry.choice
        if shot.state == "intact" and list(steps) == item.get("chosen", item["trajectory"]):
            return shot.target.read_bytes(), choice["notes"] if choice else []
        own = (
            choice and list(steps) == item["trajectory"] and Backups(shot).fetch(choice["undo"][0]["written"])
        )
        if own:
            return own, []
        photo, pixels = self._renderer.render(shot, steps)
        format, strip = shot.settings["format"], shot.settings["strip_metadata"]
        data, notes = encode_photo(photo, pixels, format=format, strip_metadata=strip)
        return data, [note for note in notes if note not in item["notes"]]

    @contextlib.contextmanager
    def _changing(self, id: str, revision: str, over_edit: bool) -> Iterator[tuple[Record, Shot, list[str]]]:
        with self._gallery.writing() as record:
            shot, said = self._as_seen(id, revision, over_edit), []
            backups = Backups(shot)
            try:
                backups.unsettled.parent.mkdir(parents=True, exist_ok=True)
                backups.unsettled.touch()
                copy = backups.keep() if shot.held else None
                if shot.state == "edited":
                    said.append(f"The edited file is kept as {copy}.")
                yield record, shot, said
            except OSError as error:
                raise PhotoError(f"{shot.target}: cannot be written: {cause(error)}") from error
            finally:
                with contextlib.suppress(OSError):  # It stays unsettled, for the next start.
                    said += self._settle(record, id)

    def _settle(self, record: Record, id: str) -> list[str]:
        """Bring the record's last word, memory and the backups into line with what the output holds."""
        shot, said = self._gallery.inspect(id), []
        if shot.state != "intact" and shot.entry.choice and _undo_of(shot)[-1]["held"] == shot.held:
            record.add(_undone(shot))  # The edit, or the gap, that the last choice was to replace is there.
            shot = self._gallery.inspect(id)
        elif shot.entry is not self._gallery.listed(id).entry:
            record.add(shot.entry)
        backups = Backups(shot)
        try:
            teach(shot)
        except StoreError as error:
            said.append(f"Memory will be told about {shot.label} when the review next starts: {error}")
        except UsageError as error:
            said.append(f"Memory could not learn from {shot.label}: {error}")
            discard(backups.unsettled)
        else:
            discard(backups.unsettled)
        backups.tidy(before["held"] for before in _undo_of(shot))
        sweep(shot.target.parent)
        return said


def _modified(path: Path) -> int | None:
    return found[1] if (found := stamp(path)) else None


def _undo_of(shot: Shot) -> list[dict[str, Any]]:
    return shot.entry.choice["undo"] if shot.entry.choice else []


def _undone(shot: Shot) -> Entry:
    *earlier, before = _undo_of(shot)
    return _with(shot.entry, before["written"], before["choice"], earlier)


def _with(entry: Entry, sha256: str, choice: dict[str, Any] | None, undo: list[dict[str, Any]]) -> Entry:
    item = {key: value for key, value in entry.item.items() if key != "chosen"}
    if choice:
        item["chosen"] = Version(tuple(choice["picked"]), choice["strength"]).steps
    return replace(
        entry, item=item, output_content=Content(sha256, None), choice=choice and choice | {"undo": undo}
    )


def _write(shot: Shot, data: bytes, modified: int | None, record: Record, entry: Entry | None) -> None:
    staged = stage(shot.target, data)
    try:
        if modified is not None:
            with contextlib.suppress(OSError):
                os.utime(staged, ns=(time.time_ns(), modified))
        if entry:
            record.add(entry)
        if digest(shot.target) != shot.held:  # An editor takes no lock, so this is looked at last.
            raise Outdated(f"{shot.label} changed just now, and was left alone.")
        staged.replace(shot.target)
    finally:
        discard(staged)
