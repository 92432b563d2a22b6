"""No candidate gets past the judge, and the result says why it is what it is."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import sear
from sear import DEGRADATIONS, Finding, PhotoError, Scorer, Tool
from sear.imaging import resize
from sear.plugins.registry import degradations
from sear.plugins.spelling import plain
from sear_tools.filters import box
from tests.planning.toys import CLEAN, DARK, LIFT, SMOOTH, closeness, larger_change, noisy

NOISY, NOISE = noisy(CLEAN, 25), {"noise": Finding(1, 3)}
GREEN = torch.tensor([-0.12, 0.12, -0.12])[:, None, None]


def objections(result):
    return {",".join(each["trajectory"]): each["objections"] for each in result.to_json()["candidates"]}


def test_a_cheap_tool_that_tints_green_does_not_replace_the_costly_one(restore):
    def smoothness(source, candidate):
        return -100 * candidate.crops.diff().abs().mean()

    costly = replace(SMOOTH, name="costly", cost=16)
    tinting = replace(SMOOTH, name="tinting", apply=lambda pixels, call: box(pixels, 1) + GREEN)
    result = restore(NOISY, NOISE, [costly, tinting], smoothness)
    dear, cheap = result.candidates[:2]
    assert cheap.gain - cheap.cost > dear.gain - dear.cost
    assert (result.trajectory, result.suggested) == (("costly",), ())
    assert objections(result)["tinting"] == [
        "the judge prefers the original, for the change adds colour shift"
    ]


@pytest.mark.parametrize(
    ("quality", "expect", "suggested"), [(45, "mixed", 1), (45, "prints", 1), (80, "mixed", 0)]
)
def test_what_may_be_intended_is_suggested_unless_the_photo_looks_good(quality, expect, suggested):
    diagnoser = sear.Diagnoser(
        name="told", diagnose=lambda *_: {"dark": Finding(0.7, 2)}, quality=lambda _: quality
    )
    settings = sear.Settings(no_memory=True, scorers="change", only="dark", expect=expect, upscale=1)
    scorer = Scorer(name="change", score=larger_change)
    result = sear.Restorer(settings, scorers=[scorer], diagnoser=diagnoser).restore(DARK)
    assert (result.trajectory, len(result.suggested)) == ((), suggested)
    assert "may be intended" in result.reason


def test_a_follow_up_meets_the_judge(restore):
    def found(proxy):
        dark = float(proxy.overview.mean() < 0.2)
        return {"dark": Finding(dark, 2), "noise": Finding(1 - dark, 2)}

    tinting = replace(SMOOTH, apply=lambda pixels, call: pixels + GREEN)
    result = restore(
        DARK, found, [LIFT, tinting], lambda s, c: larger_change(s, c) + 500 * (c.crops * GREEN).mean()
    )
    assert result.trajectory == ("lift",)
    assert [each.origin for each in result.candidates if "smooth" in each.trajectory] == ["follow-up"]


@pytest.mark.parametrize(("cost", "followed"), [(1, True), (30, False)])
def test_a_follow_up_that_hardly_shows_must_be_quick(restore, cost, followed):
    def found(proxy):
        dark = float(proxy.overview.mean() < 0.2)
        return {"dark": Finding(dark, 2), "noise": Finding(1 - dark, 2)}

    faint = replace(SMOOTH, apply=lambda pixels, call: pixels + 0.8 / 255, cost=cost)
    result = restore(DARK, found, [LIFT, faint], lambda s, c: 10 * larger_change(s, c))
    assert plain(result.trajectory) == (("lift", "smooth") if followed else ("lift",))


@pytest.mark.parametrize(
    ("cost", "settings", "fixed"),
    [
        (1, {}, True),
        (300, {}, False),
        (300, {"expect": "damaged"}, True),
        (300, {"effort": "thorough"}, True),
    ],
)
def test_a_small_gain_is_not_worth_a_slow_rewrite(restore, cost, settings, fixed):
    def one_decibel(source, candidate):
        return float(not torch.equal(source.crops, candidate.crops))

    result = restore(NOISY, NOISE, [replace(SMOOTH, cost=cost)], one_decibel, **settings)
    assert (bool(result.trajectory), bool(result.suggested)) == (fixed, not fixed)


def test_what_is_left_without_the_doubtful_steps_meets_the_judge(restore):
    def tint(pixels, call):
        return box(pixels, 1) + (0.12 - GREEN) * (pixels.mean() < 0.2)

    found = {"dark": Finding(0.7, 2), "noise": Finding(1, 3)}
    result = restore(noisy(DARK, 8), found, [LIFT, replace(SMOOTH, apply=tint)], effort="thorough")
    assert (result.trajectory, plain(result.suggested)) == ((), ("lift", "smooth"))
    assert dict(result.finalists)["smooth",] > 1
    assert "the judge prefers the original" in objections(result)["smooth"][0]


@pytest.mark.parametrize(
    ("harm", "expect", "fixed", "suggested"),
    [(0.01, "mixed", 1, 0), (0.4, "mixed", 0, 1), (0.4, "damaged", 1, 0), (0.99, "damaged", 0, 0)],
)
def test_the_largest_chance_of_harm_decides(restore, monkeypatch, harm, expect, fixed, suggested):
    monkeypatch.setattr("sear.planning.decision.FIX_UNDER_HARM", 0.3)
    monkeypatch.setattr("sear.planning.decision.SUGGEST_UP_TO_HARM", 0.5)
    calm = Scorer(name="critic", score=closeness, harm=lambda source, candidate: 0)
    wary = Scorer(name="wary", score=lambda source, candidate: 0, harm=lambda source, candidate: harm)
    result = restore(NOISY, NOISE, [SMOOTH], calm, others=[wary], scorers="critic,wary", expect=expect)
    assert (len(result.trajectory), len(result.suggested)) == (fixed, suggested)
    assert result.candidates[0].harm == harm
    assert (f"{harm:.0%}" in result.reason) != bool(fixed)


def test_accepting_makes_exactly_what_would_be_suggested(restore):
    image, found = noisy(DARK, 60), {"dark": Finding(0.7, 2), "noise": Finding(1, 3)}
    usual, accepted = (
        restore(image, found, [LIFT, SMOOTH], accept_suggestions=each) for each in (False, True)
    )
    assert (usual.untreated, accepted.untreated, accepted.suggested) == (("dark",), (), ())
    assert accepted.trajectory == usual.suggested != usual.trajectory
    assert np.array_equal(accepted.image, restore(image, found, [LIFT, SMOOTH], steps=usual.suggested).image)


@pytest.mark.parametrize(
    ("task", "rated", "fixed"), [("dark", 20, True), ("dark", 50, False), ("haze", 20, False)]
)
def test_darkness_is_no_matter_of_taste_in_a_poor_photo(restore, task, rated, fixed):
    result = restore(DARK, {task: Finding(0.7, 2)}, [replace(LIFT, task=task)], rated=rated)
    assert (bool(result.trajectory), bool(result.suggested)) == (fixed, not fixed)


def test_what_is_certain_gets_its_own_search_when_the_winner_needs_its_doubtful_step(restore):
    def harm(source, candidate):
        """Smoothing is a risk, unless it is modest or the photo is brightened too."""
        change = candidate.crops - source.crops
        return 0.4 * float(change.mean() < 0.02 and change.abs().mean() > 0.11)

    lifts = [
        replace(LIFT, name=f"lift{i}", apply=lambda p, c, i=i: LIFT.apply(p, c) + i / 100) for i in range(4)
    ]
    modest = replace(SMOOTH, name="modest", apply=lambda p, call: p.lerp(box(p, 1), 0.6))
    found, scorer = {"dark": Finding(0.7, 2), **NOISE}, Scorer(name="critic", score=closeness, harm=harm)
    result = restore(noisy(DARK, 60), found, [*lifts, SMOOTH, modest], scorer)
    assert plain(result.trajectory) == ("modest",)
    assert "smooth" in plain(result.suggested)


def test_a_safer_runner_up_is_taken_in_place_of_a_risky_winner(restore):
    def harm(source, candidate):
        return float((candidate.crops - source.crops).abs().mean() > 0.04)

    modest = replace(SMOOTH, name="modest", apply=lambda p, call: p.lerp(box(p, 1), 0.3))
    result = restore(NOISY, NOISE, [SMOOTH, modest], Scorer(name="critic", score=closeness, harm=harm))
    assert (result.trajectory, result.suggested) == (("modest",), ())


def test_numbers_out_of_range_name_their_plugin(restore):
    with pytest.raises(PhotoError, match=r"scorer critic gave a chance of harm of 2"):
        restore(NOISY, NOISE, [SMOOTH], Scorer(name="critic", score=closeness, harm=lambda s, c: 2))
    with pytest.raises(PhotoError, match=r"diagnoser given gave a quality of nan"):
        restore(NOISY, NOISE, [SMOOTH], rated=np.nan)


@pytest.mark.parametrize(
    ("found", "tools", "settings", "reason"),
    [
        ({}, [SMOOTH], {}, "no fault was found"),
        (NOISE, [SMOOTH], {"skip": "noise"}, "--skip leaves out"),
        (NOISE, [LIFT], {}, "no tool improved it"),
        (NOISE, [replace(LIFT, task="noise")], {}, "nothing that was tried will do"),
        (NOISE, [SMOOTH], {}, "should gain"),
        (NOISE, [SMOOTH], {"steps": "smooth"}, "you named the steps"),
        (NOISE, [SMOOTH], {"planner": "fixed"}, "judges nothing"),
    ],
)
def test_the_json_gives_the_reason(restore, found, tools, settings, reason):
    assert reason in restore(NOISY, found, tools, **settings).to_json()["reason"]


def test_a_named_degradation_that_is_left_gets_a_suggestion_or_a_note(restore):
    found = {**NOISE, "dark": Finding(1, 2), "rain": Finding(1, 2)}
    result = restore(NOISY, found, [SMOOTH, LIFT])
    assert (plain(result.trajectory), result.untreated) == (("smooth",), ("rain", "dark"))
    assert [note.partition(":")[0][-8:] for note in result.notes] == ["the rain", "darkness"]
    assert restore(NOISY, found, [SMOOTH, LIFT], only="noise").untreated == ()
    faint = replace(SMOOTH, apply=lambda p, call: p.lerp(box(p, 1), 0.05))
    result = restore(NOISY, NOISE, [faint])
    assert (result.trajectory, result.suggested, result.untreated) == ((), ("smooth",), ("noise",))
    assert ("too little" in result.reason, result.notes) == (True, ())


@pytest.mark.parametrize(("rated", "steps"), [(None, ()), (80, ()), (10, ("smooth",))])
def test_a_poor_photo_has_its_likeliest_degradations_tried(restore, rated, steps):
    result = restore(NOISY, {"noise": Finding(0.05, 1), "dark": Finding(0.1, 1)}, [SMOOTH, LIFT], rated=rated)
    assert (plain(result.trajectory), bool(result.tried)) == (steps, bool(steps))
    assert result.to_json()["quality"] == rated


def test_the_next_plainest_enlarger_stands_in_for_one_that_fails(restore):
    def double(pixels, call):
        return resize(pixels, *(2 * side for side in pixels.shape[-2:]))

    broken = Tool(name="broken", task="low_resolution", scale=2, apply=lambda p, call: 1 / 0, cost=0.1)
    working = replace(broken, name="working", apply=double, cost=1)
    assert restore(CLEAN[:40, :40], {}, [broken, working], larger_change, upscale=2).trajectory == (
        "working",
    )
    with pytest.raises(PhotoError, match=r"no tool could enlarge it.*ZeroDivisionError"):
        restore(CLEAN[:40, :40], {}, [broken], larger_change, upscale=2)


@pytest.mark.parametrize("package", ["planning", "reward", "execution"])
def test_the_engine_names_no_degradation(package):
    names = re.compile(rf"(?<![a-z])({'|'.join({*DEGRADATIONS, *degradations()})})(?![a-z])", re.IGNORECASE)
    texts = {path.name: path.read_text() for path in (Path(sear.__file__).parent / package).glob("*.py")}
    # `cast` is also a function of `typing`.
    found = {
        name: names.findall(re.sub(r"\bcast\(|import .*\bcast\b", "", text)) for name, text in texts.items()
    }
    assert len(found) > 5
    assert {name: words for name, words in found.items() if words} == {}
