"""The user's last word: rewriting an output or amending a plan, and undoing that.

A choice is one more attempt in the run's record, and is committed as a batch's are: staged, recorded with its
hash, renamed. So whenever the process dies, the output's hash tells which choice holds.
"""

import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sear.batch.job import Content, digest, stamp
from sear.batch.record import Entry, Record
from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.files.atomic import discard, stage, sweep
from sear.files.companions import Companions
from sear.files.reading import cause
from sear.files.writing import encode_photo
from sear.review import toolbox
from sear.review.backups import Backups, unsettled
from sear.review.gallery import Gallery, Shot
from sear.review.renderer import Order, Renderer
from sear.review.teaching import tell_memory
from sear.review.versions import Version

_FOR_THE_WRITER = ("format", "strip_metadata", "quality")
_LATER = 4 * 10**9  # nanoseconds; sync tools take dates within 2 s for the same, because FAT does


class Outdated(SearError):
    """The output is not the one that the user was looking at."""


class Edited(SearError):
    """Somebody changed the output by hand, and the user has not agreed to lose that."""


@dataclass(frozen=True)
class Seen:
    """A photo as the user saw it. over_edit: they have agreed to replace an edit."""

    id: str
    revision: str
    over_edit: bool = False


class Choices:
    """Each method returns what the user should know. With `touch`, a file that changes is dated now."""

    def __init__(self, gallery: Gallery, renderer: Renderer, *, touch: bool = False) -> None:
        self._gallery, self._renderer, self._touch = gallery, renderer, touch

    def choose(self, seen: Seen, version: Version, order: Order | None = None) -> list[str]:
        order = order or Order()
        with self._gallery.writing():  # A refusal should not come only after a long rendering.
            shot = self._as_seen(seen)
        data, notes = self._file_of(shot, version, order)
        with self._changing(seen) as (record, shot, said):
            order.go_on()
            choice = version.to_json() | {"notes": notes}
            entry = _with(shot.entry, choice, [*_undo_of(shot), _as_it_is(shot)])
            if data is None:
                record.add(entry)
            else:
                self._write(shot, data, record, entry, said)
        return said

    def keep(self, seen: Seen, order: Order | None = None) -> list[str]:
        """Whatever the output holds, or is planned to, counts as reviewed. So does somebody's edit."""
        shot = self._gallery.inspect(seen.id)
        if shot.state != "edited":
            return self.choose(seen, shot.version, order)
        with self._changing(replace(seen, over_edit=True)) as (record, shot, said):
            choice = {**shot.version.to_json(), "notes": [], "edit": shot.held}
            record.add(_with(shot.entry, choice, [*_undo_of(shot), _as_it_is(shot)]))
        return said

    def undo(self, seen: Seen, order: Order | None = None) -> list[str]:
        shot, order = self._gallery.inspect(seen.id), order or Order()
        if not shot.entry.choice:
            raise UsageError(f"{shot.label}: there is no choice to undo")
        if not shot.undo_writes:
            with self._changing(replace(seen, over_edit=True)) as (record, shot, said):
                record.add(_undone(shot, record))
            return said
        if not _undo_of(shot):
            return self._undo_what_was_planned(seen, order)
        with self._changing(seen) as (record, shot, said):
            before = _undo_of(shot)[-1]
            # The record never learns the hash of an edit: a batch would take the file for its own.
            entry = _undone(shot, record) if before["held"] == before["written"] else None
            if before["held"] is None:
                self._set_aside(shot, said)
                shot.target.unlink(missing_ok=True)
            elif (data := Backups(shot).fetch(before["held"])) is None:
                raise PhotoError(
                    f"{shot.label}: the copy of the earlier file is gone; choose a version instead"
                )
            else:
                self._write(shot, data, record, entry, said, before["modified"])
        return said

    def recover(self) -> None:
        """Finish what a kill, or a store that could not be used, left undone."""
        for id in unsettled(self._gallery.folder):
            with contextlib.suppress(SearError, OSError), self._gallery.writing() as record:
                for warning in self._settle(record, id):
                    logging.getLogger("sear").warning(warning)

    def _undo_what_was_planned(self, seen: Seen, order: Order) -> list[str]:
        """A choice from a dry run displaced no file, so SEAR's own result has to be rendered."""
        with self._gallery.writing():
            shot = self._as_seen(seen)
        data, _ = self._file_of(shot, Version(tuple(shot.entry.item["trajectory"])), order)
        with self._changing(seen) as (record, shot, said):
            order.go_on()
            if data is None:
                record.add(_with(shot.entry, None, []))
            else:
                self._write(shot, data, record, _with(shot.entry, None, []), said)
        return said

    def _as_seen(self, seen: Seen) -> Shot:
        shot = self._gallery.inspect(seen.id)
        if shot.state == "missing" and os.path.lexists(shot.target):
            raise PhotoError(f"{shot.target}: it is not a file that can be read, and was left alone")
        if shot.revision != seen.revision:
            raise Outdated(f"{shot.label} has changed since it was shown. Look at it again.")
        if shot.state == "edited" and not seen.over_edit:
            raise Edited(f"{shot.label} was changed after SEAR wrote it.")
        return shot

    def _file_of(self, shot: Shot, version: Version, order: Order) -> tuple[bytes | None, list[str]]:
        """None if nothing has to be written. SEAR's own file comes from its copy, if there is one."""
        item, choice = shot.entry.item, shot.entry.choice
        if shot.state in ("intact", "planned") and version.looks_like(shot.version):
            return None, choice["notes"] if choice else []
        if shot.planned:
            toolbox.parsed(shot.label, version.steps)  # A wrong step is refused now, and not by the run.
            return None, []
        own = [before["written"] for before in _undo_of(shot) if not before["choice"]]
        if (
            own
            and version.looks_like(Version(tuple(item["trajectory"])))
            and (data := Backups(shot).fetch(own[0]))
        ):
            return data, []
        photo, pixels = self._renderer.render(shot, version, order)
        options = {key: shot.settings[key] for key in _FOR_THE_WRITER if key in shot.settings}
        data, notes = encode_photo(photo, pixels, **options)
        return data, [note for note in notes if note not in item["notes"]]

    @contextlib.contextmanager
    def _changing(self, seen: Seen) -> Iterator[tuple[Record, Shot, list[str]]]:
        with self._gallery.writing() as record:
            shot = self._as_seen(seen)
            said: list[str] = []
            marker = Backups(shot).unsettled
            try:
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()
                yield record, shot, said
            except OSError as error:
                raise PhotoError(f"{shot.target}: cannot be written: {cause(error)}") from error
            finally:
                with contextlib.suppress(OSError):  # It stays unsettled, for the next start.
                    said += self._settle(record, seen.id)

    def _set_aside(self, shot: Shot, said: list[str]) -> None:
        copy = Backups(shot).keep() if shot.held else None
        if shot.state == "edited":
            said.append(f"The edited file is kept as {copy}.")

    def _write(
        self,
        shot: Shot,
        data: bytes,
        record: Record,
        entry: Entry | None,
        said: list[str],
        modified: int | None = None,
    ) -> None:
        """Replace the output, and record `entry` as its author."""
        self._set_aside(shot, said)
        sha256 = hashlib.sha256(data).hexdigest()
        staged = stage(shot.target, data, like=shot.readers(shot.target.parent))
        try:
            if not self._touch and (modified := modified or _date_for(sha256, shot, record)):
                with contextlib.suppress(OSError):
                    os.utime(staged, ns=(time.time_ns(), modified))
            if not shot.run.get("settings", {}).get("strip_metadata", True):  # Its way up may change.
                said += Companions(record).refit(shot.input_path, shot.target, staged)
            if entry:
                record.add(replace(entry, output_content=Content(sha256, stamp(staged))))
            if digest(shot.target) != shot.held:  # An editor takes no lock, so this is looked at last.
                raise Outdated(f"{shot.label} changed just now, and was left alone.")
            staged.replace(shot.target)
        finally:
            discard(staged)

    def _settle(self, record: Record, id: str) -> list[str]:
        """Bring the record's last word, memory and the backups into line with what the output holds."""
        shot, said = self._gallery.inspect(id), []
        undo, foreign = _undo_of(shot), shot.state in ("edited", "missing") and not shot.keeps_edit
        if foreign and undo and undo[-1]["held"] == shot.held:
            record.add(_undone(shot, record))  # The edit or gap that the last choice was to replace is there.
            shot = self._gallery.inspect(id)
        elif shot.entry is not self._gallery.listed(id).entry:
            record.add(shot.entry)
        backups = Backups(shot)
        try:
            said += tell_memory(shot)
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


def _date_for(sha256: str, shot: Shot, record: Record) -> int | None:
    """Each version of an output has a date of its own, just after the others', so that a sync sees it."""
    contents = (entry.output_content for entry in record.attempts[shot.label].values())
    dates = {content.sha256: content.stamp[1] for content in contents if content and content.stamp}
    if sha256 in dates:
        return dates[sha256]
    if shot.state == "intact" and (now := stamp(shot.target)):
        dates[""] = now[1]
    return max(dates.values()) + _LATER if dates else None


def _as_it_is(shot: Shot) -> dict[str, Any]:
    """What an undo leads back to."""
    choice, found = shot.entry.choice, stamp(shot.target) if shot.held else None
    return {
        "held": shot.held,
        "modified": found and found[1],
        "written": shot.written,
        "choice": choice and {key: value for key, value in choice.items() if key != "undo"},
    }


def _undo_of(shot: Shot) -> list[dict[str, Any]]:
    return shot.entry.choice["undo"] if shot.entry.choice else []


def _undone(shot: Shot, record: Record) -> Entry:
    *earlier, before = _undo_of(shot) or [{"choice": None}]
    entry = _with(shot.entry, before["choice"], earlier)
    if shot.planned:
        return entry
    author = record.attempts[shot.label].get(before["written"])
    return replace(
        entry, output_content=author.output_content if author else Content(before["written"], None)
    )


def _with(entry: Entry, choice: dict[str, Any] | None, undo: list[dict[str, Any]]) -> Entry:
    item = {key: value for key, value in entry.item.items() if key != "chosen"}
    if choice:
        item["chosen"] = Version(tuple(choice["picked"]), choice["strength"]).steps
    return replace(entry, item=item, choice=choice and choice | {"undo": undo})
