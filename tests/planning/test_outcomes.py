"""Fix, suggest or leave, with a diagnosis that is given and the true error as the reward."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from sear import Finding, Scorer, Settings
from sear.memory import open_memory
from sear.reward.thresholds import PRICE_OF_WORK
from sear_tools.filters import box
from tests.planning.toys import CLEAN, DARK, LIFT, SMOOTH, closeness, larger_change, noisy


def test_a_doubtful_change_of_tone_is_suggested_and_a_sure_one_is_made(restore):
    doubtful = restore(DARK, {"dark": Finding(0.7, 2)}, [LIFT])
    assert (doubtful.trajectory, doubtful.to_json()["suggested"]) == ((), ["lift"])
    assert np.array_equal(doubtful.image, DARK)
    for probability, expect in ((0.99, "mixed"), (0.7, "damaged"), (0.99, "prints")):
        made = restore(DARK, {"dark": Finding(probability, 2)}, [LIFT], expect=expect)
        assert (made.trajectory, made.suggested) == (("lift",), ())


def test_a_suggestion_is_a_whole_trajectory_and_the_sure_steps_are_made_meanwhile(restore):
    result = restore(noisy(DARK, 60), {"dark": Finding(0.7, 2), "noise": Finding(1, 3)}, [LIFT, SMOOTH])
    assert result.trajectory == ("smooth",)
    assert {"smooth", "lift"} == {step.split("@")[0] for step in result.suggested}


def test_no_route_rewrites_a_photo_in_which_nothing_is_named(restore, tmp_path):
    store, image = open_memory(Settings(memory=tmp_path)), noisy(CLEAN, 30)

    def found(probability):
        return lambda proxy: {"noise": Finding(probability * float(proxy.crops.diff().std() > 0.1), 2)}

    routes = [restore(image, found(0.55), [SMOOTH], store=store).route for _ in range(4)]
    assert routes[-1] == "memory"
    assert restore(image, found(0.45), [SMOOTH], store=store).trajectory == ()
    store.close()


@pytest.mark.parametrize(("levels", "copies", "rewritten"), [(0.8, 1, False), (2, 1, True), (2, 5, False)])
def test_a_change_must_be_worth_seeing_at_the_size_of_a_screen(restore, levels, copies, rewritten):
    nudge = replace(SMOOTH, apply=lambda pixels, call: pixels + levels / 255)
    result = restore(np.tile(DARK, (copies, copies, 1)), {"noise": Finding(1, 1)}, [nudge], larger_change)
    assert bool(result.trajectory) == rewritten


def test_noise_that_brightening_brings_out_is_treated_afterwards(restore):
    def found(proxy):
        dark = float(proxy.overview.mean() < 0.2)
        return {"dark": Finding(dark, 2), "noise": Finding(1 - dark, 2)}

    image = noisy(DARK, 10)
    assert restore(image, found, [LIFT, SMOOTH]).trajectory == ("lift", "smooth")
    assert restore(image, found, [LIFT, SMOOTH], skip="noise").trajectory == ("lift",)
    assert restore(image, found, [LIFT, SMOOTH], planner="fixed").trajectory == ("lift",)


def test_a_tool_is_repeated_while_that_pays(restore):
    def found(proxy):
        return {"noise": Finding(1, 1 + float(proxy.crops.diff().std()))}

    for sigma, count in ((70, 2), (14, 1)):
        assert len(restore(noisy(CLEAN, sigma), found, [SMOOTH]).trajectory) == count


def test_a_tool_that_only_hides_noise_is_not_credited_as_deblurring(restore):
    feigning = replace(SMOOTH, task="defocus_blur")
    assert restore(noisy(CLEAN, 30), {"defocus_blur": Finding(1, 2)}, [feigning]).trajectory == ()


@pytest.mark.parametrize(
    ("harm", "spoil"),
    [("lost texture", lambda p: box(p, 14)), ("halos", lambda p: p + 12 * (box(p, 2) - box(p, 9)))],
)
def test_harm_where_no_crop_looked_makes_way_for_the_runner_up(restore, harm, spoil):
    two_faced = replace(SMOOTH, name="two-faced", apply=lambda p, call: box(p, 1) if len(p) > 1 else spoil(p))
    modest = replace(SMOOTH, name="modest", apply=lambda p, call: p.lerp(box(p, 1), 0.25))
    result = restore(noisy(CLEAN, 22), {"noise": Finding(1, 2)}, [two_faced, modest], effort="thorough")
    assert result.ranking[0][0].startswith("two-faced")
    assert result.trajectory == ("modest",)
    assert harm in result.notes[0]


def test_brightening_that_bands_a_sky_is_set_aside(restore):
    sky = np.broadcast_to(np.linspace(4, 24, 400).astype(np.uint8)[:, None, None], (400, 400, 3)).copy()
    result = restore(
        sky, {"dark": Finding(1, 4)}, [replace(LIFT, apply=lambda p, call: 8 * p)], larger_change
    )
    assert result.trajectory == ()
    assert "banding" in result.notes[0]


def test_the_tournament_keeps_a_night_sky_black(restore):
    night = np.zeros_like(CLEAN)
    night[150:250, 200:400] = CLEAN[150:250, 200:400]
    night[:, 290:310] = 255
    grey = replace(LIFT, apply=lambda pixels, call: 0.15 + 0.85 * pixels)
    result = restore(night, {"dark": Finding(1, 4)}, [grey], larger_change, expect="damaged")
    assert dict(result.finalists)[("lift",)] > 5
    assert result.trajectory == ()


def test_a_step_is_blended_back_though_no_scorer_can_tell_by_how_much(restore):
    (step,) = restore(DARK, {"dark": Finding(1, 3)}, [replace(LIFT, apply=lambda p, call: 5 * p)]).trajectory
    assert 0.3 < float(step.split("@")[1]) < 0.8


def test_prefer_chooses_between_a_scorers_two_aims(restore):
    scorer = Scorer(
        name="critic", score=closeness, look=lambda source, candidate: -closeness(source, candidate)
    )
    assert restore(DARK, {"dark": Finding(1, 3)}, [LIFT], scorer, prefer="fidelity").trajectory == ("lift",)
    assert restore(DARK, {"dark": Finding(1, 3)}, [LIFT], scorer).trajectory == ()


def test_installed_scorers_join_in_on_the_finalists_as_far_as_the_effort_affords(restore):
    seen = []
    others = [
        Scorer(
            name="stern",
            score=lambda s, c: seen.append(c) or -1e4 * larger_change(s, c),
            installed=lambda: True,
            cost=20,
        ),
        Scorer(name="absent", score=lambda s, c: torch.nan, installed=lambda: False),
    ]
    tools = [
        replace(LIFT, strengths=(1, 0.9, 0.8, 0.7, 0.6, 0.5), apply=lambda p, call: 3 * call.strength * p)
    ]

    def judged(**settings):
        settings = {"scorers": "critic,opinion", **settings}
        return restore(DARK, {"dark": Finding(1, 3)}, tools, others=others, **settings)

    result = judged()
    assert (result.scorers, result.trajectory) == (("critic", "opinion", "stern"), ())
    assert len(seen) <= len(result.finalists) < len(result.tried)
    fast = judged(effort="fast")
    assert fast.trajectory
    assert "the scorer stern was left out" in fast.notes[0]
    assert "stern" not in judged(prefer="fidelity").scorers + judged(scorers="critic").scorers


@pytest.mark.parametrize(
    ("cost", "lead", "effort", "taken"),
    [
        (4, 0.02, "balanced", "dear"),  # On a small photo, that is no work to speak of.
        (16, 0.02, "balanced", "cheap"),
        (16, 0.3, "balanced", "dear"),
        (16, 0.02, "thorough", "dear"),
    ],
)
def test_a_dearer_tool_is_taken_only_where_its_lead_pays_for_its_work(restore, cost, lead, effort, taken):
    dear = replace(SMOOTH, name="dear", cost=cost)
    cheap = replace(SMOOTH, name="cheap", cost=1, apply=lambda p, call: box(p, 1).lerp(p, lead))
    result = restore(noisy(CLEAN, 25), {"noise": Finding(1, 3)}, [dear, cheap], larger_change, effort=effort)
    assert result.trajectory == (taken,)


@pytest.mark.parametrize(("cost", "levels", "kept"), [(1, 0.8, True), (400, 0.8, False), (400, 6, True)])
def test_a_costly_step_is_left_out_where_it_would_hardly_be_seen(restore, cost, levels, kept):
    nudge = replace(SMOOTH, cost=cost, apply=lambda pixels, call: pixels + levels / 255)
    lift = replace(LIFT, apply=lambda pixels, call: pixels + 0.1)
    result = restore(DARK, {"noise": Finding(1, 3), "dark": Finding(1, 3)}, [nudge, lift], larger_change)
    assert set(result.trajectory) == ({"lift", "smooth"} if kept else {"lift"})


def test_the_work_that_one_quicker_tool_saves_in_two_steps_counts_once(restore):
    def nudge(name, task, cost, by, **more):
        return replace(SMOOTH, name=name, task=task, cost=cost, apply=lambda p, call: p + by, **more)

    megapixels = DARK.shape[0] * DARK.shape[1] / 1e6
    tools = [nudge(name, task, math.e / megapixels, 0.1) for name, task in (("a", "noise"), ("b", "jpeg"))]
    tools += [nudge("both", "noise", 1, 0.01, covers=("jpeg",)), nudge("quick", "jpeg", 1, 0.01)]
    result = restore(DARK, {"noise": Finding(1, 3), "jpeg": Finding(1, 3)}, tools, larger_change)
    (cost,) = (each.cost for each in result.candidates if sorted(each.trajectory) == ["a", "b"])
    assert cost == pytest.approx(2 * PRICE_OF_WORK["balanced"])


@pytest.mark.parametrize("noise_shows", ["at once", "once brightened"])
def test_one_tool_serves_two_degradations_that_it_covers(restore, noise_shows):
    def found(proxy):
        dark = float(proxy.overview.mean() < 0.2)
        rough = Finding(float(proxy.crops.diff().std() > 0.02 and (noise_shows == "at once" or not dark)), 2)
        return {"dark": Finding(dark, 2), "noise": rough, "jpeg": rough}

    both = replace(SMOOTH, name="both", covers=("jpeg",))
    deblock = replace(SMOOTH, name="deblock", task="jpeg", apply=lambda p, call: p.lerp(box(p, 1), 0.3))
    result = restore(noisy(DARK, 10), found, [LIFT, both, deblock])
    assert {step.split("@")[0] for step in result.trajectory} == {"lift", "both"}
    assert ("jpeg" in result.treated) == (noise_shows == "at once")


@pytest.mark.parametrize(("level", "treated"), [(1, False), (3, True)])
def test_a_half_wrong_cure_is_not_worth_a_slight_fault(restore, level, treated):
    excessive = replace(SMOOTH, apply=lambda pixels, call: pixels.lerp(box(pixels, 1), 2.5))
    result = restore(noisy(CLEAN, 20), {"noise": Finding(1, level)}, [excessive])
    assert [step[:7] for step in result.trajectory] == ["smooth@"] * treated
