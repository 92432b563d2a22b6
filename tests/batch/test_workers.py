"""The command, with real processes and a real Ray cluster."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from PIL import Image

from sear.batch import read_record
from sear.batch.job import Outcome
from sear.batch.worker import Reply
from sear.settings import Settings
from tests.command import sear

# A picture's width tells this tool what to do.
PLUGIN = """
import logging, os, pathlib, subprocess, time
from sear import Tool

def apply(pixels, call):
    print("chatter")
    os.write(1, b"native chatter\\n")
    subprocess.run("echo a child", shell=True)
    logging.getLogger("sear").warning("a remark")
    if pixels.shape[-1] == 13 and not os.path.exists("died"):
        pathlib.Path("died").touch()
        os.kill(os.getpid(), 9)
    if pixels.shape[-1] == 15:
        os._exit(0)
    while pixels.shape[-1] == 14:
        time.sleep(1)
    return 1 - pixels

TOOL = Tool(name="moody", task="dark", apply=apply)
"""
COMMAND = [sys.executable, "-m", "sear", "restore", "in", "-o", "out", "--json"]


@pytest.fixture
def moody(monkeypatch, tmp_path):
    Path("moody_plugin.py").write_text(PLUGIN)
    (info := Path("moody-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: moody\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sear.tools]\nmoody = moody_plugin:TOOL\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    Path("in").mkdir()

    def command(*widths):
        for number, width in enumerate(widths):
            Image.new("RGB", (width, 8), (number, 0, 0)).save(f"in/{number}.png")
        return [*COMMAND, "--steps", "moody", "--workers", "2"]

    return command


def test_a_killed_worker_costs_a_retry_and_nothing_else_changes(moody):
    command = moody(12, 13, 12, 12)
    Path("in/cut.png").write_bytes(Path("in/0.png").read_bytes()[:40])
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    items = sorted(map(json.loads, run.stdout.splitlines()), key=lambda item: item["input"])
    assert (run.returncode, [item["status"] for item in items]) == (1, ["restored"] * 4 + ["failed"])
    assert [Image.open(f"out/{n}.png").getpixel((0, 0))[0] for n in range(4)] == [255, 254, 253, 252]
    assert run.stderr.count("a remark") == run.stderr.count("1.png: its worker died (killed") == 1
    assert "native chatter" in run.stderr
    assert len(read_record(Path("out")).latest) == 5


def test_with_one_worker_a_crash_or_a_hang_costs_its_photo_and_names_the_tool(moody, monkeypatch, tmp_path):
    moody(15, 14, 12)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sear.batch.pool.ATTEMPTS", 1)
    monkeypatch.setenv("SEAR_TOOL_TIMEOUT", "3")
    run = sear("restore", "in", "-o", "out", "--json", "--steps", "moody")
    crashed, hung, last = map(json.loads, run.stdout.splitlines())
    assert crashed["error"].startswith("in/0.png") and "in the tool moody" in crashed["error"]
    assert hung["error"].startswith("in/1.png: the tool moody gave no answer")
    assert "in/1.png: still waiting for the tool moody" in run.stderr
    assert (run.exit_code, last["status"]) == (1, "restored")


@pytest.mark.parametrize(("ended", "started"), [(True, 0), (False, 1)])
def test_only_a_run_after_a_break_starts_a_process_for_its_own_tools(
    photos, run, monkeypatch, ended, started
):
    photos("in/a.png")
    run()
    if not ended:
        (record := Path("out/.sear/record.jsonl")).write_text(record.read_text().rpartition('{"ended"')[0])
    link = SimpleNamespace(ask=lambda _: Reply(Outcome(error="?"), None, ()), activity=lambda: None, stop=int)
    links = []
    monkeypatch.setattr("sear.batch.executor.Process", lambda *_: links.append(link) or link)
    run(restore=None, steps="gamma")
    assert len(links) == started


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_busy_workers_end_with_the_command(moody, sent, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    hear = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(moody(14, 12), start_new_session=True, preexec_fn=hear, **pipes) as run:
        assert json.loads(run.stdout.readline())["input"] == "in/1.png"
        assert len(psutil.Process(run.pid).children()) == 2
        os.killpg(run.pid, sent)
        errors = run.communicate(timeout=120)[1]  # The workers share this pipe, so it ends when they do.
    assert run.returncode == status
    assert "Traceback" not in errors
    assert ("Stopped after 1 of 2" in errors) == (sent == signal.SIGINT)


def test_ray_local_stays_on_loopback_and_learns_into_the_store(damaged, run, monkeypatch, tmp_path):
    pytest.importorskip("ray")
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("in").mkdir()
    for name in "ab":
        Image.fromarray(damaged("noise")[:96, :96]).save(f"in/{name}.png")
    flags = ["--ray", "local", "--workers", "1", "--memory", "store", "--upscale", "1", "--effort", "fast"]
    with subprocess.Popen([*COMMAND, *flags], stdout=subprocess.PIPE, text=True) as command:
        items = [json.loads(command.stdout.readline())]
        command.send_signal(signal.SIGSTOP)
        try:
            family = [driver := psutil.Process(command.pid), *driver.children(recursive=True)]
            alive = [process for process in family if process.status() != psutil.STATUS_ZOMBIE]
            hosts = {socket.laddr.ip for process in alive for socket in process.net_connections()}
            programs = " ".join(word for process in alive for word in process.cmdline())
        finally:
            command.send_signal(signal.SIGCONT)
        items += map(json.loads, command.stdout)
    assert (command.returncode, [item["route"] for item in items]) == (0, ["search", "memory"])
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "raylet" in programs and "dashboard.py" not in programs
    assert not Path(".ray").exists()
    same = {"restore": None, "memory": "store", "upscale": 1, "effort": "fast"}
    assert [item["status"] for item in run(**same)] == ["skipped", "skipped"]
    assert run("in/a.png", output="again", **same)[0]["route"] == "memory"


def test_a_clusters_resources_are_shared_out():
    pytest.importorskip("ray")
    from sear.batch.cluster import share_out

    photos, plain = [Path("a.png")] * 100, {"CPU": 8, "memory": 64e9}
    nodes = [{"CPU": 0}, plain, plain | {"memory": 5e9}]
    assert share_out(nodes, photos, Settings()) == (12, {"num_cpus": 1, "num_gpus": 0})
    assert share_out(nodes, photos, Settings(workers=4)) == (4, {"num_cpus": 4, "num_gpus": 0})
    assert share_out(nodes, photos[:1], Settings()) == (1, {"num_cpus": 8, "num_gpus": 0})
    assert share_out([plain, plain | {"GPU": 2}], photos, Settings()) == (4, {"num_cpus": 2, "num_gpus": 0.5})
