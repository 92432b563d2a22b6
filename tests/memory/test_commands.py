import json
import random
from dataclasses import replace

import pytest

from sear.memory import Memory
from sear.memory.store.records import Comparison
from tests import command
from tests.memory.records import episode, overrule
from tests.memory.toys import World


@pytest.fixture
def sear(world, tmp_path):
    def run(*arguments, store="store"):
        return command.sear("memory", *arguments, "--memory", tmp_path / store)

    return run


def objects(run):
    assert run.exit_code == 0, run.output
    return [json.loads(line) for line in run.stdout.splitlines()]


def lived(world, seed, photos=12):
    rng = random.Random(seed)
    levels = [
        {"noise": rng.choice([0, 1, 2.5, 3.5]), "haze": rng.uniform(1, 3), "odd": rng.choice([0, 0, 1.2])}
        for _ in range(photos)
    ]
    return [(done.route, done.steps, done.calls) for done in (world.restore(**each) for each in levels)]


def test_export_then_import_gives_the_same_decisions_and_no_pixels(world, sear, tmp_path):
    lived(world, 0)
    for past in world.memory.query({"noise": [1]})[:3]:
        overrule(world.memory, past.name, ["mild"])
    objects(sear("export", tmp_path / "out.jsonl", "--json"))
    objects(sear("import", tmp_path / "out.jsonl", "--json", store="copy"))
    assert sear("export").stdout == (tmp_path / "out.jsonl").read_text()
    assert objects(sear("import", tmp_path / "out.jsonl", "--json", store="copy"))[0]["taken"] == {}
    copy = World(Memory(tmp_path / "copy"))
    assert (copy.memory.counts()["case"], copy.memory.query()) == (0, world.memory.query())
    assert lived(copy, 1, 20) == lived(world, 1, 20)


def test_import_adds_anothers_evidence_to_ones_own(world, sear, tmp_path):
    other = World(Memory(tmp_path / "other"))
    world.restore(noise=3), other.restore(noise=2), other.restore(haze=2)
    sear("export", tmp_path / "other.jsonl", store="other")
    sear("import", tmp_path / "other.jsonl")
    counts = {x.options: x.count for x in world.memory.lessons() if isinstance(x, Comparison)}
    assert (counts["strong", "weak"], counts["clear", "mild"]) == (2, 1)
    assert world.restore(haze=2).route == "memory"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"sear_memory": 2', '"sear_memory": 3', "format 3"),
        ('"sear_memory"', '"other"', "no export"),
        ('"records": ', '"records": 1', "announces"),
        ('"trust":0.', '"trust":7.', "line 2: workflow.trust"),
        ('"verdict":"accepted"', '"verdict":"accepted', "Invalid JSON"),
        ('"rewards":[', '"rewards":[1,', "one reward a step"),
        ('"steps":["strong"]', '"steps":["absent"]', "absent has no entry"),
        ('"tool_calls":', '"crops":"AAAA","tool_calls":', "crops"),
        ('"xx":[1.0', '"xx":[-1.0', "no observations"),
        ('"yy":', '"yy":NaN,"_":', "line 3"),
        ('{"noise":[', '{"Snow!":[', "Snow!"),
        ('"axes":["noise",', '"axes":[', "axes"),
    ],
)
def test_an_import_with_one_fault_takes_nothing(world, sear, tmp_path, old, new, cause):
    world.restore(noise=3)
    text = sear("export").stdout
    assert old in text
    (tmp_path / "bad.jsonl").write_text(text.replace(old, new, 1))
    run = sear("import", tmp_path / "bad.jsonl", store="copy")
    assert (run.exit_code, (tmp_path / "copy").exists()) == (1, False)
    assert "bad.jsonl" in run.stderr
    assert cause in run.stderr


def test_export_replaces_no_file_unasked(sear, tmp_path):
    (photo := tmp_path / "photo.jpg").write_bytes(b"pixels")
    assert (sear("export", photo).exit_code, photo.read_bytes()) == (2, b"pixels")
    assert sear("export", tmp_path).exit_code == 2
    assert [sear("export", tmp_path / "a.jsonl").exit_code for _ in range(2)] == [0, 2]


def test_stats_and_show(world, sear):
    assert "empty" in sear("show").stdout
    name = [world.restore(noise=3).episode for _ in range(2)][1]
    (stats,) = objects(sear("stats", "--json"))
    assert (stats["episodes"], stats["workflows"], stats["recent_from_memory"]) == (2, 1, 1)
    workflow, *episodes = objects(sear("show", "--json"))
    assert (workflow["successes"], episodes[0]["name"]) == (2, name)
    assert "strong: +2.6" in sear("show", workflow["name"]).stdout
    assert f"the workflow {workflow['name']} held" in sear("show", name).stdout
    assert sear("show", "absent").exit_code == 2


def test_the_starters_episodes_are_not_counted_as_the_users(tmp_path):
    def said(*arguments):
        return objects(command.sear("memory", *arguments, "--json", "--memory", tmp_path))[0]

    memory = Memory(tmp_path, [replace(episode(), name=f"{n:012}") for n in range(3)])
    assert said("ask", "how many noisy photos have you seen?")["finding"] == ["0"]
    own = memory.insert(episode())
    assert [said("stats")[key] for key in ("episodes", "starter_episodes", "recent_episodes")] == [1, 3, 1]
    assert said("ask", "how many noisy photos have you seen?")["episodes"] == [own]
    assert "3 of the 4 such episodes came with SEAR" in said("ask", "what works for noise?")["text"]


def test_a_mistyped_store_is_not_created(sear, tmp_path):
    run = sear("stats", store="absent")
    assert (run.exit_code, (tmp_path / "absent").exists()) == (2, False)


def test_forgetting_an_episode_takes_back_what_it_taught(world, sear, tmp_path):
    kept = world.restore(noise=3).episode
    comparisons = [lesson for lesson in world.memory.lessons() if isinstance(lesson, Comparison)]
    name = world.restore(noise=1, haze=3).episode
    assert sear("forget", name, "absent").exit_code == 2
    assert world.memory.episode(name)
    assert objects(sear("forget", name, "--json"))[0]["forgotten"]["episode"] == 1
    assert [lesson for lesson in world.memory.lessons() if isinstance(lesson, Comparison)] == comparisons
    assert set(world.workflows()) == {("strong",)}
    assert [path.stem for path in (tmp_path / "store" / "crops").iterdir()] == [kept]


def test_forgetting_a_tool_the_crops_and_everything(world, sear, tmp_path):
    world.restore(haze=2), lived(world, 0, 6)
    assert sear("forget").exit_code == sear("forget", "--tool", "absent").exit_code == 2
    sear("forget", "--tool", "strong")
    assert "strong" not in sear("export").stdout
    assert ("clear",) in world.workflows()
    sear("forget", "--crops")
    assert not any((tmp_path / "store" / "crops").iterdir())
    assert world.memory.counts()["episode"] > 0
    sear("forget", "--all")
    assert not any(world.memory.counts().values())


def test_evolve_reports_and_rolls_back(world, sear, install, monkeypatch):
    world.restore(noise=3)
    world.change("strong", version="2")
    install(tools=world.tools, scorers=[world.scorer], diagnosers=[replace(world.diagnoser, name="builtin")])
    monkeypatch.setenv("SEAR_SCORERS", "toy")
    change, last = objects(sear("evolve", "--dry-run", "--json"))
    assert (change["kind"], last["summary"]["admitted"], len(world.workflows())) == ("invalidation", 1, 1)
    assert "strong was changed" in sear("evolve").stdout
    assert not world.workflows()
    assert [sear("evolve", "--rollback").exit_code for _ in range(2)] == [0, 2]
    assert world.workflows()


def test_ask_cites_episodes_or_says_that_it_cannot_answer(world, sear):
    name = world.restore(noise=3).episode
    assert name in sear("ask", "what", "works", "for", "grain?").stdout
    assert objects(sear("ask", "what works for rain?", "--json"))[0]["status"] == "no evidence"
