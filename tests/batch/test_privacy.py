"""Nobody may read an output or the record who may not read the input."""

import os
import stat
import struct
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
WRITTEN = ("out/a.png", "out/a.xmp", "out/.sear/record.jsonl")


@pytest.fixture(autouse=True)
def album(workplace, photos):
    usual = os.umask(0o022)
    photos("home/in/a.png")
    Path("home/in/a.xmp").write_text("<x/>")
    yield
    os.umask(usual)


@pytest.fixture
def other_group():
    groups = {4321} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    return groups.pop() if groups else pytest.skip("the user has only one group")


def modes(*names):
    return [stat.S_IMODE(Path(name).stat().st_mode) for name in names]


@pytest.mark.parametrize("closed", ["home", "home/in", "home/in/a.png"])
@pytest.mark.parametrize("named", ["home/in", "link"])
def test_any_closed_door_on_the_way_to_the_input_counts(run, closed, named):
    Path("link").symlink_to("home/in")
    Path(closed).chmod(0o700)
    run(named)
    assert modes(*WRITTEN) == [0o600] * 3


def test_open_photos_stay_open_and_a_folder_that_guards_both_does_not_count(run):
    Path().chmod(0o700)
    run("home/in")
    assert modes("out", *WRITTEN) == [0o755, 0o644, 0o644, 0o644]


def test_a_rerun_closes_the_output_of_a_photo_that_has_become_private(run):
    run("home/in")
    Path("home/in/a.png").chmod(0o600)
    run("home/in")
    assert modes(*WRITTEN) == [0o600] * 3


def test_a_private_folder_closes_its_mirror_and_an_open_record(run, photos):
    run("home/in")
    photos("home/in/own/b.png")
    Path("home/in/own").chmod(0o700)
    run("home/in")
    assert modes("out/own", "out/own/b.png", *WRITTEN) == [0o700, 0o600, 0o644, 0o644, 0o600]


@pytest.mark.parametrize(("shared", "mode"), [("home/in/a.png", 0o640), ("home/in", 0o750)])
def test_a_groups_photo_stays_that_groups(run, other_group, shared, mode):
    os.chown(shared, -1, other_group)
    Path(shared).chmod(mode)
    run("home/in")
    assert modes(*WRITTEN) == [0o640] * 3
    assert {Path(name).stat().st_gid for name in WRITTEN} == {other_group}


def test_a_group_that_the_user_cannot_give_it_to_gets_nothing(run, other_group, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown("home/in/a.png", -1, other_group)
    Path("home/in/a.png").chmod(0o640)
    monkeypatch.setattr(os, "chown", refuse)
    run("home/in")
    assert modes(*WRITTEN) == [0o600] * 3


def test_an_acl_for_one_user_does_not_open_the_output_to_the_group(run):
    entries = [(1, 6, -1), (2, 4, 4321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("home/in/a.png", "system.posix_acl_access", acl)
    except (OSError, AttributeError):
        pytest.skip("no ACLs here")
    run("home/in")
    assert modes("home/in/a.png", "out/a.png") == [0o640, 0o600]
