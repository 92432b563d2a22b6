"""Small pictures for the gallery, and the size of a photo's change as they show it."""

import threading
from pathlib import Path

import cv2
import numpy as np

from sear.files import Photo
from sear.files.reading import decode_photo
from sear.review import display, toolbox
from sear.review.cache import Cache
from sear.review.gallery import Shot

_ROOM, _AT_ONCE = 100 << 20, 2
_COMPARED = (96, 96)


class Thumbnails:
    def __init__(self, device: str) -> None:
        self._device = device
        self._made = Cache[bytes](_ROOM, len)
        self._decoding = threading.Semaphore(_AT_ONCE)

    def of(self, shot: Shot, abandoned: threading.Event | None = None) -> bytes:
        """Of the output; or of the input, with the tone and colour that a dry run has planned for it."""
        if shot.planned:
            key, make = (shot.original, shot.steps), lambda shot: _planned(shot, self._device)
        else:
            status, make = shot.target.stat(), _output
            key = shot.written, (f"{status.st_size} {status.st_ctime_ns} {status.st_mtime_ns}",)
        with self._decoding:
            if abandoned and abandoned.is_set():  # It was scrolled past.
                return b""
            return self._made.get((shot.id, key), lambda: make(shot))

    def of_input(self, shot: Shot, abandoned: threading.Event) -> bytes:
        with self._decoding:
            return (
                b"" if abandoned.is_set() else self._made.get((shot.id, shot.original), lambda: _input(shot))
            )

    def change(self, shot: Shot) -> float:
        """The root mean square of the difference from the input, where white is 1."""
        before, after = (
            cv2.resize(_decoded(shot, data).pixels, _COMPARED, interpolation=cv2.INTER_AREA)
            for data in (_input(shot), self.of(shot))
        )
        return float(np.sqrt(np.mean((np.atleast_3d(before) / 255 - np.atleast_3d(after) / 255) ** 2)))


def _input(shot: Shot) -> bytes:
    return display.thumbnail(Path(shot.entry.source), shot.read_input(), shot.settings["max_megapixels"])


def _output(shot: Shot) -> bytes:
    return display.thumbnail(shot.target, shot.read_output(), shot.settings["max_megapixels"])


def _planned(shot: Shot, device: str) -> bytes:
    if not (trajectory := tuple(s for s in toolbox.parsed(shot.label, shot.steps) if s.tool.is_global)):
        return _input(shot)
    from sear.review.engine import OpenPhoto

    small = _decoded(shot, _input(shot))
    return display.compact(small, OpenPhoto(small, device).sketch(trajectory))


def _decoded(shot: Shot, thumbnail: bytes) -> Photo:
    return decode_photo(Path(shot.label).with_suffix(""), thumbnail, max_megapixels=1, scale_for=None)
