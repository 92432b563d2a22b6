"""From format 1, which knew eight degradations by their place, to format 2, which names them.

The defaults in `records` give every record of format 1 its meaning. What is left is to file the episodes
by name, and to tell the overrulings what their tools are for.
"""

from sear.memory.store import corrections
from sear.memory.store.records import RECORD, Episode, Overruling
from sear.memory.store.tables import LESSONS, Tables


def migrate(old: Tables, new: Tables) -> None:
    """Format 1 has no checksum, so every record is read, and the episodes are counted."""
    for key, value in old.items():
        kind, _, rest = key.decode().partition("/")
        if kind == "episode" or kind in LESSONS:
            record = RECORD.validate_json(value)
            if isinstance(record, Episode):
                new.add_episode(record, number=rest.partition("/")[0])
            else:
                new.put(record)
        elif kind in ("case", "evolution", "clock") and b"\0" not in key + value:
            new.write(key.decode(), value)
        elif kind not in ("name", "count", "format"):
            raise ValueError(f"the entry {key[:40]!r} cannot be read")
    if new.counter("count") != old.counter("count"):
        raise ValueError(f"it holds {new.counter('count')} of its {old.counter('count')} episodes")
    for overruling in corrections.with_tasks(new, new.all(Overruling)):
        new.put(overruling)
