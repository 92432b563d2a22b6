"""What was learned outlasts a new format, a new reward, a new starter and a plugin's absence."""

import itertools
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import lmdb
import pytest

from benchmarks.memory_toys import KINDS, SCORER, kind, levels_of, tool
from sear import Finding, StoreError
from sear.memory import Memory
from sear.memory.questions import ask
from sear.memory.store.records import Comparison, Episode, Overruling, Workflow
from sear.memory.store.tables import Tables
from sear.memory.store.transfer import read_export, starter, write_export
from tests.memory.records import episode
from tests.memory.test_bad_days import in_child, posix
from tests.memory.toys import TOOLS, World

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"


def old_store(path, change=lambda entries: entries):
    with lmdb.open(str(path), lib_version=0) as store, store.begin(write=True) as txn:
        for key, value in change(json.loads((RELEASE / "store.json").read_text())).items():
            txn.put(key.encode(), value.encode())
    return path


def test_a_store_and_an_export_of_format_1_come_to_the_same(tmp_path):
    migrated, imported = Memory(old_store(tmp_path / "old")), Memory(tmp_path / "new")
    imported.merge(read_export(RELEASE / "export.jsonl"))
    for memory in (migrated, imported):
        (overruling,) = (x for x in memory.lessons() if isinstance(x, Overruling))
        assert "dark" in overruling.tasks.values()
        assert (len(memory.query({"dark": [1, 2, 3, 4]})), memory.query({"rain": [1, 2, 3, 4]})) == (2, [])
    assert migrated.query() == imported.query()
    assert len(migrated.cases()) == 2


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_moment_of_the_migration_loses_nothing(tmp_path):
    expected = Memory(shutil.copytree(old_store(tmp_path / "old"), tmp_path / "whole")).export()

    def migrate(path, moment):
        def mortal(function):
            return lambda *given: os._exit(9) if next(moments) == moment else function(*given)

        moments = itertools.count()
        Tables.write, Path.replace, shutil.copymode = map(
            mortal, (Tables.write, Path.replace, shutil.copymode)
        )
        Memory(path)

    for moment in itertools.count():
        path = shutil.copytree(tmp_path / "old", tmp_path / str(moment))
        status = in_child(lambda: migrate(path, moment))  # noqa: B023
        assert Memory(path).export() == expected
        if status != 9:
            break
    assert status == 0 and moment > len(expected)


def test_a_damaged_store_of_format_1_is_not_migrated(tmp_path):
    old_store(
        tmp_path,
        lambda entries: {
            k: v for k, v in entries.items() if k != max(e for e in entries if e.startswith("episode/"))
        },
    )
    before = (tmp_path / "data.mdb").read_bytes()
    with pytest.raises(StoreError, match=r"damaged \(it holds 1 of its 2 episodes"):
        Memory(tmp_path)
    assert (tmp_path / "data.mdb").read_bytes() == before


def test_a_new_starter_is_taken_in_once_and_displaces_nothing(tmp_path):
    memory = Memory(old_store(tmp_path))
    own = memory.export()
    rival = replace(next(x for x in own if isinstance(x, Workflow)), successes=99)
    memory = Memory(tmp_path, [rival, *starter()], capacity=3, edition="new")
    now = memory.export()
    assert [record for record in own if record not in now] == []
    assert len(now) > len(list(starter()))
    memory.insert(episode())
    assert memory.query()[1:] == [x for x in own if isinstance(x, Episode)][::-1]
    memory.forget(everything=True)
    assert Memory(tmp_path, starter(), edition="new").export() == []
    assert Memory(tmp_path, starter(), edition="newer").export() != []


@pytest.mark.parametrize("what", ["scorer", "diagnoser", "degradation"])
def test_after_a_new_version_old_workflows_are_checked_against_rivals_and_choices_hold(world, install, what):
    searched = world.restore(noise=3, haze=2)
    for level in (2, 2.2, 2.4):
        world.keep(world.restore(haze=level), ["mild"])
    world.change("weak", apply=tool("weak", "noise", lambda **_: {"noise": 0}).apply)
    if what == "degradation":
        install(degradations=[replace(each, version="2") for each in KINDS])
    else:
        setattr(world, what, replace(getattr(world, what), version="2"))
    first, second = (world.restore(noise=3, haze=2) for _ in range(2))
    assert {(done.route, done.steps) for done in (first, second)} == {("memory", ("weak", "clear"))}
    assert second.calls < first.calls < searched.calls
    assert world.restore(haze=2).steps == ("mild",)
    assert world.memory.episode(searched.episode)


def test_two_rewards_share_a_store_and_each_keeps_its_own_winner(world):
    def likes_some_grain(source, candidate):
        return -abs(levels_of(candidate.crops)["noise"] - 1.8)

    look = replace(SCORER, name="look", score=likes_some_grain)
    world.restore(noise=3)
    for scorer, winner in [(look, "weak"), (SCORER, "strong")] * 3:
        world.scorer = scorer
        done = world.restore(noise=3)
        assert (done.route, done.steps) == ("memory", (winner,))
    assert [workflow.failures for workflow in world.workflows().values()] == [0, 0]


def test_what_another_reward_left_alone_gets_a_try(world):
    world.scorer = replace(SCORER, name="averse", score=lambda *pair: -SCORER.score(*pair))
    assert {world.restore(haze=3).steps for _ in range(3)} == {()}
    world.scorer = SCORER
    assert world.restore(haze=3).steps != ()


def test_a_plugins_degradation_is_learned_and_outlasts_its_absence(world, install, tmp_path):
    def detect(proxy, scale):
        return Finding(float((level := levels_of(proxy.crops)["odd"]) > 0.15), level)

    plugin = (*KINDS, kind("moire", detect=detect, order=5, scored=False, words=("screen pattern",)))
    cure = tool("descreen", "moire", lambda **_: {"odd": 0})
    world.restore(noise=3)
    install(degradations=plugin)
    world.tools = [*TOOLS, cure]
    first = world.restore(noise=3, odd=2)
    assert (first.route, set(first.steps)) == ("search", {"descreen", "strong"})
    assert {x.axes[8:] for x in world.memory.lessons() if isinstance(x, Comparison)} == {("moire",)}
    assert "descreen" in ask(world.memory, "what works for a screen pattern?").text

    install(degradations=KINDS)
    world.tools = list(TOOLS)
    assert world.restore(noise=3, odd=2).steps == ("strong",)
    assert world.evolve() == []
    assert "descreen" in ask(world.memory, "what works for moire?").text
    write_export(tmp_path / "saved.jsonl", world.memory.export())

    install(degradations=plugin)
    for each in (world, World(Memory(tmp_path / "copy", read_export(tmp_path / "saved.jsonl")))):
        each.tools = [*TOOLS, cure]
        again = each.restore(noise=3, odd=2.2)
        assert (again.route, again.steps) == ("memory", first.steps)
