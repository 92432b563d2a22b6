"""The records that the default store starts with: JSON Lines, after a line that gives the format."""

import json
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

from sear.memory.records import Record
from sear.memory.store import FORMAT


def read_starter() -> list[Record]:
    """From the copy of memory_db/starter.jsonl that is installed with SEAR."""
    path = Path(str(distribution("sear").locate_file("sear_memory_db/starter.jsonl")))
    return [Record.from_json(line) for line in path.read_text("utf-8").splitlines()[1:]]


def write_starter(path: Path, records: Iterable[Record]) -> None:
    lines = [json.dumps({"format": FORMAT}), *(record.to_json() for record in records)]
    path.write_text("\n".join(lines) + "\n", "utf-8")
