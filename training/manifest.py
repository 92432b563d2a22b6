"""The list of the training photos, with the source, licence and subject of each."""

import csv
import functools
import os
from pathlib import Path

from PIL import Image

MANIFEST = Path(__file__).with_name("photos.tsv")


@functools.cache
def rows() -> dict[str, dict[str, str]]:
    """By the file's name without its ending, so that a copy in another format is known too."""
    with MANIFEST.open(encoding="utf-8", newline="") as file:
        return {Path(row["file"]).stem: row for row in csv.DictReader(file, delimiter="\t")}


def files_in(folder: Path) -> list[Path]:
    """Through subfolders and links, without hidden files."""
    if not folder.is_dir():
        raise SystemExit(f"{folder}: no such folder")
    found = (Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names)
    return sorted(p for p in found if not any(part.startswith(".") for part in p.relative_to(folder).parts))


def pictures_in(folder: Path) -> list[Path]:
    readable = {ending for ending, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    return [path for path in files_in(folder) if path.suffix.lower() in readable]


def subjects(paths: list[Path]) -> list[str]:
    """What each photo shows. Outside the manifest, names that differ only in a last digit are one subject."""
    return [
        rows()[stem]["subject"] if stem in rows() else stem[:-1] if stem[-3:].isdigit() else stem
        for stem in (path.stem for path in paths)
    ]
