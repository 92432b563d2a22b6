import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from benchmarks.memory_toys import KINDS, array, tool
from sear import Finding, UsageError
from sear.memory import teach
from sear.memory.store.records import Overruling
from tests.command import sear
from tests.memory.records import overrule

SIMILAR = [{"noise": 3, "haze": 2}, {"noise": 2.6, "haze": 2.4}, {"noise": 3.4, "haze": 1.8}]
NEXT = {"noise": 2.9, "haze": 2.2}
BEST = ("strong", "clear")


def corrected(world, choices):
    """Return the photos, and the rules that each choice brought about."""
    photos = [world.restore(**levels) for levels in SIMILAR]
    return photos, [world.keep(done, choice) for done, choice in zip(photos, choices, strict=True)]


@pytest.mark.parametrize("choice", [("weak", "clear"), ("strong@0.5", "clear@0.5"), ("strong",), ()])
def test_the_third_correction_makes_a_rule_that_is_named_and_an_undo_ends_it(world, choice):
    photos, news = corrected(world, [choice] * 3)
    assert news[:2] == [[], []] and news[2] == world.memory.rules() != []
    assert world.keep(photos[2], choice) == []
    done = world.restore(**NEXT)
    assert (done.route, done.steps) == ("memory", choice)
    assert {*done.result.notes} == {f"follows your rule {rule.name}: {rule.text}" for rule in news[2]}
    assert world.restore(noise=3).steps == ("strong",)
    teach(world.memory, photos[0].result.to_json(), "absent.png", "")
    assert (world.memory.rules(), world.restore(**NEXT).steps) == ([], BEST)


def test_a_withheld_treatment_is_suggested_and_accepting_it_three_times_ends_the_rule(world):
    corrected(world, [("strong",)] * 3)
    for _ in range(3):
        done = world.restore(**NEXT)
        assert (done.steps, done.result.suggested) == (("strong",), BEST)
        world.keep(done, BEST)
    done = world.restore(**NEXT)
    assert (done.steps, done.result.suggested) == (BEST, ())


@pytest.mark.parametrize("settings", [{"effort": "thorough"}, {"assume": "haze"}])
def test_asking_for_it_brings_a_withheld_treatment_back_with_a_note(world, settings):
    corrected(world, [("weak",)] * 3)
    world.settings = settings
    done = world.restore(**NEXT)
    assert done.steps == ("weak", "clear")
    assert sum("aside" in note and "leave haze alone" in note for note in done.result.notes) == 1


def test_a_rule_holds_whichever_tools_went_with_the_step(world):
    corrected(world, [("strong",), ("weak",), ()])
    assert [rule.text[:16] for rule in world.memory.rules()] == ["leave haze alone"]
    assert world.restore(**NEXT).steps == ("strong",)


def test_a_lower_strength_carries_over_to_another_tool_and_does_not_compound(world):
    corrected(world, [("strong", f"clear@{share}") for share in (0.3, 0.7, 0.5)])
    assert world.restore(**NEXT, odd=1.5).steps == ("strong", "mild@0.5")
    for _ in range(3):
        done = world.restore(**NEXT)
        world.keep(done, ("strong", done.steps[1].partition("@")[0] + "@0.4"))
    assert world.restore(**NEXT).steps[1].endswith("@0.4")
    corrected(world, [BEST] * 3)
    assert world.memory.rules() == []


def test_a_second_look_does_not_undo_a_rule(world, install):
    install(degradations=[replace(kind, reveals=("noise",)) for kind in KINDS])
    corrected(world, [("clear",)] * 3)
    assert world.restore(**NEXT).steps == ("clear",)


def test_accepted_suggestions_are_then_carried_out(world, install):
    install(degradations=[replace(kind, sure=0.9) if kind.name == "haze" else kind for kind in KINDS])
    world.settings = {"expect": "mixed"}
    for level in (2, 2.4, 2.8):
        done = world.restore(haze=level)
        assert (done.steps, done.result.suggested) == ((), ("clear",))
        world.keep(done, ["clear"])
    assert world.restore(haze=2.2).steps == ("clear",)
    assert world.restore(haze=2.2, odd=1.5).steps == ("mild",)


def test_rules_are_listed_and_retracted_one_by_one(world, tmp_path):
    corrected(world, [()] * 3)
    store = ("--memory", tmp_path / "store")
    listed = map(json.loads, sear("memory", "rules", "--json", *store).stdout.splitlines())
    rules = {rule["degradation"]: rule for rule in listed}
    assert (rules.keys(), rules["noise"]["photos"]) == ({"noise", "haze"}, 3)
    assert [sear("memory", "retract", rules["noise"]["name"], *store).exit_code for _ in range(2)] == [0, 2]
    assert world.restore(**NEXT).steps == ("strong",)
    sear("memory", "retract", rules["haze"]["name"], *store)
    assert "no rule" in sear("memory", "rules", *store).stdout
    assert (world.restore(**NEXT).steps, world.memory.counts()["overruling"]) == (BEST, 0)


def test_a_forgotten_episode_still_teaches(world):
    photos = [world.restore(**levels) for levels in SIMILAR]
    world.memory.forget(everything=True)
    for done in photos:
        world.keep(done, ())
    assert world.restore(**NEXT).steps == ()


def test_one_overruling_outweighs_the_metrics_in_the_choice_between_rivals(world):
    names = [world.restore(**NEXT).episode for _ in range(4)]
    world.restore(**NEXT, odd=1.5)
    overrule(world.memory, names[0], ["strong", "mild"])
    replay = world.memory.episode(world.restore(**NEXT).episode).replay
    assert replay.workflow == world.workflows()["strong", "mild"].name


def test_an_episode_counts_once_and_agreeing_with_it_is_no_overruling(world):
    name = world.restore(**NEXT).episode
    for choice in [(), ("weak",), ()]:
        overrule(world.memory, name, choice)
    assert [x.chosen for x in world.memory.lessons() if isinstance(x, Overruling)] == [()]
    overrule(world.memory, name, BEST)
    assert world.memory.counts()["overruling"] == 0


def test_a_choice_whose_tool_has_gone_is_not_followed(world):
    corrected(world, [("weak", "clear")] * 3)
    world.tools = [tool for tool in world.tools if tool.name != "weak"]
    assert world.restore(**NEXT).steps == BEST


@pytest.mark.parametrize("choice", [["a b"], ["strong@0"], ["strong@2"], [""]])
def test_bad_input_is_explained(world, choice):
    with pytest.raises(UsageError, match="step"):
        world.keep(world.restore(noise=3), choice)


def treated_by_hand(world, install, folder, probability, steps):
    """Three hazy photos, in which the diagnoser sees too little to name it."""
    world.diagnoser = replace(world.diagnoser, diagnose=lambda *_: {"haze": Finding(probability, 2)})
    install(tools=world.tools)
    for level in (3, 3.2, 3.4):
        Image.fromarray((255 * array(haze=level)).astype("uint8")).save(path := folder / f"{level}.png")
        done = world.restore(path)
        assert (done.steps, done.episode) == ((), None)
        news = world.keep(done, steps, path)
    install(tools=[])
    return news


def test_where_nothing_was_found_a_rule_holds_for_photos_that_look_alike(world, install, tmp_path):
    (rule,) = treated_by_hand(world, install, tmp_path, 0.0, ["clear"])
    done = world.restore(haze=3.1)
    assert (done.route, done.steps, rule.name in done.result.notes[0]) == ("memory", ("clear",), True)
    assert world.restore(haze=0.5).steps == ()
    install(tools=world.tools)
    for number in range(3):
        world.keep(done, ["clear@0.5"], shutil.copy(tmp_path / "3.png", tmp_path / f"copy{number}.png"))
    install(tools=[])
    assert world.restore(haze=3.1).steps == ("clear@0.5",)
    world.settings = {"skip": "haze"}
    assert world.restore(haze=3.1).steps == ()


def test_or_for_photos_that_are_as_doubtful(world, install, tmp_path):
    treated_by_hand(world, install, tmp_path, 0.4, ["mild"])
    assert world.restore(haze=0.5).steps == ("mild",)


def test_the_look_alone_only_suggests_a_tool_that_works_on_detail(world, install, tmp_path):
    world.tools.append(tool("polish", "haze", lambda **_: {"haze": 0}, is_global=False))
    treated_by_hand(world, install, tmp_path, 0.0, ["polish"])
    done = world.restore(haze=3.1)
    assert (done.steps, done.result.suggested) == ((), ("polish",))
