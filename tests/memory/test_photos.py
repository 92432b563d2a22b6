"""With the built-in tools."""

import sear
from sear.bench.metrics import psnr
from sear.memory import Memory
from sear.memory.store.transfer import starter
from sear.memory.toolbox import Toolbox
from sear.plugins.registry import Registry
from sear.settings import home


def test_the_second_time_comes_from_memory_with_fewer_calls(damaged, tmp_path):
    first, second = (sear.restore(damaged("haze+noise"), memory=tmp_path) for _ in range(2))
    assert (first.route, second.route) == ("search", "memory")
    assert second.tool_calls < first.tool_calls / 2
    assert psnr(first.image, second.image) > 40
    with Memory(tmp_path) as memory:
        assert memory.episode(second.episode).steps == second.trajectory
        assert len(memory.crops(first.episode)) < 600_000


def test_the_original_of_a_small_photo_is_its_plainest_enlargement(damaged, tmp_path):
    with sear.Restorer(sear.Settings(memory=tmp_path, effort="fast")) as restorer, Memory(tmp_path) as memory:
        image = damaged("noise")[:48, :48]
        for _ in range(3):
            memory.overrule(restorer.restore(image).episode, [])
        assert restorer.restore(image).trajectory == ("lanczos-x4",)


def test_the_starter_is_current_and_spares_the_first_photo_a_search(damaged):
    scorers = [(Registry(sear.Scorer)[name], weight) for name, weight in sear.Settings().scorers.items()]
    toolbox, records = Toolbox(Registry(sear.Tool), scorers), list(starter())
    assert {(record.reward, *toolbox.outdated(record)) for record in records} == {(toolbox.reward,)}
    result = sear.restore(damaged("rain+haze"))
    assert (result.route, len(result.trajectory)) == ("memory", 2)
    with Memory(home() / "memory") as memory:
        assert [case.name for case in memory.cases()] == [result.episode]
