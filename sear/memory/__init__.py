"""What happened to which damage, and what was learned from it. Nothing here touches a tool or a pixel."""

from sear.memory.opening import open_memory
from sear.memory.store import Memory

__all__ = ["Memory", "open_memory"]
