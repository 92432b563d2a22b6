"""What the restorer needs of memory."""

from sear.learning.experience import Experience
from sear.learning.visit import Visit
from sear.memory import open_memory

__all__ = ["Experience", "Visit", "open_memory"]
