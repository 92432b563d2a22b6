"""A scripted server on this machine, and a restorer whose parts are toys."""

import base64
import contextlib
import io
import json
import os
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from sear import Restorer, Settings, Tool
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.diagnosis import Finding
from sear.plugins.registry import degradations

FINDINGS = {"noise": Finding(0.95, 2), "dark": Finding(0.9, 2), "haze": Finding(0.3, 1)}
DIAGNOSER = Diagnoser(name="builtin", diagnose=lambda proxy, scale: FINDINGS)
TOOLS = [
    Tool(name="lift", task="noise", apply=lambda pixels, call: pixels + 0.02),
    Tool(name="scale", task="dark", apply=lambda pixels, call: pixels * 1.1),
    Tool(name="nudge", task="haze", apply=lambda pixels, call: pixels + 0.01),
    Tool(name="dry", task="rain", apply=lambda pixels, call: pixels + 0.005),
    Tool(
        name="double",
        task="low_resolution",
        scale=2,
        apply=lambda pixels, call: pixels.repeat_interleave(2, -1).repeat_interleave(2, -2),
    ),
]
BRIGHTER = Scorer(name="brighter", score=lambda source, candidate: float(candidate.crops.mean()), unit=0.02)


class Request:
    def __init__(self, path, headers, raw):
        self.path, self.headers, self.raw, self.body = path, headers, raw, json.loads(raw)
        *images, text = self.body["messages"][0]["content"]
        self.text = text["text"]
        self.images = [
            Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].split(",")[1])))
            for image in images
        ]
        self.job = "judge" if len(images) == 2 else "agenda" if '"order"' in self.text else "diagnosis"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        status, body, headers = self.server.script(request)
        with contextlib.suppress(OSError):
            if status:
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                    self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass


class Scripted(ThreadingHTTPServer):
    """`script` maps a request to a status, a body and headers. With no status, the connection is dropped."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}/v1", []
        self.script, self.closing = self.sensible, threading.Event()

    @property
    def jobs(self):
        return [request.job for request in self.requests]

    def says(self, content, ending="stop", **message):
        text = content if isinstance(content, str | None) else json.dumps(content)
        choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": ending}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 990, "completion_tokens": 10}}, {}

    def fails(self, status, message="", **headers):
        return status, {"error": {"message": message}}, {k.replace("_", "-"): v for k, v in headers.items()}

    def sensible(self, request):
        """It sees rain and no haze, would brighten first, and likes the darker of two pictures."""
        if request.job == "diagnosis":
            return self.says({"noise": 2, "dark": 2, "haze": 0, "rain": 3})
        if request.job == "agenda":
            return self.says({"order": ["rain", "dark", "noise"]})
        first, second = (np.mean(image) for image in request.images)
        return self.says({"better": "first" if first < second else "second"})


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    """No real key is within reach, and no address but this machine's."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    hosts, resolve = [], socket.getaddrinfo

    def only_here(host, *arguments, **options):
        hosts.append(host)
        if host != "127.0.0.1":
            raise OSError("tests stay on this machine")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_here)
    yield hosts
    assert set(hosts) <= {"127.0.0.1"}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits between retries, which are noted and not waited."""
    waited = []
    monkeypatch.setattr("sear.llm.consultation.time", SimpleNamespace(sleep=waited.append))
    return waited


@pytest.fixture
def server():
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=[0.005]).start()
        yield scripted
        scripted.closing.set()
        scripted.shutdown()


@pytest.fixture
def image():
    return np.random.default_rng(0).integers(70, 90, (48, 64, 3), np.uint8)


@pytest.fixture
def toy(server, monkeypatch):
    """Makes restorers that consult `server`, unless told `llm_model=None`."""
    point = EntryPoint("toy", "toy_plugin:DIAGNOSER", "sear.diagnosers")
    degradations()  # They stay, while the other installed plugins are hidden.
    monkeypatch.setitem(sys.modules, "toy_plugin", SimpleNamespace(DIAGNOSER=DIAGNOSER))
    monkeypatch.setattr(
        "sear.plugins.registry.entry_points", lambda group: [point] * (group == "sear.diagnosers")
    )

    def make(scorer=BRIGHTER, **given):
        settings = {"no_memory": True, "upscale": 1, "scorers": scorer.name, "effort": "fast"}
        if given.get("llm_model", "seer"):
            settings |= {"llm_model": "seer", "llm_url": server.url, "llm_max_calls": 30}
        return Restorer(Settings(**settings | given), tools=TOOLS, scorers=[scorer])

    return make


@pytest.fixture
def unaided(toy, image):
    return toy(llm_model=None).restore(image)
