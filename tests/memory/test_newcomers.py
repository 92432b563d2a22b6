import pytest

from benchmarks.memory_toys import levels_of, photo, tool
from sear import Tool
from sear.imaging.proxy import resize
from sear.memory.experience import TRIAL_PHOTOS
from sear.memory.store.records import Trial


def habit(world, **levels):
    for _ in range(12):
        world.restore(**levels)


def tried(world, done, name):
    return name in world.memory.episode(done.episode).tools


def test_a_better_tool_wins_its_place_from_a_long_habit(world):
    habit(world, noise=3, haze=2)
    world.tools.append(tool("perfect", "noise", lambda **_: {"noise": 0}, rank=9))
    assert not tried(world, world.restore(haze=2), "perfect")
    runs = [world.restore(noise=3, haze=2) for _ in range(TRIAL_PHOTOS + 3)]
    assert {(run.route, run.steps) for run in runs} == {("memory", ("perfect", "clear"))}
    assert runs[-1].calls == 2
    assert [(x.photos, x.wins) for x in world.memory.lessons() if isinstance(x, Trial)] == [(4, 4)]


@pytest.mark.parametrize(
    "change", [lambda noise, **_: {"noise": 0.8 * noise}, lambda **_: {}, lambda **_: 1 / 0]
)
def test_a_poor_an_idle_or_a_broken_tool_has_its_trial_and_is_then_left_out(world, change):
    habit(world, noise=3)
    world.tools.append(tool("new", "noise", change, rank=9))
    runs = [world.restore(noise=3) for _ in range(TRIAL_PHOTOS + 2)]
    assert {run.steps for run in runs} == {("strong",)}
    assert [tried(world, run, "new") for run in runs] == [True] * TRIAL_PHOTOS + [False] * 2


def test_a_new_tool_that_leads_meets_the_old_one_throughout_its_trial(world):
    habit(world, noise=3)
    world.tools.append(tool("new", "noise", lambda **_: {"noise": 0, "bait": 0.5}, rank=9))
    runs = [world.restore(noise=3) for _ in range(TRIAL_PHOTOS)]
    assert [(run.steps, tried(world, run, "strong")) for run in runs] == [(("new",), True)] * TRIAL_PHOTOS


def test_a_second_enlarger_is_tried(world):
    def cleaner(pixels, call):
        return resize(photo(**levels_of(pixels) | {"bait": 0.5}), 32, 32)

    world.settings = {"upscale": 2}
    habit(world)
    world.tools.append(Tool(name="second", task="low_resolution", scale=2, apply=cleaner, rank=9, cost=2))
    assert {world.restore().steps for _ in range(TRIAL_PHOTOS + 2)} == {("second",)}
