from dataclasses import replace

import pytest
import torch

from benchmarks.memory_surprises import WITHOUT, run
from benchmarks.memory_toys import DIAGNOSER, SCORER, array, levels_of, photo, tool
from sear import Finding, Restorer, Scorer, Settings, Tool
from sear.memory import Memory
from sear.memory.store import views, workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.prior import Prior
from sear.memory.store.records import Comparison, Link, Replay
from tests.memory.toys import TOOLS, World

BEST = ("strong", "clear")


def test_an_episode_holds_what_was_tried_and_a_neighbour_replays_its_workflow(world):
    first, second = world.restore(noise=3, haze=2), world.restore(noise=2.4, haze=2.3)
    assert (first.route, first.steps, second.route, second.steps) == ("search", BEST, "memory", BEST)
    assert second.calls == 2 < first.calls
    episode = world.memory.episode(first.episode)
    assert episode.rewards == pytest.approx((2.7, 1.74), abs=0.1)
    assert dict(episode.tried)[("harsh", "clear")] < dict(episode.tried)[BEST]
    assert (workflow := world.workflows()[BEST]).successes == 2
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


def test_the_prior_makes_a_miss_cheaper_and_no_worse(world, no_workflows):
    runs = [world.restore(noise=2 + i / 10, haze=2) for i in range(12)]
    assert {(run.route, run.steps) for run in runs} == {("search", BEST)}
    assert runs[-1].calls < 0.6 * runs[0].calls


def test_the_prior_depends_on_the_damage(world):
    world.tools.append(tool("fine", "noise", lambda noise, **_: {"noise": max(0, noise - 1.5) * 1.2}))
    world.settings = {"effort": "thorough"}
    for level in (1, 4, 1.4, 3.6) * 3:
        world.restore(noise=level)
    comparisons = [lesson for lesson in world.memory.lessons() if isinstance(lesson, Comparison)]
    low, high = (
        Prior(comparisons, Fingerprint({"noise": (1, n)})).margin("noise", "fine", "strong", 0)
        for n in (1, 4)
    )
    assert high.mean < low.mean - 0.3


def test_a_small_step_that_a_later_one_makes_needless_is_left_out(world):
    world.tools = [
        tool("slight", "noise", lambda noise, **_: {"noise": noise - 0.6}),
        tool("both", "haze", lambda noise, odd, **_: {"haze": 0, "noise": noise * (1 - odd)}),
    ]
    assert set(world.restore(noise=2, haze=2).steps) == {"slight", "both"}
    done = world.restore(noise=2, haze=2, odd=1)
    assert (done.route, done.steps) == ("memory", ("both",))


def test_a_step_that_goes_too_far_meets_its_lesser_strength(world):
    def apply(pixels, call):
        return pixels + photo(noise=-2.6 * call.strength, bait=call.strength**4) - photo()

    def score(source, candidate):
        return -sum(level**2 for level in levels_of(candidate.crops).values())

    world.tools = [Tool(name="fixed", task="noise", apply=apply, strengths=(1, 0.7), is_global=True)]
    world.scorer = replace(SCORER, score=score)
    assert world.restore(noise=3).steps[0].partition("@")[0] == "fixed"
    done = world.restore(noise=2.2)
    assert (done.route, done.steps) == ("memory", ("fixed:0.7",))


def test_a_step_that_falls_far_short_meets_a_rival_though_it_earns_as_usual(world):
    def share(before, after):
        had, has = (levels_of(proxy.crops)["haze"] for proxy in (before, after))
        return had / (had - has)

    world.tools = [
        tool("fixed", "haze", lambda haze, **_: {"haze": haze - 1.6}),
        tool("fitted", "haze", lambda haze, **_: {"haze": 0.2 * haze}),
    ]
    world.scorer = replace(SCORER, share=share)
    assert world.restore(haze=1.8).steps == ("fixed",)
    done = world.restore(haze=2.6)
    assert (done.route, done.steps) == ("memory", ("fitted",))


def test_a_step_that_earns_much_less_than_usual_meets_a_rival(world):
    world.restore(haze=3)
    done = world.restore(haze=3, odd=0.7)
    assert (done.route, done.steps, done.calls) == ("memory", ("mild",), 2)
    assert not world.memory.episode(done.episode).replay.held


@pytest.mark.parametrize("failure", [lambda **_: {"haze": 4}, lambda **_: {}, lambda **_: 1 / 0])
def test_a_step_that_fails_is_replaced_and_the_others_stay(world, failure):
    world.restore(noise=3, haze=2)
    world.change("clear", apply=tool("clear", "haze", failure).apply)
    done = world.restore(noise=3, haze=2)
    assert (done.route, done.steps, done.calls) == ("memory", ("strong", "mild"), 3)
    assert world.workflows()[BEST].failures == 1


@pytest.mark.parametrize(
    ("stream", "mechanism"),
    [
        ("A tool goes bad", "step checks"),
        ("One fingerprint", "step checks"),
        ("Wrong import", "step checks"),
        ("A new tool", "trials"),
    ],
)
def test_a_surprise_costs_nothing_and_would_without_its_mechanism(stream, mechanism):
    loss, calls = run(stream)
    with WITHOUT[mechanism]():
        assert run(stream)[0] > 0.1 > loss
    assert calls < 5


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
    bad = replace(good, links=(Link(planted, 9.0),), tools={planted: ("noise", "1")})
    bad = replace(bad, successes=999, trust=1.0, origin="widening")
    for _ in range(3):
        # With no rival to fall back on, only its own record can stop it.
        world.memory.amend([w for w in world.workflows().values() if w.name != bad.name], [bad])
        assert world.restore(noise=3).steps == ("strong",)
        bad = world.workflows()[planted,]
    assert not workflows.is_trusted(bad)
    assert world.memory.episode(world.restore(noise=3).episode).replay.workflow != bad.name


def test_the_nearer_of_two_workflows_is_replayed_and_its_poor_step_is_replaced(world):
    world.restore(noise=3)
    good = world.workflows()["strong",]
    nearer = replace(good, links=(Link("weak", 2.7),), tools={"weak": ("noise", "1")}, low=(2, *good.low[1:]))
    world.memory.amend([], [nearer])
    done = world.restore(noise=2.7)
    assert (done.route, done.steps) == ("memory", ("strong",))
    assert world.memory.episode(done.episode).replay == Replay(nearer.name, held=False)


def test_a_step_that_earns_as_usual_meets_the_tool_that_beat_it_on_other_photos(world):
    world.settings = {"effort": "thorough"}
    for _ in range(3):
        world.restore(noise=3)
    good = world.workflows()["strong",]
    lucky = replace(good, links=(Link("weak", 1.0),), tools={"weak": ("noise", "1")})
    world.memory.amend([good], [lucky])
    world.settings = {}
    done = world.restore(noise=3)
    assert (done.route, done.steps, done.calls) == ("memory", ("strong",), 3)


def test_a_small_step_among_others_meets_every_rival_only_if_the_likeliest_does_far_better(world):
    def cure(small, large):
        return lambda noise, odd, **_: {"noise": noise - (large if odd > 0.5 else small)}

    world.tools = [
        tool("clear", "haze", lambda **_: {"haze": 0}),
        tool("usual", "noise", cure(0.35, 0.35), rank=0),
        tool("second", "noise", cure(0.25, 2), rank=1),
        tool("third", "noise", cure(0.05, 3), rank=2),
    ]
    assert set(world.restore(noise=3, haze=3).steps) == {"usual", "clear"}
    alike, odd = (world.restore(noise=3, haze=3, odd=odd) for odd in (0, 1))
    assert not any("third" in steps for steps, _ in world.memory.episode(alike.episode).tried)
    assert (odd.route, set(odd.steps)) == ("memory", {"third", "clear"})


def test_repeated_losses_are_pitfalls_which_can_prune_a_search_and_be_forgotten(world):
    def pitfalls():
        return [view for view in views.overview(world.memory, 0) if view["kind"] == "pitfall"]

    world.settings = {"effort": "thorough"}
    for _ in range(3):
        assert pitfalls() == []
        world.restore(noise=3)
    worst = pitfalls()[0]
    assert worst["summary"] == "on noise, harsh loses to strong: by 3.7 dB, over 3 photos"
    assert {view["option"] for view in pitfalls()} == {"harsh", "weak"}
    assert world.restore(noise=3).calls == 3
    world.settings["memory_pitfalls"] = True
    assert world.restore(noise=3).calls == 1
    world.memory.forget([worst["name"]])
    assert worst["name"] not in [view["name"] for view in pitfalls()]


def test_a_changed_or_removed_tool_invalidates_only_what_used_it(world):
    world.restore(noise=3), world.restore(haze=3)
    world.change("strong", version="2")
    assert (world.restore(noise=3).route, world.restore(haze=3).route) == ("search", "memory")
    world.tools = [tool for tool in world.tools if tool.name != "clear"]
    assert (world.restore(noise=3).route, world.restore(haze=3).route) == ("memory", "search")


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


def test_no_step_is_added_for_what_another_covers(world):
    world.tools.append(tool("both", "haze", lambda **_: {"noise": 0, "haze": 0}, covers=("noise",)))
    first, second = (world.restore(noise=3, haze=2) for _ in range(2))
    assert (first.steps, second.route, second.steps, second.calls) == (("both",), "memory", ("both",), 1)


def test_steps_before_an_enlargement_are_judged_at_the_final_size(world):
    def small_looks_bad(source, candidate):
        changed = not torch.equal(source.crops, candidate.crops)
        return SCORER.score(source, candidate) - 9 * (changed and candidate.crops.shape[-1] == 16)

    world.scorer, world.settings = Scorer(name="sized", score=small_looks_bad), {"upscale": 2}
    first, second = (world.restore(noise=3) for _ in range(2))
    assert (first.steps, second.steps, second.route) == (("strong", "double"), first.steps, "memory")
    assert world.memory.episode(second.episode).rewards[0] > 2
    assert second.calls == 3  # its two steps, and the plain enlargement that stands for the input
    assert all("double" in steps for steps, _ in second.result.tried)


def test_a_short_search_keeps_no_step_that_loses(world, no_workflows):
    world.tools = [tool for tool in world.tools if tool.name != "mild"]
    world.settings = {"effort": "fast"}
    assert {world.restore(noise=3, haze=2).steps for _ in range(10)} == {BEST}
    assert world.restore(noise=3, haze=2, odd=1.5).steps == ("strong",)


def test_a_short_search_that_gains_little_gives_the_usual_losers_a_try(world, no_workflows):
    def hidden_cure(noise, odd, **_):
        return {"noise": 0 if odd > 0.5 else noise + 2}

    world.tools = [
        *(tool(f"meek{n}", "noise", lambda noise, n=n, **_: {"noise": noise - 0.1 * n}) for n in (2, 3, 4)),
        tool("rare", "noise", hidden_cure, rank=0),
    ]
    world.settings = {"effort": "thorough"}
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
