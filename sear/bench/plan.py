"""What a benchmark measures, apart from the settings of the restorer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from sear.bench.metrics import Convention
from sear.errors import UsageError

INPUT, SEAR = "Input", "SEAR"  # the two methods that no folder holds


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The options of `sear bench`, which `docs/bench.md` describes.

    holds: what the folder holds when there is no `truth`. By default its layout decides.
    results: other methods' folders, by their names.
    """

    folder: Path
    truth: Path | None = None
    holds: Literal["clean", "real"] | None = None
    results: dict[str, Path] = field(default_factory=dict)
    no_restore: bool = False
    mixes: tuple[str, ...] = ()
    per_mix: PositiveInt | None = None
    shuffle: bool = False
    metrics: tuple[str, ...] = ()
    convention: Convention = field(default_factory=Convention)
    baseline: str | None = None

    @property
    def methods(self) -> list[str]:
        return [INPUT, *([] if self.no_restore else [SEAR]), *self.results]


def methods_in(results: Sequence[str]) -> dict[str, Path]:
    """Each is NAME=DIR, or a folder whose name serves. Folders of one name go by where their paths differ."""
    split = [("", text) if "=" not in text or Path(text).exists() else text.split("=", 1) for text in results]
    folders = [Path(os.path.expanduser(folder)) for _, folder in split]  # noqa: PTH111
    paths = [Path(os.path.abspath(folder)).parts[::-1] for folder in folders]  # noqa: PTH100
    methods: dict[str, Path] = {}
    for (name, _), folder, parts in zip(split, folders, paths, strict=True):
        own = (
            part for i, part in enumerate(parts) if sum(other[i : i + 1] == (part,) for other in paths) == 1
        )
        taken, usual = [method.casefold() for method in (INPUT, SEAR, *methods)], next(own, parts[0])
        name = name or (f"{folder.as_posix()}/" if usual.casefold() in taken else usual)
        if name.casefold() in taken:
            raise UsageError(f"--results {folder}: the name {name} is taken; write --results NAME={folder}")
        methods[name] = folder
    return methods
