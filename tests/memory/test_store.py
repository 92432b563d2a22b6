import os
import subprocess
import sys

import lmdb
import pytest

from sear import StoreError
from sear.diagnosis import Fingerprint
from sear.memory import Memory, Record
from sear.memory.records import reliable, updated

HERE = Fingerprint("2", (2.0,))
RECORD = Record("2", ("denoise",), "v1", (2.0,))
COUNTER = """
import sys, pathlib
from sear.diagnosis import Fingerprint
from sear.memory import Memory, Record
from sear.memory.records import updated
memory, used = Memory(pathlib.Path(sys.argv[1])), Record("2", ("denoise",), "v1", (2.0,))
for i in range(40):
    memory.revise("2", lambda records: updated(records, used, Fingerprint("2", (2.0,)), 1.0))
    memory.revise(sys.argv[2] + str(i), lambda records: [Record("big", ("x" * 50000,), "", ())])
"""


def filled(path):
    with Memory(path) as memory:
        for i in range(50):
            memory.revise(str(i), lambda _: [RECORD] * 40)
    return path / "data.mdb"


def test_a_starter_fills_only_a_new_store(tmp_path):
    Memory(tmp_path, [RECORD]).close()
    with Memory(tmp_path, [Record("3", ("x",), "", ())]) as memory, Memory(tmp_path) as again:
        assert list(memory.records()) == again.recall("2") == [RECORD]


def test_two_runs_share_a_store_and_grow_it_without_losing_a_write(tmp_path):
    with Memory(tmp_path) as memory:
        runs = [subprocess.Popen([sys.executable, "-c", COUNTER, tmp_path, name]) for name in "ab"]
        assert [run.wait() for run in runs] == [0, 0]
        assert memory.recall("2")[0].uses == 80
        assert len(list(memory.records())) == 81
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
        (lambda data: os.truncate(data, 3 * 4096), "cut short"),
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


def test_the_gate_opens_after_a_success_and_shuts_after_a_failure():
    assert not reliable([RECORD], HERE)
    records = updated([], RECORD, HERE, 3.0)
    assert reliable(records, HERE)[0].gain == 3
    assert not reliable(updated(records, RECORD, HERE, None), HERE)


def test_the_rival_earned_on_the_nearest_damage_comes_first():
    far = Fingerprint("2", (2.4,))
    records = updated(updated([], RECORD, HERE, 1), Record("2", ("wavelet",), "v1", far.values), far, 1)
    assert [reliable(records, f)[0].steps for f in (HERE, far)] == [("denoise",), ("wavelet",)]


def test_a_new_version_starts_its_statistics_afresh():
    records = updated(updated([], RECORD, HERE, 1), Record("2", ("denoise",), "v2", (2.0,)), HERE, 5)
    assert [(r.versions, r.uses, r.gain) for r in records] == [("v2", 1, 5)]
