import pytest

from benchmarks.memory_surprises import WITHOUT
from benchmarks.memory_toys import KINDS, installed
from sear.memory import Memory
from sear.plugins import registry
from tests.memory.toys import World


@pytest.fixture
def install():
    """Hides what is really installed. Call it with the plugins of a group, to put those in its place."""

    def install(**plugins):
        groups.update(plugins)
        registry.degradations.cache_clear()

    with installed(groups := {"degradations": KINDS}):
        yield install


@pytest.fixture
def no_workflows():
    with WITHOUT["workflows"]():
        yield


@pytest.fixture
def world(tmp_path, install):
    with Memory(tmp_path / "store") as memory:
        yield World(memory)
