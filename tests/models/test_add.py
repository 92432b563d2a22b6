import io
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import save_file

from sear import Tool
from sear.models import installed
from sear.plugins.registry import Registry


@pytest.fixture
def own(tmp_path, checkpoint):
    (path := tmp_path / "My model (x4).pt").write_bytes(checkpoint)
    return path


@pytest.mark.parametrize("safetensors", [False, True])
def test_an_own_checkpoint_becomes_a_tool_that_outlives_the_file(sear, own, checkpoint, safetensors):
    if safetensors:
        save_file(torch.load(io.BytesIO(checkpoint)), own)
    assert sear("models", "add", own, "--task", "low-resolution").exit_code == 0
    own.unlink()
    tool = Registry(Tool)["My-model-x4"]
    assert tool.rank < Registry(Tool)["enlarge-x4"].rank
    assert (tool.task, tool.scale) == ("low_resolution", 4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--task", "fog"], "not one of"),
        (["--task", "noise"], "has the scale 4"),
        (["--task", "low_resolution", "--name", "denoise"], "is taken"),
        (["--task", "low_resolution", "--name", "../up"], "is no name"),
    ],
)
def test_a_wrong_task_or_name_is_refused(sear, own, flags, cause):
    run = sear("models", "add", own, *flags)
    assert (run.exit_code, installed.names()) == (2, [])
    assert cause in run.stderr


class _MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.makedirs, (self.path,)


@pytest.mark.filterwarnings("ignore:.*torch.jit.*")
@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: torch.save({"params": _MakesAFolder(path.parent / "ran")}, path), "would run code"),
        (
            lambda path: torch.jit.trace(torch.nn.Conv2d(3, 3, 1), torch.ones(3, 2, 2)).save(path),
            "TorchScript",
        ),
        (lambda path: torch.save({"weight": torch.ones(1)}, path), "no architecture"),
        (lambda path: torch.save([1, 2], path), "no named weights"),
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
    ],
)
def test_what_is_not_plain_weights_is_refused_and_never_run(sear, own, write, cause):
    write(own)
    run = sear("models", "add", own, "--task", "noise")
    assert (run.exit_code, installed.names()) == (1, [])
    assert cause in run.stderr
    assert own.name in run.stderr
    assert not (own.parent / "ran").exists()


def test_a_broken_model_is_named_and_spares_the_others(sear, own, caplog):
    for name in ("a", "b", "c"):
        sear("models", "add", own, "--task", "low_resolution", "--name", name)
    installed.weights("a").unlink()
    (installed.folder() / "b.json").write_text('{"format": 2}')
    assert {"a", "b", "c"} & {tool.name for tool in Registry(Tool)} == {"c"}
    assert "sear models remove a" in caplog.text
    assert "another version" in caplog.text


def test_finding_the_plugins_imports_none_of_their_libraries(sear, own):
    sear("models", "add", own, "--task", "low_resolution", "--name", "own")
    code = (
        "import sys, sear; from sear.plugins.registry import Registry;"
        "Registry(sear.Tool)['own'], Registry(sear.Scorer)['hpsv2'].installed();"
        "print(*{'spandrel', 'torchvision', 'open_clip', 'pyiqa', 'basicsr'} & set(sys.modules), end='')"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
