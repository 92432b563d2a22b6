import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from queue import Queue
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
import torch
from starlette.testclient import TestClient

from sear.review import Server
from tests.command import sear


@pytest.fixture
def page(dim, run, review):
    dim("a.png")
    run()
    return review()


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "photos.example"},
        {"host": "127.0.0.1.example:8000"},
        {"origin": "http://photos.example"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
        {"referer": "http://127.0.0.1:80001/"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(page, headers):
    body = {"picked": [], "revision": page.details("a.png")["revision"]}
    for path in ("/", "/api/photos", page.at("a.png", "thumbnail")):
        assert (page.get(path).status_code, page.get(path, headers=headers).status_code) == (200, 403)
    assert page.post(page.at("a.png", "choose"), json=body, headers=headers).status_code == 403
    assert page.details("a.png")["choice"] is None


def test_a_change_must_be_well_formed_json(page):
    choose = page.at("a.png", "choose")
    assert page.post(choose, data={"picked": ""}).status_code == 403
    nested = '{"revision": "", "picked": [' + "[" * 900 + "]" * 900 + "]}"
    for content in ("", "[]", "{}", "[" * 100_000, '{"a":' * 100_000, nested, b"\xff", " " * 40_000_000):
        answer = page.post(choose, content=content, headers={"content-type": "application/json"})
        assert answer.status_code == 400 and answer.json()["error"].startswith("the request must")


def test_every_answer_forbids_outside_content_and_embedding(page):
    for path in ("/", "/nothing", page.at("a.png", "input")):
        headers = page.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cross-origin-resource-policy"] == "same-origin"


def test_no_path_in_a_request_or_a_record_leads_elsewhere(page):
    for path in ("/a.png", "/..%2Froutes.py", "/.sear/record.jsonl", "/api/photos/a.png/output"):
        assert page.get(path).status_code == 404
    record = Path("out/.sear/record.jsonl")
    line = json.loads(record.read_text().splitlines()[2])
    with record.open("a") as file:
        for name in ("../in/a.png", str(Path("in/a.png").resolve()), ".sear/record.jsonl"):
            print(json.dumps({"photo": line["photo"] | {"name": name}}), file=file)
    assert list(page.cards()) == ["a.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode_can_be_reviewed(dim, run, review):
    dim(name := os.fsdecode(b"caf\xe9.png"))
    run()
    assert review().choose(name)["photo"]["card"]["name"] == name


def test_wrong_usage_is_explained(page):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cases = {"no such folder": ["absent"], "no record of a run": ["in"]}
        cases["address already in use"] = ["out", "--port", str(taken.getsockname()[1])]
        cases["'cuda:99' is not available"] = ["out", "--device", "cuda:99"]
        for words, arguments in cases.items():
            result = sear("review", *arguments)
            assert result.exit_code == 2 and words in result.stderr


def test_a_folder_comes_back_on_its_port_unless_that_is_taken(page):
    first, second = Server(Path("out")), Server(Path("out"))
    for server in (first, second):
        server._socket.close()
    with (again := Server(Path("out")))._socket:
        assert again.url == first.url != second.url


def test_the_browser_opens_unless_told_not_to_and_its_command_line_holds_no_secret(page, monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(Server, "run", lambda server: server._socket.close())
    assert "http://127.0.0.1:" in sear("review", "out", "--no-browser").stdout
    printed = sear("review", "out").stdout
    address, _, ticket = opened.get(timeout=60).partition("=")
    assert address in printed and ticket not in printed and opened.empty()


@pytest.mark.parametrize("where", ["flag", "variable", "run"])
def test_the_device_setting_is_honoured(dim, run, monkeypatch, where):
    dim("a.png")
    run(restore=None, steps="gamma", dry_run=True, device="cpu" if where == "run" else "auto")
    servers, asked = [], []
    for module in ("sear.review.engine", "sear.restorer"):
        monkeypatch.setattr(f"{module}.choose_device", lambda name: asked.append(name) or torch.device("cpu"))
    monkeypatch.setattr(Server, "run", lambda server: (servers.append(server), server._socket.close()))
    monkeypatch.setenv("SEAR_DEVICE", "cpu" if where == "variable" else "")
    sear("review", "out", "--no-browser", *(["--device", "cpu"] if where == "flag" else []))
    page = TestClient(servers[0]._guard, "http://127.0.0.1")
    page.get(servers[0].url)
    photo = f"/api/photos/{page.get('/api/photos').json()['photos'][0]['id']}"
    for what in ("thumbnail", "version?step=gamma"):
        assert page.get(f"{photo}/{what}").status_code == 200
    page.post(f"{photo}/search", json={"assume": ["dark"]})
    assert len(asked) >= 3 and set(asked) == {"cpu"}


@pytest.mark.skipif(os.name == "nt", reason="it sends SIGINT")
def test_the_command_serves_without_pytorch_and_stops_cleanly_on_ctrl_c(page):
    script = (
        "import signal, sys, typer\n"
        "from sear.cli.console import guarded; from sear.cli.review import review\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.modules['torch'] = None; typer.run(guarded(review))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, "out", "--no-browser"], **pipes) as process:
        try:
            url = process.stdout.readline().split()[3]
            direct = build_opener(ProxyHandler({}), HTTPCookieProcessor())
            thumbnail = direct.open(url).url + page.at("a.png", "thumbnail")[1:]
            assert direct.open(thumbnail).headers["content-type"] == "image/jpeg"
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_one_thread_at_a_time_imports_the_engine(page):
    """Otherwise a photo that is opened while the tools load can leave a plugin with half a module."""
    script = (
        "import sys\n"
        "from sear.review.toolbox import _LOADING\n"
        "from tests.review.client import Client\n"
        "sys.addaudithook(lambda event, given: event != 'import' or _LOADING.locked() or print(given[0]))\n"
        "sys.exit(Client().get(sys.argv[1]).status_code != 200)"
    )
    command = [sys.executable, "-c", script, page.at("a.png", "glimpse") + "?step=gamma"]
    root = {"PYTHONPATH": str(Path(__file__).parents[2])}
    unguarded = subprocess.check_output(command, env=os.environ | root, text=True).split()
    assert unguarded and not [
        name for name in unguarded if name.startswith(("sear.imaging", "sear.execution"))
    ]
