"""What `restore` is given, as the pixels that the engine works on."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sear.files.photo import Photo
from sear.files.reading import read_photo
from sear.settings import Settings

Source = str | os.PathLike[str] | np.ndarray | Photo


@dataclass(frozen=True)
class Input:
    """pixels: H x W or H x W x 3. photo: the file that they came from, if any."""

    pixels: np.ndarray = field(repr=False)
    photo: Photo | None = None

    def finished(self, restored: np.ndarray) -> np.ndarray:
        """The engine's pixels, in the layout that the caller gets back."""
        return restored


def open_input(source: Source, settings: Settings | None = None) -> Input:
    settings = settings or Settings()
    if isinstance(source, np.ndarray):
        return Input(source)
    photo = (
        source
        if isinstance(source, Photo)
        else read_photo(Path(source), max_megapixels=settings.max_megapixels)
    )
    return Input(photo.pixels, photo)
