import json
import socket
import sys
from unittest import mock

from sear.models import installed
from sear.settings import home


def checks(run):
    return {(item["part"], item["name"]): item for item in map(json.loads, run.stdout.splitlines())}


def test_a_fresh_install_is_healthy_and_the_doctor_touches_nothing(sear, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", connect := mock.Mock(side_effect=OSError))
    monkeypatch.setenv("OPENAI_API_KEY", "not-consent")
    run = sear("doctor", "--json", "--device", "cpu")
    found = checks(run)
    assert run.exit_code == 0
    assert {part for part, _ in found} == {"library", "device", "plugin", "scorer", "model", "memory", "mllm"}
    assert all(item["fix"] for item in found.values() if item["status"] != "ok")
    assert found["scorer", "hpsv2"]["fix"] == "sear models pull hpsv2"
    assert found["memory", str(home() / "memory")]["status"] == "ok"
    assert not connect.called
    assert not list(home().iterdir())


def test_each_broken_part_is_named_with_its_fix(sear, host, checkpoint, tmp_path, monkeypatch):
    sear("models", "pull", "tiny")
    installed.weights("tiny").write_bytes(bytes(len(checkpoint)))
    (info := tmp_path / "stranger-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: stranger\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sear.tools]\nabsent = no_such_module:TOOL\n")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "data.mdb").write_bytes(b"not a store" * 1000)

    run = sear("doctor", "--json", "--device", "cuda:99", "--scorers", "hpsv2", "--memory", tmp_path)
    assert run.exit_code == 1
    assert {key: item["fix"] for key, item in checks(run).items() if item["status"] == "broken"} == {
        ("device", "cuda:99"): "export SEAR_DEVICE=cpu",
        ("plugin", "sear.tools:absent"): f"{sys.executable} -m pip uninstall -y stranger",
        ("scorer", "hpsv2"): "sear models pull hpsv2",
        ("model", "tiny"): "sear models pull tiny",
        ("memory", str(tmp_path)): "export SEAR_MEMORY=ANOTHER_FOLDER",
    }


def test_a_named_mllm_is_asked(sear, host):
    run = sear("doctor", "--llm-url", f"{host.url}/v1", "--llm-model", "seer")
    assert run.exit_code == 1
    assert "broken  mllm     seer" in run.stdout


def test_an_opencv_that_does_not_import_is_explained(sear, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert f"fix: {sys.executable} -m pip uninstall -y opencv-python" in sear("doctor").stdout
