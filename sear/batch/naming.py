"""Which output belongs to which input. No two photos share one, in this run or across runs."""

import itertools
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from sear.batch.job import digest
from sear.batch.record import Entry, Record
from sear.files.finding import Source, real
from sear.files.writing import suffix_for


def absolute(path: Path) -> str:
    """How the record knows an input. A link keeps its own name, as it gets its own output."""
    return str(real(path.parent) / path.name)


def assign_names(sources: Sequence[Source], format: str | None, record: Record) -> list[str]:
    """Each source's output, as a path within the folder.

    In order of precedence a name goes to the photo that had it before, to one whose own name it is, and to
    one that needs it because of `format`. Those left over get `a-jpg.png` or `a-2.png`.
    """
    ignores_case = record.path.with_name(record.path.name.upper()).exists()

    def key(name: str) -> str:
        return unicodedata.normalize("NFC", name.casefold() if ignores_case else name)

    paths = [absolute(source.path) for source in sources]
    present = set(paths)
    owners = {key(name): entry for name, attempts in record.attempts.items() for entry in attempts.values()}
    owners |= {key(name): plan for name, plan in record.plans.items()}
    folder = record.folder
    names: dict[int, str] = {}
    taken: set[str] = set()

    def is_free(index: int, name: str) -> bool:
        owner = owners.get(key(name))
        if key(name) in taken or owner is None or owner.source == paths[index]:
            return key(name) not in taken
        in_use = os.path.lexists(folder / name) or (owner.planned and os.path.lexists(owner.source))
        return owner.source not in present and (not in_use or _has_moved(owner, sources[index].path))

    def take(index: int, name: str) -> None:
        names[index] = name
        taken.add(key(name))

    previous: dict[str, list[str]] = {}
    for owner in owners.values():
        previous.setdefault(owner.source, []).append(str(owner.name))
    for index, source in enumerate(sources):
        for name in previous.get(paths[index], ()):
            if _is_candidate(name, source, format):
                take(index, name)
    waiting = [index for index in range(len(sources)) if index not in names]
    waiting.sort(key=lambda index: suffix_for(sources[index].path, format) != sources[index].relative.suffix)
    for index in waiting:
        if is_free(index, name := next(_candidates(sources[index], format))):
            take(index, name)
    for index in waiting:
        if index not in names:
            take(index, next(name for name in _candidates(sources[index], format) if is_free(index, name)))
    return [names[index] for index in range(len(sources))]


def _has_moved(owner: Entry, path: Path) -> bool:
    """A plan whose input is still there keeps its name: a copy gets another."""
    if owner.planned and os.path.lexists(owner.source):
        return False
    return owner.source_content is not None and owner.source_content.sha256 == digest(path)


def _candidates(source: Source, format: str | None) -> Iterator[str]:
    relative, suffix = source.relative, suffix_for(source.path, format)
    stem = (relative.parent / relative.stem).as_posix()
    yield stem + suffix
    if relative.suffix not in ("", suffix):
        yield f"{stem}-{relative.suffix[1:]}{suffix}"
    yield from (f"{stem}-{number}{suffix}" for number in itertools.count(2))


def _is_candidate(name: str, source: Source, format: str | None) -> bool:
    path, relative = Path(name), source.relative
    stems = (path.stem, path.stem.rpartition("-")[0])
    return (
        path.parent == relative.parent
        and path.suffix == suffix_for(source.path, format)
        and relative.stem in stems
    )
