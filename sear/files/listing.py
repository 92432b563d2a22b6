"""Which of a folder's files belong to which photo, going by their names."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sear.files.formats import PHOTO_SUFFIXES

RECIPES = (".pp3", ".dop")  # RawTherapee's and DxO's

_AFTER_THE_NAME = (".xmp", ".json", *RECIPES)
_AFTER_THE_STEM = (".xmp", ".json", ".aae", ".wav", ".mov", ".mp4", ".mp")
_LONGEST_CLIP = 100 << 20  # bytes; a larger video is no live photo's
TAKEOUT, _TAKEOUT_LENGTH = ".supplemental-metadata", 46


class Listing:
    """A folder as it was when this was made. One that cannot be listed counts as empty."""

    def __init__(self, folder: Path, paths: Iterable[Path] | None = None) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        with contextlib.suppress(OSError):
            for path in sorted(folder.iterdir()) if paths is None else paths:
                self._by_stem[path.stem].append(path)

    def twins(self, photo: str) -> list[Path]:
        """The other photos with its stem, such as the RAW of a camera's JPEG."""
        return [path for path in self._with(Path(photo).stem, PHOTO_SUFFIXES) if path.name != photo]

    def companions(self, photo: str) -> list[Path]:
        """Sidecars, Google Takeout's JSON, Apple's edits, a live photo's video and a voice memo."""
        stem = Path(photo).stem
        found = self._with(photo, _AFTER_THE_NAME) + self._with(stem, _AFTER_THE_STEM)
        found += [path for path in self._with(Path(stem).stem, [".mp"]) if path.name == stem]  # a.MP.jpg's
        found += self._with(re.sub(r"^IMG_(?=\d)", "IMG_O", stem), [".aae"])
        found += [path for spelling in _takeout_stems(photo) for path in self._with(spelling, [".json"])]
        return [path for path in dict.fromkeys(found) if path.name != photo and _may_go_along(path)]

    def _with(self, stem: str, suffixes: Iterable[str]) -> list[Path]:
        return [path for path in self._by_stem.get(stem, ()) if path.suffix.lower() in suffixes]


def _takeout_stems(photo: str) -> list[str]:
    """Google cuts the names short, and puts a duplicate's number last: `a(1).jpg` has `a.jpg(1).json`."""
    readings = [(photo, "")]
    if numbered := re.fullmatch(r"(.*)(\(\d+\))(\.\w+)", photo):
        readings.append((numbered[1] + numbered[3], numbered[2]))
    return [
        (name + TAKEOUT)[:length] + number
        for name, number in readings
        for length in (_TAKEOUT_LENGTH, *range(len(name), len(name + TAKEOUT) + 1))
    ]


def _may_go_along(path: Path) -> bool:
    try:
        return os.path.isfile(path) and path.stat().st_size <= _LONGEST_CLIP  # noqa: PTH113
    except OSError:
        return False
