"""With what is really installed. Nothing here depends on what the networks say."""

import numpy as np

import sear
from sear.memory import Memory
from sear.memory.store.records import Workflow
from sear.memory.store.transfer import starter
from sear.settings import home
from tests.memory.records import overrule


def test_the_original_of_a_small_photo_is_its_plainest_enlargement(damaged, tmp_path):
    settings = sear.Settings(memory=tmp_path, effort="fast", only="low_resolution")
    with sear.Restorer(settings) as restorer, Memory(tmp_path) as memory:
        image = damaged("noise")[:32, :32]
        for _ in range(3):
            overrule(memory, restorer.restore(image).episode, [])
        assert restorer.restore(image).trajectory == ("lanczos-x4",)


def test_the_default_store_begins_as_the_starter_and_keeps_small_crops(photo):
    result = sear.restore((photo * 0.2).astype(np.uint8), only="dark", assume="dark", effort="fast")
    with Memory(home() / "memory") as memory:
        assert {x.name for x in starter() if isinstance(x, Workflow)} & {
            x.name for x in memory.lessons() if isinstance(x, Workflow)
        }
        assert [case.name for case in memory.cases()] == [result.episode] == [memory.query()[0].name]
        assert 0 < len(memory.crops(result.episode)) < 600_000
