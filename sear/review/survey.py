"""What a card needs that is not in the record: the output's state, and perhaps the size of the change."""

import contextlib
import time
from dataclasses import replace

from sear.batch.job import stamp
from sear.errors import SearError
from sear.review.gallery import Gallery, Shot
from sear.review.thumbnails import Thumbnails

_PATIENCE = 1.0  # seconds of reading files, after which a listing goes out with what is known


class Survey:
    """Each file is read once, and only where its size and date do not vouch for it."""

    def __init__(self, gallery: Gallery, thumbnails: Thumbnails) -> None:
        self._gallery, self._thumbnails = gallery, thumbnails
        self._held: dict[object, str | None] = {}
        self._changes: dict[object, float] = {}

    def shots(self) -> tuple[list[Shot], int]:
        """All of them, and how many have yet to be read. The next call goes on with those."""
        deadline = time.monotonic() + _PATIENCE
        looks = [self._look(shot, deadline) for shot in self._gallery.shots().values()]
        return [shot for shot, _ in looks], sum(not complete for _, complete in looks)

    def inspect(self, id: str) -> Shot:
        shot = self._gallery.inspect(id)
        return replace(shot, change=self._change(shot, patient=True) or 0.0)

    def _look(self, shot: Shot, deadline: float) -> tuple[Shot, bool]:
        patient, complete = time.monotonic() < deadline, True
        if (content := shot.entry.output_content) and (found := stamp(shot.target)):
            seen = shot.id, content.sha256, *found
            if found != content.stamp and seen not in self._held and patient:
                self._held[seen] = self._gallery.inspect(shot.id).held
            complete = found == content.stamp or seen in self._held
            shot = replace(shot, held=self._held.get(seen, content.sha256))
        change = self._change(shot, patient)
        return replace(shot, change=change or 0.0), complete and change is not None

    def _change(self, shot: Shot, patient: bool) -> float | None:
        item = shot.entry.item
        if item.get("change") is not None or not item["trajectory"]:
            return item.get("change") or 0.0
        key = shot.id, shot.original, tuple(item["trajectory"])
        if key not in self._changes and patient:
            change = 0.0
            with contextlib.suppress(SearError, OSError):  # The photo's own page says what is wrong.
                change = self._thumbnails.change(shot)
            self._changes[key] = change
        return self._changes.get(key)
