import os
from pathlib import Path

import pytest
from PIL import Image

from tests.command import sear

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its paths are too short")


@pytest.fixture
def deep(tmp_path, monkeypatch):
    """It is taken down here, since `rmtree` is recursive too."""
    monkeypatch.chdir(tmp_path)
    folders = [Path("in", *"d" * depth) for depth in range(1101)]
    try:
        for folder in folders:
            folder.mkdir()
    except OSError:
        pytest.skip("paths are shorter here")
    for folder in (folders[0], folders[-1]):
        Image.new("RGB", (48, 48), "grey").save(folder / "a.png")
    yield folders[-1]
    (folders[-1] / "a.png").unlink()
    for folder in folders[:0:-1]:
        folder.rmdir()


def test_a_folder_1100_levels_deep_is_refused_in_words(deep):
    run = sear("restore", "in", "-o", "out", "--steps", "gamma")
    assert (run.exit_code, Path("out/a.png").exists()) == (1, True)
    bench = sear("bench", "in", "--clean", "--dry-run")
    assert bench.exit_code == 2
    assert all("in/d: its folders go more than 100 levels deep" in each.stderr for each in (run, bench))
