import base64
import io
import json
import logging
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sear import Settings
from sear.batch import Batch
from sear.imaging.pixels import to_array, to_samples, to_tensor
from sear.imaging.proxy import Proxy
from sear.llm import check, pictures
from sear.llm.endpoint import OPENAI, Endpoint

KEY = "sk-Zq7w0XvB41mKpL9rTe55"
WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(event)
        raise OSError("no connection is expected")
sys.addaudithook(watch)
import numpy, sear, sear.llm
image = numpy.random.default_rng(0).integers(0, 80, (48, 48, 3), "uint8")
result = sear.restore(image, no_memory=True, upscale=1, effort="fast", assume="noise")
print(result.route, result.llm_calls, sear.llm.check(sear.Settings())[0], "openai" in sys.modules)
"""


def test_with_no_model_named_a_key_opens_no_connection_and_openai_is_not_imported(server, monkeypatch):
    for name, value in {"OPENAI_API_KEY": KEY, "SEAR_LLM_KEY": KEY, "OPENAI_BASE_URL": server.url}.items():
        monkeypatch.setenv(name, value)
    run = subprocess.run([sys.executable, "-c", WATCHED], capture_output=True, text=True)
    assert run.stdout == "search 0 False False\n", run.stderr
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "variables", "key"),
    [
        (None, {}, KEY),
        ("http://localhost:8000/v1", {}, KEY),
        ("http://[::1]:8000/v1", {}, KEY),
        ("https://models.example/v1", {}, ""),
        ("https://api.openai.com.example/v1", {}, ""),
        ("http://api.openai.com/v1", {}, ""),
        ("https://models.example/v1", {"OPENAI_BASE_URL": "https://models.example/v1/"}, KEY),
        ("https://models.example/v1", {"SEAR_LLM_KEY": " theirs\n"}, "theirs"),
    ],
)
def test_openais_key_goes_to_no_third_party(monkeypatch, connections, url, variables, key):
    for name, value in {"OPENAI_API_KEY": KEY, **variables}.items():
        monkeypatch.setenv(name, value)
    endpoint = Endpoint.of(Settings(llm_model="seer", llm_url=url))
    assert (endpoint.url, endpoint.key) == (url or OPENAI, key)
    assert KEY not in repr(endpoint)
    assert connections == []


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, "OpenAI needs a key; set OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "http://localhost:8000/v1"}, "say with --llm-url"),
        ({"OPENAI_API_KEY": f"{KEY}\nmore"}, "characters that no key has"),
    ],
)
def test_a_set_up_that_cannot_be_right_sends_nothing(monkeypatch, variables, words):
    sent = []
    monkeypatch.setattr("sear.llm.server.Server.send", lambda *request: sent.append(request))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    usable, line = check(Settings(llm_model="seer"))
    assert (usable, sent) == (False, [])
    assert words in line


def test_a_local_server_gets_a_dummy_key_and_nothing_of_an_openai_account(toy, image, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-mine")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}")
    toy().diagnose(image)
    assert server.requests[0].headers.get_all("Authorization") == ["Bearer none"]
    assert "org-mine" not in str(server.requests[0].headers)


@pytest.mark.parametrize("status", [200, 400, 401, 403, 404, 429, 500])
def test_a_key_that_the_server_echoes_is_neither_shown_nor_stored(
    toy, image, server, monkeypatch, caplog, tmp_path, status
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    echo = f"Bad key {KEY}, or {KEY[:9]}***{KEY[-4:]}\n\x1b[2J"
    answer = {"noise": echo, "order": [echo], "better": echo}
    server.script = lambda _: server.says(answer) if status == 200 else server.fails(status, echo)
    Image.fromarray(image).save(tmp_path / "in.png")
    with toy(no_memory=False, memory=tmp_path / "memory") as restorer:
        items = list(Batch([tmp_path / "in.png"], tmp_path / "out", restorer.settings).run(restorer))
    shown = json.dumps(items) + "".join(caplog.messages) + check(restorer.settings)[1]
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert items[0]["status"] == "restored"
    assert b"the MLLM did not" in stored
    assert KEY[3:9].encode() not in shown.encode() + stored
    assert "\x1b" not in shown


def test_only_pixels_are_sent(toy, image, server, tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "Ada Private"
    Image.fromarray(image).save(tmp_path / "holiday.png", exif=exif)
    toy().restore(tmp_path / "holiday.png")
    assert set(server.jobs) == {"diagnosis", "agenda", "judge"}
    for request in server.requests:
        assert b"holiday" not in request.raw
        assert b"Private" not in request.raw
        assert all(picture.info == {} and not picture.getexif() for picture in request.images)


def test_the_model_sees_the_overview_and_crops_at_native_resolution(toy, server):
    image = np.random.default_rng(0).integers(0, 256, (512, 1024, 3), np.uint8)
    toy().diagnose(image)
    sheet, proxy = np.asarray(server.requests[0].images[0]), Proxy.of(to_samples(image))
    assert sheet.shape == (512, 388, 3)
    assert np.array_equal(sheet[:128, :256], to_array(proxy.overview, image))
    assert np.array_equal(sheet[-125:, -128:], to_array(proxy.inner(proxy.crops)[3:], image)[1:126])


@pytest.mark.parametrize("scale", [1, 2, 4])
@pytest.mark.parametrize("shape", [(1, 1), (226, 226), (40, 1200), (1200, 40), (200, 300), (900, 600)])
def test_a_sheet_fits_one_tile(shape, scale):
    url = pictures.sheet(Proxy.of(to_tensor(np.zeros(shape, np.uint8))).enlarged(scale))
    assert max(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).size) <= 512


def test_a_local_server_is_not_reached_through_a_proxy(toy, image, server, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    toy().diagnose(image)
    assert server.requests[0].path == "/v1/chat/completions"  # A proxy is given the whole address.
