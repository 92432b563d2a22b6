"""Which store the settings name."""

from sear.memory.store.memory import Memory
from sear.memory.store.transfer import starter, starter_edition
from sear.settings import Settings, home, store_for


def open_memory(settings: Settings) -> Memory | None:
    """The store that a run with these settings learns in, if any."""
    return named_memory(settings) if store_for(settings) else None


def named_memory(settings: Settings) -> Memory:
    if settings.memory:
        return Memory(settings.memory, (), settings.memory_episodes)
    return Memory(home() / "memory", starter(), settings.memory_episodes, starter_edition())
