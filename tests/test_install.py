"""The bounds on dependencies, and the choice of PyTorch's build."""

import os
import subprocess
import sys
import threading
import tomllib
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("name", "version"), [("typer", "0.18.0"), ("opencv-python-headless", "4.10.0.82"), ("ray", "2.62.0")]
)
def test_versions_that_fail_or_are_unchecked_are_kept_out(name, version):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = (project["dependencies"], *project["optional-dependencies"].values())
    needs = [Requirement(line) for group in groups for line in group]
    assert {version in need.specifier for need in needs if need.name == name} == {False}


@pytest.fixture
def index(tmp_path):
    """A local server with an empty CPU build under /cpu."""
    for name in ("torch", "torchvision"):
        (folder := tmp_path / "cpu" / name).mkdir(parents=True)
        with zipfile.ZipFile(folder / f"{name}-9.0+cpu-py3-none-any.whl", "w") as wheel:
            info = f"{name}-9.0+cpu.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 9.0+cpu\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the default build has no CUDA")
@pytest.mark.parametrize(
    ("driver", "path", "builds", "words"),
    [
        (False, "cpu", 2, "CPU build"),
        (False, "down", 0, "default build follows"),
        (True, "cpu", 0, "default"),
    ],
)
def test_the_cpu_build_is_taken_without_a_driver_where_it_can_be_had(
    tmp_path, index, driver, path, builds, words
):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nexit {int(not driver)}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_TARGET": str(tmp_path / "site"),
    }
    make = ["make", "cpu-torch", f"BIN={Path(sys.executable).parent}", f"TORCH_INDEX={index}/{path}"]
    run = subprocess.run(make, cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    assert len(list(tmp_path.glob("site/torch*+cpu.dist-info"))) == builds
    assert words in run.stdout
