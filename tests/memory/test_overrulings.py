import pytest

from sear import Settings, UsageError
from sear.memory.store.records import Overruling

SIMILAR = [{"noise": 3, "haze": 2}, {"noise": 2.6, "haze": 2.4}, {"noise": 3.4, "haze": 1.8}]
NEXT = {"noise": 2.9, "haze": 2.2}
BEST = ("strong", "clear")


def overruled(world, choices):
    names = [world.restore(**levels).episode for levels in SIMILAR]
    for name, choice in zip(names, choices, strict=False):
        world.memory.overrule(name, choice)
    return names


@pytest.mark.parametrize("choice", [("weak", "clear"), ("strong@0.5", "clear@0.5"), ()])
def test_after_three_overrulings_the_next_such_photo_follows_and_a_retraction_undoes_it(world, choice):
    names = overruled(world, [choice] * 3)
    lessons, done = world.memory.lessons(), world.restore(**NEXT)
    assert (done.route, done.steps) == ("memory", choice)
    assert "what you chose" in done.selector.evaluator.notes[0]
    assert world.memory.lessons() == lessons
    assert world.restore(noise=3).steps == ("strong",)
    assert [world.memory.retract(names[0]) for _ in range(2)] == [True, False]
    assert world.restore(**NEXT).steps == BEST


def test_a_thorough_run_searches_familiar_damage_but_follows_the_user(world):
    world.restore(**NEXT)
    assert world.restore(**NEXT).route == "memory"
    world.settings = Settings(effort="thorough")
    assert world.restore(**NEXT).route == "search"
    overruled(world, [("weak", "clear")] * 3)
    assert world.restore(**NEXT).steps == ("weak", "clear")


def test_it_holds_when_each_photo_is_overruled_before_the_next_is_restored(world):
    for levels in SIMILAR:
        world.memory.overrule(world.restore(**levels).episode, ["weak", "mild"])
    assert world.restore(**NEXT).steps == ("weak", "mild")


def test_differing_choices_give_the_commonest_at_its_middle_strength(world):
    overruled(world, [("strong@0.3", "clear"), ("strong@0.7", "clear"), ("strong@0.5", "clear")])
    assert world.restore(**NEXT).steps == ("strong@0.5", "clear")
    overruled(world, [(), (), ()])
    assert world.restore(**NEXT).steps == ()


def test_one_overruling_outweighs_the_metrics_in_the_choice_between_rivals(world):
    names = [world.restore(**NEXT).episode for _ in range(4)]
    world.restore(**NEXT, odd=1.5)
    world.memory.overrule(names[0], ["strong", "mild"])
    replay = world.memory.episode(world.restore(**NEXT).episode).replay
    assert replay.workflow == world.workflows()["strong", "mild"].name


def test_an_episode_counts_once_and_agreeing_with_it_is_no_overruling(world):
    name = world.restore(**NEXT).episode
    for choice in [(), ("weak",), ()]:
        world.memory.overrule(name, choice)
    assert [x.chosen for x in world.memory.lessons() if isinstance(x, Overruling)] == [()]
    world.memory.overrule(name, BEST)
    assert world.memory.counts()["overruling"] == 0


def test_a_choice_whose_tool_has_gone_is_not_followed(world):
    overruled(world, [("weak", "clear")] * 3)
    world.tools = [tool for tool in world.tools if tool.name != "weak"]
    assert world.restore(**NEXT).steps == BEST


@pytest.mark.parametrize("choice", [["a b"], ["strong@0"], ["strong@2"], [""], "strong"])
def test_bad_input_is_explained(world, choice):
    with pytest.raises(UsageError, match="step"):
        world.memory.overrule(world.restore(noise=3).episode, choice)
    with pytest.raises(UsageError, match="no episode"):
        world.memory.overrule("absent", [])
