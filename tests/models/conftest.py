import hashlib
import http.server
import io
import ssl
import threading
from dataclasses import replace

import pytest
import torch
import trustme

from benchmarks import stand_ins
from sear.models import download
from sear.models.catalogue import catalogue
from tests import command


@pytest.fixture
def sear():
    return command.sear


@pytest.fixture(scope="session")
def checkpoint():
    """The bytes of a small network that enlarges four times."""
    buffer = io.BytesIO()
    torch.save(stand_ins.network(catalogue()["realesr-general-x4v3"], small=True).state_dict(), buffer)
    return buffer.getvalue()


class _Host(http.server.BaseHTTPRequestHandler):
    """Follows `script`, one word a request, and then serves `body` properly."""

    def do_GET(self):
        host, body = self.server, self.server.body
        host.ranges.append(asked := self.headers["Range"])
        action = host.script.pop(0) if host.script else "serve"
        if isinstance(action, int):
            return self.send_error(action)
        if action == "redirect":
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            return self.end_headers()
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        resumes = asked and action != "whole" and self.headers["If-Range"] in (None, tag)
        start = int(asked[6:-1]) if resumes else 0
        if start >= len(body):
            return self.send_error(416)
        self.send_response(206 if resumes else 200)
        if resumes:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", str(len(body) - start))
        self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body[start : start + 1000] if action == "cut" else body[start:])

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(404)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def host(checkpoint, monkeypatch, request):
    """A local server, and the catalogue's entry `tiny` for the file on it. The parameter is its scheme."""
    monkeypatch.setattr(download, "_PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), _Host) as server:
        server.body, server.script, server.ranges = checkpoint, [], []
        if (scheme := getattr(request, "param", "http")) == "https":
            server.authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{scheme}://127.0.0.1:{server.server_port}"
        entry = replace(
            catalogue()["realesr-general-x4v3"],
            name="tiny",
            url=f"{server.url}/tiny.pth",
            size=len(checkpoint),
            sha256=hashlib.sha256(checkpoint).hexdigest(),
        )
        server.amend = lambda **fields: monkeypatch.setitem(catalogue(), "tiny", replace(entry, **fields))
        server.amend()
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()
