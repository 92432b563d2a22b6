import pytest

from sear import DEGRADATIONS, Diagnosis, Finding, Tool, UsageError
from sear.planning.agenda import Agenda, Skip

TOOLS = [
    Tool(name=task, task=task, apply=lambda pixels, call: pixels, scale=4 if task == "low_resolution" else 1)
    for task in DEGRADATIONS
]


def agenda(scale=1, excluded=(), **odds):
    tools = [tool for tool in TOOLS if tool.task not in excluded]
    return Agenda.of(Diagnosis({task: Finding(p, 2) for task, p in odds.items()}), tools, scale)


def test_damage_is_undone_in_reverse_and_absent_faults_are_left_out():
    assert [s.task for s in agenda(haze=1, noise=1, jpeg=0.9, rain=0.01).stages] == ["jpeg", "noise", "haze"]


def test_a_doubtful_stage_is_skipped_first():
    assert agenda(dark=0.4).moves(())[0] == Skip("dark")
    assert agenda(dark=0.9).moves(())[0] != Skip("dark")


def test_neighbours_may_change_places_but_enlarging_is_last_and_never_skipped():
    plan = agenda(4, noise=1, dark=1, low_resolution=1)
    assert {str(move) for move in plan.moves(())} == {"noise", "dark", str(Skip("noise"))}
    assert {str(move) for move in plan.moves((Skip("noise"),))} == {"dark", str(Skip("dark"))}
    assert tuple(plan.moves((Skip("noise"), Skip("dark")))) == plan.least


def test_excluded_tasks_are_neither_searched_nor_replayed():
    everything, some = agenda(noise=1, dark=1), agenda(excluded={"dark"}, noise=1, dark=1)
    trajectory = tuple(stage.steps[0] for stage in everything.stages)
    assert everything.allows(trajectory)
    assert not some.allows(trajectory)


def test_an_enlargement_without_a_tool_is_an_error():
    with pytest.raises(UsageError, match="enlarges 2 times"):
        agenda(2, low_resolution=1)


def test_a_tool_that_covers_another_task_is_never_paired_with_one_for_it():
    both = Tool(name="both", task="dark", covers=("noise",), apply=lambda pixels, call: pixels)
    plan = Agenda.of(Diagnosis({"noise": Finding(1, 2), "dark": Finding(1, 2)}), [*TOOLS, both], 1)
    first = {str(move): move for move in plan.moves(())}
    assert plan.moves((first["both"],)) == []
    assert first["both"] not in plan.moves((first["noise"],))
    assert first["both"] in plan.moves((Skip("noise"),))
