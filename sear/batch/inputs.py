"""The photos that a batch reads, and the places where it must not write."""

import functools
import logging
import os
from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path

from sear.batch.record import RECORD, read_record
from sear.errors import UsageError
from sear.files.access import Readers, make_folder, readers_of
from sear.files.finding import Source, find_photos, identity, is_folder, real


class Inputs:
    """named: the paths that were given. sources: the photos in them. passed_over: how many other files."""

    def __init__(self, paths: Sequence[Path], output: Path) -> None:
        self.named = [Path(path) for path in paths if identity(Path(path)) != identity(output)]
        # On its second run, `sear restore * -o out` names the output among its inputs.
        if len(self.named) < len(paths) and not (self.named and (output / RECORD.parent).exists()):
            raise UsageError(f"{output}: the output folder is also an input; SEAR never writes over an input")
        found = find_photos(self.named, exclude=output)
        self.sources = _without_outputs(found.sources, {real(path) for path in self.named})
        self.passed_over = found.passed_over + len(found) - len(self.sources)
        self._files = {identity(path) for path in found}
        folders = [real(path) for path in self.named if is_folder(path)]
        self._folders = [folder for folder in folders if not real(output).is_relative_to(folder)]

    def readers(self, output: Path) -> Readers:
        """Those who may read every photo, and so the record of them all."""
        return readers_of(filter(os.path.exists, (source.path for source in self.sources)), output)

    def make_output(self, output: Path) -> None:
        """A new output folder shows the photos' names only to those who may list the inputs' folders."""
        folders = (path if is_folder(path) else path.parent for path in self.named if os.path.lexists(path))
        make_folder(output, readers_of(folders, output.parent))

    def include(self, target: Path) -> bool:
        """Whether a file there would be an input, or lie among them."""
        return identity(target) in self._files or any(map(real(target.parent).is_relative_to, self._folders))


def mirror_folders(source: Source, output: Path) -> None:
    """Make the folders of its output, each as private as the one that it mirrors."""
    inner = source.relative.parents[:-1]
    for folder, model in reversed(list(zip(inner, source.path.parents, strict=False))):
        if not is_folder(output / folder):
            make_folder(output / folder, readers_of([model], (output / folder).parent))


def _without_outputs(sources: Sequence[Source], named: set[Path]) -> tuple[Source, ...]:
    """Earlier runs' outputs below an input folder are left out, unless they were asked for by name."""
    written_in, left_out, kept = functools.cache(_written_in), Counter[Path](), []
    for source in sources:
        below = source.path.parents[: max(0, len(source.relative.parts) - 1)]
        folder = next((f for f in below if source.path.relative_to(f).as_posix() in written_in(f)), None)
        if folder is None or named & {real(folder), real(source.path.parent), real(source.path)}:
            kept.append(source)
        else:
            left_out[folder] += 1
    for folder, count in left_out.items():
        message = "%s: passing over what an earlier run wrote there (%d); name the folder to restore it again"
        logging.getLogger("sear").warning(message, folder, count)
    return tuple(kept)


def _written_in(folder: Path) -> Container[str]:
    try:
        return set(read_record(folder).attempts) if os.path.lexists(folder / RECORD) else ()
    except UsageError as error:
        logging.getLogger("sear").warning("the photos beside this record count as inputs: %s", error)
        return ()
