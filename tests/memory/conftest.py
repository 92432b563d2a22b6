import pytest

from sear.memory import Memory
from tests.memory.toys import World


@pytest.fixture
def world(tmp_path):
    with Memory(tmp_path / "store") as memory:
        yield World(memory)
