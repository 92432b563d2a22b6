"""Exports: JSON Lines, after a line that gives the format and the number of records. They hold no pixels."""

import hashlib
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

from pydantic import ValidationError

from sear.errors import StoreError, UsageError
from sear.memory.store import corrections, prior
from sear.memory.store.records import FORMAT, RECORD, Comparison, Episode, Lesson, Overruling, Record
from sear.memory.store.tables import STARTER, Tables
from sear.memory.store.writeback import teach


def exported(records: Sequence[Record]) -> bytes:
    header = json.dumps({"sear_memory": FORMAT, "records": len(records)}).encode()
    return b"\n".join([header, *map(RECORD.dump_json, records), b""])


def write_export(path: Path, records: Sequence[Record], *, overwrite: bool = False) -> None:
    """Like the store, it is closed to other accounts."""
    from sear.files.access import NOBODY  # sear.files loads every image codec
    from sear.files.atomic import write_atomically

    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path}: is not a plain file; give the name of one")
        if path.exists() and not overwrite:
            raise UsageError(f"{path}: exists; use another name, or --overwrite")
        write_atomically(path, exported(records), like=NOBODY)
    except OSError as error:
        raise StoreError(f"{path}: cannot be written ({error.strerror})") from error


def read_export(path: Path) -> list[Record]:
    """Every record, or an error that names the first line at fault."""
    try:
        data = path.read_bytes()
        file = io.StringIO(data.decode(json.detect_encoding(data)), newline=None)
    except UnicodeError as error:
        raise StoreError(f"{path}: is no export of SEAR's memory: it is not text ({error})") from error
    except OSError as error:
        raise StoreError(f"{path}: cannot be read ({error.strerror})") from error
    expected = _announced(path, file.readline(4096))
    records = [_parsed(path, number, line) for number, line in enumerate(file, 2) if line.strip()]
    if len(records) != expected:
        raise StoreError(f"{path}: holds {len(records)} records, and its first line announces {expected}")
    return records


def starter() -> Iterator[Record]:
    """From the copy of memory_db/starter.jsonl that is installed with SEAR; read only when needed."""
    yield from read_export(_starter_file())


def starter_edition() -> str:
    try:
        return hashlib.sha256(_starter_file().read_bytes()).hexdigest()[:12]
    except OSError as error:
        raise StoreError(f"{_starter_file()}: cannot be read ({error.strerror})") from error


def adopt(tables: Tables, records: Iterable[Record], edition: str) -> None:
    """Take what the store lacks of a starter, and change nothing that it has.

    The starter's episodes count as older than the user's, so that they are the first to give way.
    """
    for record in records:
        if not isinstance(record, Episode):
            tables.put(tables.stored(record) or record)
        elif not tables.episode(record.name):
            tables.add_episode(record, number=STARTER + tables.tick())
    tables.write("starter", edition.encode())


def merge(tables: Tables, records: Sequence[Record]) -> dict[str, int]:
    """Return how many of each kind were taken. Merging the same records again changes nothing.

    New episodes teach the prior as if they had happened here. Then, of two versions of a lesson, the one
    with more evidence stays.
    """
    taken: Counter[str] = Counter()
    new = {r.name: r for r in records if isinstance(r, Episode) and not tables.read(f"name/{r.name}")}
    for episode in new.values():
        tables.add_episode(episode)
        taken[episode.kind] += 1
    if any(tables.keys("duel/")):
        teach(tables, new.values())
    for record in records:
        if not isinstance(record, Episode | Overruling):
            own = tables.stored(record)
            if own is None or _evidence(record) > _evidence(own):
                tables.put(record)
                taken[record.kind] += 1
    overrulings = sorted((r for r in records if isinstance(r, Overruling)), key=lambda r: r.number)
    for overruling in corrections.with_tasks(tables, overrulings):
        if not tables.stored(overruling):
            tables.put(replace(overruling, number=int(tables.tick())))
            taken[overruling.kind] += 1
    return dict(taken)


def _starter_file() -> Path:
    return Path(str(distribution("sear").locate_file("sear_memory_db/starter.jsonl")))


def _evidence(lesson: Lesson) -> int:
    """The photos behind it, by whichever of these fields it has."""
    return sum(getattr(lesson, name, 0) for name in ("count", "photos", "successes", "failures", "losses"))


def _announced(path: Path, line: str) -> int:
    try:
        header = json.loads(line)
        version, records = int(header["sear_memory"]), header.get("records")
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise StoreError(f"{path}: is no export of SEAR's memory") from error
    if not 1 <= version <= FORMAT:
        raise StoreError(f"{path}: has format {version}, from another SEAR (this one reads up to {FORMAT})")
    return records


def _parsed(path: Path, number: int, line: str) -> Record:
    try:
        record = RECORD.validate_json(line, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "json_invalid" and not line.endswith("\n"):
            raise StoreError(f"{path}, line {number}: the file was cut short in mid-record") from error
        place = ".".join(map(str, first["loc"]))
        raise StoreError(f"{path}, line {number}: {place}{': ' if place else ''}{first['msg']}") from error
    if isinstance(record, Comparison) and not prior.is_sound(record):
        raise StoreError(f"{path}, line {number}: no observations could have given this comparison's sums")
    return record
