from types import SimpleNamespace

import pytest

from sear.memory import Memory
from sear.plugins import registry
from tests.memory.toys import KINDS, World


class Point(SimpleNamespace):
    __hash__ = object.__hash__


@pytest.fixture
def install(monkeypatch):
    """Hides what is really installed. Call it with the plugins of a group, to put those in its place."""
    groups = {}

    def entry_points(group):
        return [Point(name="toys", dist=None, load=lambda: groups.get(group.removeprefix("sear."), []))]

    def install(**plugins):
        groups.update(plugins)
        registry.degradations.cache_clear()

    monkeypatch.setattr(registry, "entry_points", entry_points)
    install(degradations=KINDS)
    yield install
    registry.degradations.cache_clear()


@pytest.fixture
def world(tmp_path, install):
    with Memory(tmp_path / "store") as memory:
        yield World(memory)
