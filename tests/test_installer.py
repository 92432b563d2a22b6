import subprocess
import sys

import pytest

from sear import installer
from sear.models.catalogue import install_command


def test_the_command_reaches_this_environment_with_no_pip_on_the_path():
    command = installer.pip_command("--no-index", "--dry-run", "numpy>=2")
    said = subprocess.run(command, shell=True, env={"PATH": ""}, capture_output=True, text=True, check=True)
    assert "Requirement already satisfied: numpy>=2" in said.stdout


@pytest.mark.parametrize(
    ("marker", "platform", "expected"),
    [
        ("pipx_metadata.json", "linux", "pipx runpip sear install open-clip-torch"),
        ("uv-receipt.toml", "darwin", "uv pip install --python 'my env/python' open-clip-torch"),
        ("uv-receipt.toml", "win32", 'uv pip install --python "my env/python" open-clip-torch'),
        ("pip", "linux", "'my env/python' -m pip install open-clip-torch"),
        ("pip", "win32", '& "my env/python" -m pip install open-clip-torch'),
    ],
)
def test_each_way_to_install_sear_has_its_command(tmp_path, monkeypatch, marker, platform, expected):
    (prefix := tmp_path / "sear").mkdir()
    (prefix / marker).touch()
    with monkeypatch.context() as patch:
        for name, value in {
            "prefix": str(prefix),
            "executable": "my env/python",
            "platform": platform,
        }.items():
            patch.setattr(sys, name, value)
        patch.setattr(installer, "find_spec", lambda name: name == marker)
        command = install_command("open_clip")
    assert command == expected
