import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path
from queue import Queue

import pytest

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
    for content in ("", "[]", "{}"):
        assert (
            page.post(choose, content=content, headers={"content-type": "application/json"}).status_code
            == 400
        )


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
        for words, arguments in cases.items():
            result = sear("review", *arguments)
            assert result.exit_code == 2 and words in result.stderr


def test_a_folder_comes_back_on_its_port_unless_that_is_taken(page):
    first, second = Server(Path("out")), Server(Path("out"))
    for server in (first, second):
        server._socket.close()
    with (again := Server(Path("out")))._socket:
        assert again.url == first.url != second.url


def test_the_browser_opens_unless_told_not_to(page, monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(Server, "run", lambda server: server._socket.close())
    assert "http://127.0.0.1:" in sear("review", "out", "--no-browser").stdout
    printed = sear("review", "out").stdout
    assert opened.get(timeout=60) in printed and opened.empty()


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
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert (
                direct.open(url + page.at("a.png", "thumbnail")[1:]).headers["content-type"] == "image/jpeg"
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 0)
