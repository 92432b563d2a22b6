import inspect
import os
import pickle
import subprocess
import sys

import lmdb
import pytest

from sear import StoreError, UsageError
from sear.memory import Memory
from sear.memory.store import writeback
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Overruling, Workflow
from tests.memory.records import NOISE, episode, overrule

WRITER = """
import pathlib, pickle, sys
from sear.memory import Memory
memory, episode = Memory(pathlib.Path(sys.argv[1])), pickle.loads(bytes.fromhex(sys.argv[2]))
for _ in range(40):
    memory.insert(episode)
"""


def filled(path):
    with Memory(path) as memory:
        for _ in range(20):
            memory.insert(episode(attempts=200))
    return path / "data.mdb"


def test_a_starter_fills_only_a_new_store(tmp_path):
    Memory(tmp_path, [episode()]).close()
    with Memory(tmp_path, [episode("other")]) as memory, Memory(tmp_path) as again:
        assert memory.export() == again.query() == [episode()]


def test_importing_episodes_teaches_what_living_through_them_does(tmp_path):
    lived, imported, source = (Memory(tmp_path / name) for name in ("lived", "imported", "source"))
    for memory in (lived, imported):
        memory.insert(episode(attempts=1))
    for faults in ({"noise": (0.6, 1.0)}, {"noise": (1.0, 3.0), "moire": (0.9, 2.0)}):
        for memory in (lived, source):
            memory.insert(episode(damage=Fingerprint(faults), attempts=1))
    imported.merge(source.export())
    (expected,), (got,) = (memory.lessons()[-1:] for memory in (lived, imported))
    assert (got, got.count) == (expected, 3)


def test_two_runs_share_a_store_and_grow_it_without_losing_a_write(tmp_path):
    big = pickle.dumps(episode("x" * 20000, attempts=1)).hex()
    with Memory(tmp_path) as memory:
        runs = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, big]) for _ in range(2)]
        assert [run.wait() for run in runs] == [0, 0]
        workflow, comparison = memory.lessons()
        assert workflow.successes == comparison.count == 80
        assert len({episode.name for episode in memory.query()}) == 80
    assert (tmp_path / "data.mdb").stat().st_size > 4e6


def newer(data):
    with lmdb.open(str(data.parent)) as environment, environment.begin(write=True) as txn:
        txn.put(b"format", b"99")


def foreign(data):
    with lmdb.open(str(data.parent)) as environment, environment.begin(write=True) as txn:
        txn.delete(b"format")


def scrambled(data):
    content = data.read_bytes()
    data.write_bytes(content[:8192] + b"\x5a" * (len(content) - 8192))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (newer, "newer SEAR"),
        (foreign, "another program's"),
        (scrambled, "damaged"),
        (lambda data: data.write_bytes(b"not a database" * 1000), "damaged"),
        (lambda data: os.truncate(data, 3 * 4096), "damaged.*move the folder away"),
        (lambda data: os.truncate(data, 0), "cut to nothing.*move the folder away"),
        (lambda data: data.chmod(0o444), "read-only"),
    ],
)
def test_an_unusable_store_is_explained_and_left_as_it_is(tmp_path, spoil, cause):
    spoil(data := filled(tmp_path))
    before = data.read_bytes()
    with pytest.raises(StoreError, match=cause) as error:
        Memory(tmp_path)
    assert str(tmp_path) in str(error.value)
    assert data.read_bytes() == before


def test_a_record_that_cannot_be_read_is_reported_as_damage(tmp_path):
    data = filled(tmp_path)
    data.write_bytes(data.read_bytes().replace(b'"trust":', b'"trash":'))
    with pytest.raises(StoreError, match="is damaged"):
        Memory(tmp_path).recall(NOISE)


def test_a_folder_of_something_else_is_refused_and_untouched(tmp_path):
    (tmp_path / "holiday.jpg").touch()
    with pytest.raises(StoreError, match=r"folder of its own.*holiday\.jpg"):
        Memory(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "holiday.jpg"]
    (tmp_path / "holiday.jpg").rename(tmp_path / ".DS_Store")
    assert Memory(tmp_path).counts()["episode"] == 0


def test_the_oldest_episodes_give_way_with_their_crops_and_the_lessons_stay(tmp_path):
    with Memory(tmp_path, capacity=3) as memory:
        names = [memory.insert(episode(), crops=b"pixels") for _ in range(5)]
        assert [episode.name for episode in memory.query()] == names[:1:-1]
        assert {path.stem for path in (tmp_path / "crops").iterdir()} == set(names[2:])
        assert memory.episode(names[0]) is None
        assert memory.lessons()[0].successes == 5


def test_crops_rivals_and_lessons_are_bounded(tmp_path, monkeypatch):
    with Memory(tmp_path) as memory:
        for number in range(12):
            memory.insert(episode(f"tool{number}"), crops=b"pixels")
        assert (memory.counts()["workflow"], len(list((tmp_path / "crops").iterdir()))) == (8, 4)
        monkeypatch.setitem(writeback._BOUNDS, Workflow, (5, lambda workflow: workflow.successes))
        memory.insert(episode("tool11"))
        assert memory.counts()["workflow"] == 5
        assert ("tool11",) in [
            workflow.steps for workflow in memory.lessons() if isinstance(workflow, Workflow)
        ]


def test_what_could_not_be_read_back_is_not_written(tmp_path):
    with Memory(tmp_path) as memory:
        with pytest.raises(UsageError, match="cannot hold"):
            memory.insert(episode(damage=Fingerprint({"noise": (1.0, float("nan"))})))
        assert memory.export() == []


def test_every_method_can_be_forwarded_to_another_process(tmp_path):
    memory = Memory(tmp_path)
    name = memory.insert(episode(attempts=1), crops=b"pixels")
    for _ in range(3):
        overrule(memory, memory.insert(episode()), ())
    calls = {
        "recall": (NOISE,),
        "insert": (episode(),),
        "episode": (name,),
        "crops": (name,),
        "retract": (name,),
        "correct": (Overruling(episode=name, damage=NOISE, rejected=(), chosen=()),),
        "retract_rule": (memory.rules()[0].name,),
        "amend": (memory.lessons(), []),
        "merge": (memory.export(),),
        "forget": ([name],),
    }
    methods = [
        name
        for name, _ in inspect.getmembers(memory, callable)
        if not name.startswith("_") and name != "close"
    ]
    for method in sorted(methods, key=lambda method: method == "forget"):
        answer = getattr(memory, method)(*pickle.loads(pickle.dumps(calls.get(method, ()))))
        assert pickle.loads(pickle.dumps(answer)) == answer
