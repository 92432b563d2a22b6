import errno
import functools
import itertools
import json
import os
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from sear.batch import Batch, read_record
from sear.cli.console import guarded, report
from sear.cli.summary import Summary
from sear.errors import UsageError
from sear.files import read_photo
from sear.settings import Settings
from tests.restorers import ByFunction

RECORD = Path("out/.sear/record.jsonl")


@pytest.mark.parametrize("redo", [{}, {"seed": 1}, {"overwrite": True}])
def test_a_kill_at_any_step_resumes(photos, run, statuses, negative, monkeypatch, redo):
    """A copy of the folder at each flush and rename is what a kill at that instant would leave."""
    photos("in/a.bmp", "in/b.bmp")
    if redo:
        run(restore=lambda pixels: negative(pixels // 2))
    moments = []

    def watched(function):
        def call(*arguments):
            moments.append(shutil.copytree("out", f"moment {len(moments)}"))
            function(*arguments)
            moments.append(shutil.copytree("out", f"moment {len(moments)}"))

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", watched(os.fsync))
        patch.setattr(os, "replace", watched(os.replace))
        run(**redo)
    wanted = {name: Path("out", name).read_bytes() for name in ("a.bmp", "b.bmp")}
    seen = set()
    for folder in map(Path, moments[:-2]):  # In the last two, the run has ended.
        done = [(folder / name).exists() and (folder / name).read_bytes() == wanted[name] for name in wanted]
        seen.add(sum(done))
        assert statuses(output=folder, **redo) == ["skipped" if flag else "restored" for flag in done]
        assert {name: (folder / name).read_bytes() for name in wanted} == wanted
        assert list(folder.rglob("*.tmp")) == []
    assert seen == {0, 1, 2}


@pytest.mark.parametrize("failing_flush", [3, 4])  # the first photo's output, then its line in the record
def test_a_full_disk_fails_the_photo_and_resumes(photos, run, statuses, monkeypatch, failing_flush):
    photos("in/a.png", "in/b.png")
    flushes = itertools.count(1)

    def fsync(_):
        if next(flushes) == failing_flush:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert run()[0]["error"].endswith("a.png: no space left on device")
    assert sorted(path.name for path in Path("out").iterdir()) == [".sear", "b.png"]
    assert statuses() == ["restored", "skipped"]


def test_torn_and_damaged_lines_are_survived(photos, statuses):
    photos("in/a.png")
    statuses()
    RECORD.write_bytes(RECORD.read_bytes() + b'\0\0\n[1]\n{"photo": 3}\n{"photo": {"ru')
    photos("in/b.png")
    assert statuses() == ["skipped", "restored"]
    assert statuses() == ["skipped", "skipped"]


@pytest.mark.parametrize(("content", "message"), [('{"version": 2}\nnew', "newer SEAR"), ("?\n", "damaged")])
def test_a_record_that_cannot_be_understood_is_left_alone(photos, run, content, message):
    photos("in/a.png")
    RECORD.parent.mkdir(parents=True)
    RECORD.write_text(content)
    with pytest.raises(UsageError, match=message):
        run(overwrite=True)
    assert RECORD.read_text() == content
    assert not Path("out/a.png").exists()


def test_the_record_tells_a_reader_what_happened(photos, run):
    photos("in/a.png")
    items = run("in", "gone.png", effort="fast", memory="store")
    record = read_record(Path("out"))
    assert [entry.item for entry in record.latest.values()] == items
    assert record.runs[0]["settings"]["effort"] == "fast"
    assert "ended" in record.runs[0]


def test_a_second_run_waits_for_the_first(photos, statuses, negative):
    photos("in/a.png", "in/b.png")
    first, second = Batch([Path("in")], Path("out"), Settings()).run(ByFunction(negative)), []
    next(first)
    waiting = threading.Thread(target=lambda: second.extend(statuses()))
    waiting.start()
    waiting.join(0.2)
    assert second == []
    assert next(first)["status"] == "restored"
    first.close()
    waiting.join()
    assert second == ["skipped", "skipped"]
    assert np.array_equal(read_photo("out/b.png").pixels, ~read_photo("in/b.png").pixels)


@pytest.mark.parametrize("numbered", [True, False], ids=["now", "0.1.0"])
@pytest.mark.parametrize("garbled", [1, 3, 4, 6], ids=["first run", "its end", "last run", "last end"])
def test_overwrite_redoes_whichever_line_is_garbled(photos, statuses, garbled, numbered):
    photos("in/a.png")
    statuses(overwrite=True)
    statuses(overwrite=True)
    lines = RECORD.read_text().splitlines(keepends=True)
    lines[garbled] = lines[garbled][:5] + "\0\0" + lines[garbled][7:]
    RECORD.write_text("".join(lines) if numbered else re.sub(r'"number": \d, ', "", "".join(lines)))
    assert statuses(overwrite=True) == ["restored"]
    assert statuses() == ["skipped"]
    assert len(read_record(Path("out")).runs) == 4


def fields(value, path=()):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (*path, key)
        yield from fields(inner, (*path, key))


def test_a_field_of_the_wrong_type_is_a_damaged_line(photos, run, monkeypatch):
    photos("in/a.png")
    run()
    monkeypatch.setattr(os, "fsync", lambda _: None)
    sound, output = RECORD.read_text().splitlines(), Path("out/a.png").read_bytes()
    for number in (1, 2):
        for (*parents, key), wrong in itertools.product(fields(json.loads(sound[number])), ("x", [[7]])):
            line = json.loads(sound[number])
            functools.reduce(dict.get, parents, line)[key] = wrong
            RECORD.write_text("\n".join([*sound[:number], json.dumps(line), *sound[number + 1 :], ""]))
            (item,) = run()
            Summary(Path("out"), Settings()).add(item)
            guarded(report)(item=item, as_json=False)
            assert Path("out/a.png").read_bytes() == output
