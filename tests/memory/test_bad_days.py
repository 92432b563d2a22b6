"""Damaged files, kills, a full disk, and what must not stay on the disk."""

import multiprocessing
import os
import signal

import lmdb
import pytest

from sear import StoreError
from sear.memory import Memory
from sear.memory.store.tables import Tables
from tests.command import sear
from tests.memory.records import NOISE, episode, overrule

posix = pytest.mark.skipif(os.name != "posix", reason="it forks, or reads permissions")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


@pytest.mark.parametrize("size", [512, 4096])
def test_wherever_a_sector_or_a_page_is_zeroed_the_store_is_whole_or_called_damaged(tmp_path, size):
    with Memory(tmp_path) as memory:
        for number in range(8):
            memory.insert(episode(f"tool{number}", attempts=300 if number == 3 else 2))
        records = memory.export()
    whole, noticed = (data := tmp_path / "data.mdb").read_bytes(), 0
    for start in range(0, len(whole), size):
        data.write_bytes(spoilt := whole[:start] + bytes(size) + whole[start + size :])
        try:
            assert Memory(tmp_path).export() == records
        except StoreError as error:
            assert "is damaged" in str(error) and data.read_bytes() == spoilt
            noticed += 1
    assert noticed > 5


def test_a_damaged_store_does_not_replace_its_backup_and_the_advice_works(tmp_path):
    store, backup = ("--memory", tmp_path / "store"), tmp_path / "backup.jsonl"
    Memory(store[1]).insert(episode())
    sear("memory", "export", backup, *store)
    good, data = backup.read_bytes(), store[1] / "data.mdb"
    data.write_bytes(data.read_bytes().replace(b'"successes":1', b'"successes":7'))
    run = sear("memory", "export", backup, *store)
    assert (run.exit_code, backup.read_bytes()) == (1, good)
    assert "is damaged" in run.stderr and "sear memory import" in run.stderr
    store[1].rename(tmp_path / "away")
    sear("memory", "import", backup, *store)
    assert sear("memory", "export", *store).stdout.encode() == good


def test_a_file_that_is_emptied_during_a_run_is_not_begun_again(tmp_path):
    memory = Memory(tmp_path)
    os.truncate(tmp_path / "data.mdb", 0)
    with pytest.raises(StoreError, match="cut to nothing"):
        memory.insert(episode())


@pytest.mark.parametrize("what", [{"everything": True}, {"tools": ["secret"]}])
def test_what_is_forgotten_is_gone_from_the_disk(tmp_path, what):
    with Memory(tmp_path) as memory, Memory(tmp_path) as other_run:
        for _ in range(20):
            overrule(memory, memory.insert(episode("secret", attempts=9), crops=b"secret"), ["secret@0.5"])
        memory.forget(**what)
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"secret" in path.read_bytes()]
        other_run.insert(episode())
        assert memory.counts()["episode"] == 1


@posix
def test_crops_are_private_and_so_become_those_of_an_earlier_release(tmp_path):
    name = Memory(tmp_path).insert(episode(), crops=b"pixels")
    folder, file = tmp_path / "crops", tmp_path / "crops" / f"{name}.npz"
    for _ in range(2):
        assert [path.stat().st_mode & 0o777 for path in (folder, file)] == [0o700, 0o600]
        folder.chmod(0o755), file.chmod(0o644)
        Memory(tmp_path)


@posix
@pytest.mark.parametrize("room", [0, 4096, 20_000])
def test_no_room_for_a_new_store_is_explained_and_leaves_no_half_of_one(tmp_path, room):
    def cramped():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with pytest.raises(StoreError, match="cannot be opened"):
            Memory(tmp_path, [episode(attempts=3000)])

    assert in_child(cramped) == 0
    assert [path for path in tmp_path.iterdir() if path.stat().st_size] == []
    assert Memory(tmp_path, [episode()]).query() == [episode()]


@posix
def test_a_worker_that_is_killed_in_mid_write_leaves_no_lock(tmp_path):
    """LMDB's own lock survives its owner on macOS, so it must not be in use."""

    def killed():
        Tables.keep_latest = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        memory.insert(episode("lost"))

    memory = Memory(tmp_path)
    assert in_child(killed) == -signal.SIGKILL
    memory.insert(episode())
    assert [workflow.steps for workflow in memory.recall(NOISE)[0]] == [("denoise",)]
    assert not (tmp_path / "lock.mdb").exists()


def test_the_map_is_never_smaller_than_the_file(tmp_path, monkeypatch):
    """Windows would try to shrink the file to it."""
    Memory(tmp_path, [episode("x" * 1000, attempts=3000)])
    real, size, maps = lmdb.open, (tmp_path / "data.mdb").stat().st_size, []

    def spy(path, map_size, **options):
        maps.append(map_size)
        return real(path, map_size, **options)

    monkeypatch.setattr(lmdb, "open", spy)
    Memory(tmp_path).insert(episode())
    assert min(maps) >= size > 2e6
