import os

import pytest

from sear import StoreError
from sear.memory.store.transfer import read_export, starter, write_export
from tests.command import sear


@pytest.fixture
def saved(tmp_path):
    write_export(tmp_path / "saved.jsonl", list(starter())[:5])
    return tmp_path / "saved.jsonl"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_an_export_that_windows_saved_reads_the_same(saved, encoding):
    records = read_export(saved)
    saved.write_text(saved.read_text("utf-8"), encoding, newline="\r\n")
    assert read_export(saved) == records


def test_a_cut_export_is_called_so(saved):
    saved.write_bytes(saved.read_bytes()[:-20])
    with pytest.raises(StoreError, match=r"line 6: .* cut short"):
        read_export(saved)


def test_a_new_store_does_not_replace_a_backup_unasked(saved):
    run = sear("memory", "export", saved)
    assert (run.exit_code, "--overwrite" in run.stderr, len(read_export(saved))) == (2, True, 5)
    assert sear("memory", "export", saved, "--overwrite").exit_code == 0
    assert len(read_export(saved)) == len(list(starter()))


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_an_export_is_as_private_as_the_store_even_in_place_of_a_public_file(saved, tmp_path):
    saved.chmod(0o644)
    for file in (saved, tmp_path / "new.jsonl"):
        assert sear("memory", "export", file, "--overwrite").exit_code == 0
        assert file.stat().st_mode & 0o777 == 0o600
