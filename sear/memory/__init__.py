"""What worked on which damage."""

from sear.memory.records import Record
from sear.memory.store import Memory

__all__ = ["Memory", "Record"]
