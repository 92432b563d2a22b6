from dataclasses import replace

import pytest

from benchmarks.memory_surprises import WITHOUT
from benchmarks.memory_toys import levels_of, tool
from sear import UsageError
from sear.memory.store import workflows
from sear.memory.store.fingerprint import Fingerprint
from tests.memory.records import overrule


def verdicts(changes):
    return {(change.kind, change.steps): change.admitted for change in changes}


def uncovered(world, levels):
    with WITHOUT["workflows"]():
        names = [world.restore(noise=level).episode for level in levels]
    assert not any(world.memory.episode(name).covered for name in names)


def test_widening_waits_for_a_pattern_to_be_uncovered_three_times(world):
    uncovered(world, (1, 2))
    assert world.evolve() == []
    uncovered(world, (3.9,))
    (change,) = world.evolve()
    assert (change.kind, change.steps, change.admitted, change.score.losses) == (
        "widening",
        ("strong",),
        True,
        0,
    )
    workflow = world.workflows()["strong",]
    assert (workflow.origin, workflows.distance(workflow, Fingerprint({"noise": (0.75, 3)}))) == (
        "widening",
        0,
    )
    assert world.evolve() == []


def test_a_dry_run_reports_the_same_and_a_rollback_restores_everything(world):
    world.restore(noise=3), world.restore(haze=3)
    world.tools.append(tool("perfect", "noise", lambda **_: {"noise": 0}))
    world.change("clear", version="2")
    before, dry = world.memory.export(), world.evolve(dry_run=True)
    assert world.memory.export() == before
    assert world.evolve() == dry
    assert verdicts(dry) == {("invalidation", ("clear",)): True, ("new tool", ("perfect",)): True}
    assert set(world.workflows()) == {("perfect",)}
    assert any("mild" in lesson.tools for lesson in world.memory.lessons())
    assert world.restore(noise=3).steps == ("perfect",)
    world.memory.roll_back()
    assert set(world.workflows()) == {("strong",), ("clear",)}
    with pytest.raises(UsageError, match="no evolution"):
        world.memory.roll_back()


def test_the_gate_rejects_a_change_that_wins_on_average_but_loses_a_case(world):
    for odd in (0, 0, 0, 1):
        world.restore(noise=3, odd=odd)
    world.tools.append(tool("risky", "noise", lambda odd, **_: {"noise": 0.5 * odd}))
    (change,) = world.evolve()
    assert change.score.margin > 0.1
    assert (change.score.wins, change.score.losses, change.admitted) == (3, 1, False)
    assert set(world.workflows()) == {("strong",)}
    assert world.evolve() == []  # It has had its chance.


def test_the_gate_rejects_a_change_that_wins_nothing(world):
    world.restore(noise=3)
    world.tools.append(tool("twin", "noise", lambda noise, **_: {"noise": 0.1 * noise}))
    assert [(change.admitted, change.reason) for change in world.evolve()] == [(False, "it wins no case")]


@pytest.mark.parametrize(("share", "admitted"), [(0.4, False), (0.6, True)])
def test_the_gate_rejects_a_tool_that_scores_well_but_is_more_wrong_than_right(world, share, admitted):
    world.scorer = replace(world.scorer, share=lambda _, c: share if levels_of(c.crops)["bait"] > 0.5 else 1)
    world.restore(noise=3)
    world.tools.append(tool("glossy", "noise", lambda **_: {"noise": 0, "bait": 1}))
    (change,) = world.evolve()
    assert (change.admitted, change.score.margin > 1) == (admitted, True)


def test_in_the_gate_a_users_word_outweighs_the_reward(world):
    overrule(world.memory, world.restore(noise=3).episode, ["perfect"])
    world.tools.append(tool("perfect", "noise", lambda noise, **_: {"noise": 0.5 * noise}))
    (change,) = world.evolve()
    assert change.admitted
    assert change.score.margin < 0


def failing(world, times):
    """The workflow succeeds once, and then fails with no rival to take its place."""
    world.restore(noise=3, haze=2)
    for _ in range(times):
        world.restore(noise=3, haze=2, odd=1.5)
        world.memory.forget([w.name for steps, w in world.workflows().items() if "clear" not in steps])
        kept = world.workflows()["strong", "clear"]
        world.memory.amend([], [replace(kept, trust=0.9)], undoable=False)


def test_deepening_repairs_the_step_that_failed_twice(world):
    failing(world, 2)
    world.change("mild", apply=tool("mild", "haze", lambda haze, **_: {"haze": 0.13 * haze}).apply)
    admitted = [change for change in world.evolve() if change.admitted]
    assert [(change.kind, change.steps) for change in admitted] == [("deepening", ("strong", "mild"))]
    assert set(world.workflows()) == {("strong", "mild")}


def test_one_failure_is_not_enough(world):
    failing(world, 1)
    assert world.evolve() == []


def test_a_damaged_crop_is_passed_over(world, tmp_path):
    names = [world.restore(noise=3).episode for _ in range(2)]
    (tmp_path / "store" / "crops" / f"{names[0]}.npz").write_bytes(b"PK\x03\x04 cut short")
    world.tools.append(tool("perfect", "noise", lambda **_: {"noise": 0}))
    assert [change.episodes for change in world.evolve()] == [(names[1],)]
