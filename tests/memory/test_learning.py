from dataclasses import replace

import pytest
import torch

from sear import Finding, Restorer, Scorer, Settings
from sear.memory import Memory
from sear.memory.mechanisms import Mechanisms
from sear.memory.store import pitfalls, workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.prior import Prior
from sear.memory.store.records import Duel, Link, Pitfall
from tests.memory.toys import DIAGNOSER, KINDS, SCORER, TOOLS, World, array, tool

BEST = ("strong", "clear")


def rules(world):
    return {x.option: x for x in world.memory.lessons() if isinstance(x, Pitfall) and pitfalls.is_rule(x)}


def test_an_episode_holds_what_was_tried_and_a_neighbour_replays_its_workflow(world):
    first, second = world.restore(noise=3, haze=2), world.restore(noise=2.4, haze=2.3)
    assert (first.route, first.steps, second.route, second.steps) == ("search", BEST, "memory", BEST)
    assert second.calls == 2 < first.calls
    episode = world.memory.episode(first.episode)
    assert episode.rewards == pytest.approx((2.7, 1.74), abs=0.1)
    assert dict(episode.tried)[("harsh", "clear")] < dict(episode.tried)[BEST]
    assert (episode.verdict, set(episode.votes.values())) == ("accepted", {"for"})
    workflow = world.workflows()[BEST]
    assert (workflow.successes, [(link.checked, link.passed) for link in workflow.links]) == (2, [(1, 1)] * 2)
    assert "strong, clear held on noise+haze in 2 of 2" in workflows.sentence(workflow)


def test_other_damage_is_searched(world):
    world.restore(noise=3)
    assert world.restore(haze=3).route == "search"


def test_leaving_a_photo_alone_is_remembered_but_not_where_a_step_pays(world):
    world.tools = [tool for tool in world.tools if tool.name == "clear"]
    first, second = (world.restore(haze=2, odd=1) for _ in range(2))
    assert (first.route, first.steps, second.route, second.steps) == ("search", (), "memory", ())
    world.memory.forget(everything=True)
    world.restore(haze=2, odd=0.9)
    assert world.restore(haze=2).steps == ("clear",)


def test_the_prior_makes_a_miss_cheaper_and_no_worse(world):
    world.memory.mechanisms = Mechanisms(workflows=False)
    runs = [world.restore(noise=2 + i / 10, haze=2) for i in range(12)]
    assert {(run.route, run.steps) for run in runs} == {("search", BEST)}
    assert runs[-1].calls < 0.6 * runs[0].calls


def test_the_prior_depends_on_the_damage(world):
    world.tools.append(tool("fine", "noise", lambda noise, **_: {"noise": max(0, noise - 1.5) * 1.2}))
    world.memory.mechanisms, world.settings = (
        Mechanisms(workflows=False),
        {"effort": "thorough"},
    )
    for level in (1, 4, 1.4, 3.6) * 3:
        world.restore(noise=level)
    duels = [lesson for lesson in world.memory.lessons() if isinstance(lesson, Duel)]
    low, high = (
        Prior(duels, Fingerprint({"noise": (1, n)})).margin("noise", "fine", "strong", 0) for n in (1, 4)
    )
    assert high.mean < low.mean - 0.3


def test_a_step_that_earns_much_less_than_usual_meets_a_rival(world):
    world.restore(haze=3)
    done = world.restore(haze=3, odd=0.7)
    assert (done.route, done.steps, done.calls) == ("memory", ("mild",), 2)
    assert not world.memory.episode(done.episode).replay.held


def test_a_failed_step_is_replanned_from_the_last_good_prefix(world):
    world.memory.mechanisms = Mechanisms(challenges=False)
    world.restore(noise=3, haze=2)
    done = world.restore(noise=3, haze=2, odd=1.5)
    episode = world.memory.episode(done.episode)
    assert (done.route, done.steps) == ("search", ("strong", "mild"))
    assert all(steps[0] == "strong" for steps, _ in episode.tried if steps)
    assert (episode.replay.held, episode.replay.checks) == (False, {"strong": True, "clear": False})
    assert [link.passed for link in world.workflows()[BEST].links] == [1, 0]
    assert set(world.workflows()) == {BEST, done.steps}


def test_replanning_drops_a_stage_whose_fault_the_good_steps_removed(world):
    world.memory.mechanisms = Mechanisms(challenges=False)
    world.restore(noise=3, haze=2)
    cure = tool("strong", "noise", lambda **_: {"noise": 0, "haze": 0.1})
    world.change("strong", apply=cure.apply)
    done = world.restore(noise=3, haze=2, odd=3)
    assert done.steps == ("strong",)
    assert "mild" not in world.memory.episode(done.episode).tools


def test_a_step_that_pays_only_later_is_replayed(world):
    world.tools = [
        tool("dig", "noise", lambda noise, **_: {"noise": noise + 0.3, "odd": 1}),
        tool(
            "mine",
            "haze",
            lambda odd, haze, **_: {"noise": 0, "haze": 0} if odd > 0.5 else {"haze": haze / 2},
        ),
    ]
    first, second = (world.restore(noise=2, haze=2) for _ in range(2))
    assert (first.steps, second.steps, second.route) == (("dig", "mine"), ("dig", "mine"), "memory")


@pytest.mark.parametrize("planted", ["harsh", "weak"])
def test_a_planted_bad_workflow_is_demoted_within_three_uses_and_harms_no_photo(world, planted):
    world.restore(noise=3)
    good = world.workflows()["strong",]
    bad = replace(good, links=(Link(planted, 9.0, 999, 999),), tools={planted: ("noise", "1")})
    bad = replace(bad, successes=999, trust=1.0, origin="widening")
    for _ in range(3):
        # With no rival to fall back on, only its own record can stop it.
        world.memory.amend([w for w in world.workflows().values() if w.name != bad.name], [bad])
        assert world.restore(noise=3).steps == ("strong",)
        bad = world.workflows()[planted,]
    assert not workflows.is_trusted(bad)
    assert world.memory.episode(world.restore(noise=3).episode).replay.workflow != bad.name


def test_rivals_are_ranked_by_similarity_value_and_frequency_with_a_bonus_for_the_new(world):
    world.restore(noise=3)
    usual, damage = (
        replace(world.workflows()["strong",], successes=4, failures=4),
        Fingerprint({"noise": (1, 3)}),
    )
    others = {
        "far": replace(usual, low=(2, *usual.low[1:]), high=(2, *usual.high[1:])),
        "poor": replace(usual, links=(Link("strong", 0.1),)),
        "rare": replace(usual, successes=1, failures=7),
        "worn": replace(usual, failures=40),
    }
    merit = {name: workflows.merit(w, damage, [usual]) for name, w in others.items()}
    assert max(merit.values()) < workflows.merit(usual, damage, [usual])


def test_a_fooled_scorer_does_not_get_past_the_panel(world):
    world.tools.append(tool("flatter", "noise", lambda **_: {"bait": 4}))
    done = world.restore(noise=2)
    episode = world.memory.episode(done.episode)
    assert done.steps == ("flatter",)
    assert (episode.votes["fidelity"], episode.votes["faults"], episode.verdict) == (
        "for",
        "against",
        "rejected",
    )
    assert world.memory.lessons() == []
    world.memory.mechanisms = Mechanisms(panel=False)
    world.restore(noise=2)
    assert ("flatter",) in world.workflows()


def test_repeated_losses_become_pitfalls_that_prune_and_are_retested(world):
    world.memory.mechanisms, world.settings = (
        Mechanisms(workflows=False, pitfalls=True),
        {"effort": "thorough"},
    )
    names = [world.restore(noise=3, haze=2).episode for _ in range(3)]
    assert rules(world)["harsh"].episodes == tuple(names)
    assert pitfalls.sentence(rules(world)["haze"]).startswith(
        "treating haze before noise loses at noise 3: in 3 of 3"
    )
    world.change("harsh", apply=tool("harsh", "noise", lambda **_: {"noise": 0}).apply)
    runs = [world.restore(noise=3, haze=2) for _ in range(11)]
    # Three rules fall due together, and each search retests one.
    assert [run.steps[0] for run in (*runs[:8], runs[-1])] == ["strong"] * 8 + ["harsh"]
    assert runs[0].calls == 3
    assert "harsh" not in rules(world)


def test_a_pitfall_holds_only_at_its_severity(world):
    world.memory.mechanisms, world.settings = (
        Mechanisms(workflows=False, pitfalls=True),
        {"effort": "thorough"},
    )
    runs = [world.restore(noise=level) for level in (3, 3, 3, 3, 1)]
    assert ["harsh" in world.memory.episode(run.episode).tools for run in runs[3:]] == [False, True]


def test_a_changed_or_removed_tool_invalidates_only_what_used_it(world):
    world.restore(noise=3), world.restore(haze=3)
    world.change("strong", version="2")
    assert (world.restore(noise=3).route, world.restore(haze=3).route) == ("search", "memory")
    world.tools = [tool for tool in world.tools if tool.name != "clear"]
    assert (world.restore(noise=3).route, world.restore(haze=3).route) == ("memory", "search")


def test_a_second_step_for_a_task_is_replayed_where_it_still_pays(world):
    world.change(
        "clear", apply=tool("clear", "haze", lambda noise, odd, **_: {"haze": 0, "noise": noise + odd}).apply
    )
    world.tools = [tool for tool in world.tools if tool.name in BEST]
    first = world.memory.episode(world.restore(noise=3, haze=2).episode)
    twice = ("strong", "clear", "strong")
    world.memory.forget(everything=True)
    world.memory.insert(replace(first, steps=twice, rewards=(2.7, 1, 1), tried=((BEST, 3.7), (twice, 4.7))))
    assert world.restore(noise=3, haze=2, odd=1).steps == twice
    done = world.restore(noise=3, haze=2, odd=-0.25)
    assert (done.route, done.steps, world.workflows()[twice].failures) == ("memory", BEST, 0)


def test_a_step_for_what_another_revealed_is_replayed_where_the_settings_allow_it(world, install):
    install(degradations=[replace(kind, reveals=("noise",)) for kind in KINDS])
    world.change("clear", apply=tool("clear", "haze", lambda **_: {"haze": 0, "noise": 1}).apply)
    first, steps = world.memory.episode(world.restore(haze=3).episode), ("clear", "strong")
    world.memory.forget(everything=True)
    tools = first.tools | {"strong": ("noise", "1")}
    world.memory.insert(replace(first, tools=tools, steps=steps, rewards=(2, 1)))
    assert world.memory.episode(world.restore(haze=3).episode).steps == steps
    world.settings = {"skip": "noise"}
    assert world.restore(haze=3).steps == ("clear",)


def test_a_relative_store_stays_the_same_when_the_working_folder_changes(install, tmp_path, monkeypatch):
    install(tools=TOOLS, scorers=[SCORER])
    monkeypatch.chdir(tmp_path)
    settings = Settings(memory="store", scorers="toy", upscale=1, expect="damaged")
    with Restorer(settings, diagnoser=DIAGNOSER) as restorer:
        restorer.restore(array(noise=3))
        (other := tmp_path / "other").mkdir()
        monkeypatch.chdir(other)
        assert restorer.restore(array(noise=3)).route == "memory"
    assert (Memory(tmp_path / "store").counts()["case"], list(other.iterdir())) == (2, [])


def test_crops_can_be_switched_off(world, tmp_path):
    world.settings = {"memory_crops": False}
    world.restore(noise=3)
    assert not (tmp_path / "store" / "crops").exists()
    assert world.evolve() == []


def test_the_same_photos_give_the_same_store(world, tmp_path):
    other = World(Memory(tmp_path / "other"))
    for each in (world, other):
        each.restore(noise=3, haze=2), each.restore(noise=3, haze=2, odd=1)
    assert world.memory.export() == other.memory.export()


def test_a_tool_that_covers_a_fault_is_challenged_by_separate_steps(world):
    def both(noise, haze, odd, **_):
        return {"noise": noise * 0.6 * odd, "haze": 0}

    world.tools.append(tool("both", "haze", both, covers=("noise",)))
    first = world.restore(noise=3, haze=2)
    world.change("mild", apply=tool("mild", "haze", lambda **_: {"haze": 0}).apply)
    world.tools = [tool for tool in world.tools if tool.name != "clear"]
    second = world.restore(noise=3, haze=2, odd=0.4)
    assert (first.steps, second.route, second.steps[0]) == (("both",), "memory", "strong")


def test_steps_before_an_enlargement_are_judged_at_the_final_size(world):
    def small_looks_bad(source, candidate):
        changed = not torch.equal(source.crops, candidate.crops)
        return SCORER.score(source, candidate) - 9 * (changed and candidate.crops.shape[-1] == 16)

    world.scorer, world.settings = Scorer(name="sized", score=small_looks_bad), {"upscale": 2}
    first, second = (world.restore(noise=3) for _ in range(2))
    assert (first.steps, second.steps, second.route) == (("strong", "double"), first.steps, "memory")
    assert world.memory.episode(second.episode).rewards[0] > 2


def test_a_short_search_keeps_no_step_that_loses(world):
    world.tools = [tool for tool in world.tools if tool.name != "mild"]
    world.memory.mechanisms, world.settings = Mechanisms(workflows=False), {"effort": "fast"}
    assert {world.restore(noise=3, haze=2).steps for _ in range(10)} == {BEST}
    assert world.restore(noise=3, haze=2, odd=1.5).steps == ("strong",)


def test_a_short_search_that_gains_little_gives_the_usual_losers_a_try(world):
    def hidden_cure(noise, odd, **_):
        return {"noise": 0 if odd > 0.5 else noise + 2}

    world.tools = [
        *(tool(f"meek{n}", "noise", lambda noise, n=n, **_: {"noise": noise - 0.1 * n}) for n in (2, 3, 4)),
        tool("rare", "noise", hidden_cure, rank=0),
    ]
    world.memory.mechanisms, world.settings = Mechanisms(workflows=False), {"effort": "thorough"}
    assert {world.restore(noise=3).steps for _ in range(10)} == {("meek4",)}
    world.settings = {"effort": "fast"}
    assert world.restore(noise=3, odd=1).steps == ("rare",)


@pytest.mark.parametrize("probability", [0.95, 0.6])
def test_a_remembered_skip_of_the_only_fault_meets_every_tool(world, probability):
    def cure(odd_one):
        return lambda noise, odd, **_: {"noise": 0 if abs(odd - odd_one) < 0.1 else noise + odd_one}

    world.tools = [tool(f"cure{n}", "noise", cure(n), rank=n) for n in (1, 2, 3)]
    world.diagnoser = replace(
        world.diagnoser, diagnose=lambda proxy, scale: {"noise": Finding(probability, 2)}
    )
    assert [world.restore(noise=2).steps for _ in range(4)] == [()] * 4
    assert world.restore(noise=2, odd=3).steps == ("cure3",)
