import itertools
import socket

import numpy as np
import pytest

from sear import Settings
from sear.llm import check
from sear.llm.breaker import FIRST_REST, LONGEST_REST, Breaker


def hang(server):
    server.closing.wait()
    return None, None, None


def bare(server, ending):
    return 200, server.says("")[1] | {"choices": [{"finish_reason": ending}]}, {}


def trickle(server):
    return 200, (b" " for _ in iter(lambda: server.closing.wait(0.01), True)), {}


# What the server does, what the note says, and the requests that one photo then takes.
FAULTS = {
    "prose": (lambda s: s.says("A lovely photo of a street."), "was not JSON", 6),
    "broken JSON": (lambda s: s.says('{"noise": 2, "dark'), "was not JSON", 6),
    "no end": (lambda s: s.says('{"noise": 2, "dark', "length"), "ran out of tokens", 9),
    "no message": (lambda s: bare(s, "length"), "ran out of tokens", 9),
    "withheld": (lambda s: bare(s, "content_filter"), "refused", 3),
    "unknown names": (lambda s: s.says({"fog": 2, "order": ["fog"], "better": "mine"}), "no known fault", 6),
    "refusal": (lambda s: s.says(None, refusal="I cannot help."), "refused", 3),
    "filtered": (lambda s: s.says("", "content_filter"), "refused", 3),
    "no choices": (lambda s: (200, {"choices": []}, {}), "no choices", 3),
    "a web page": (lambda s: (200, [b"<html>"], {}), "no choices", 3),
    "endless": (lambda s: (200, itertools.repeat(b"x" * 65536), {}), "no choices", 3),
    "400": (lambda s: s.fails(400, "This model reads text only."), "rejected the request", 6),
    "429": (lambda s: s.fails(429), "HTTP 429", 3),
    "429 for an hour": (lambda s: s.fails(429, retry_after="3600"), "HTTP 429", 1),
    "500": (lambda s: s.fails(500), "HTTP 500", 3),
    "503": (lambda s: (503, [b"<html>"], {}), "HTTP 503", 3),
    "dropped": (lambda s: (None, None, None), "connection failed", 3),
    "cut off": (lambda s: (200, [b"{"], {"Content-Length": "99"}), "connection failed", 3),
    "timeout": (hang, "no answer came within 0.1 s", 2),
    "trickle": (trickle, "no answer came within 0.1 s", 2),
    "redirect": (lambda s: s.fails(307, location=s.url + "/elsewhere"), "redirects", 1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_no_photo_and_the_result_says_so(toy, image, unaided, server, fault):
    reply, words, calls = FAULTS[fault]
    server.script = lambda _: reply(server)
    result = toy(llm_timeout=0.1 if "within" in words else 60).restore(image)
    assert np.array_equal(result.image, unaided.image)
    assert (result.diagnoser, result.agenda_by, result.judge) == ("builtin", "builtin", "artefacts")
    assert result.llm_calls == calls
    assert len(result.notes) == 3
    assert words in result.notes[0]


def test_passing_faults_are_waited_out(toy, image, server, pauses):
    faults = [server.fails(503), server.fails(429, retry_after="7"), server.says("Hmm.")]
    server.script = lambda request: faults.pop(0) if faults else server.sensible(request)
    result = toy(llm_jobs="diagnosis").restore(image)
    assert (result.diagnoser, result.llm_calls, result.notes) == ("builtin+mllm:seer", 4, ())
    assert pauses == [0.5, 7, 0]
    assert server.requests[-1].text != server.requests[0].text


@pytest.mark.parametrize(
    "usage",
    [
        {"total_tokens": 40_000},
        {"prompt_tokens": 990, "completion_tokens": 10, "total_tokens": 40_000},
        {"completion_tokens": 10, "total_tokens": 40_000},
        {"input_tokens": 39_990, "output_tokens": 10},
    ],
)
def test_tokens_count_against_the_budget_however_they_are_reported(toy, image, server, usage):
    server.script = lambda request: (200, server.sensible(request)[1] | {"usage": usage}, {})
    result = toy().restore(image)
    assert (result.llm_calls, result.llm_tokens) == (1, 40_000)


def test_retries_stay_within_the_budget(toy, image, server):
    server.script = lambda _: server.says("Hmm.")
    assert toy(llm_max_calls=3).restore(image).llm_calls == len(server.requests) == 3


@pytest.mark.parametrize(
    ("parameter", "status", "message"),
    [
        ("response_format", 400, "'response_format' of type 'json_schema' is not supported with this model."),
        ("response_format", 422, "Bad request"),
        ("response_format", 500, "Failed to parse grammar"),
        ("max_tokens", 400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."),
        ("temperature", 400, "Unsupported value: 'temperature' does not support 0 with this model."),
        ("seed", 422, "Unexpected fields in the request: {'seed'}"),
    ],
)
def test_what_a_server_rejects_is_left_out_from_then_on(toy, image, server, parameter, status, message):
    server.script = lambda r: server.fails(status, message) if parameter in r.body else server.sensible(r)
    restorer = toy(llm_jobs="diagnosis")
    results = [restorer.restore(image) for _ in range(2)]
    assert [(result.llm_calls, result.notes) for result in results] == [(2, ()), (1, ())]
    assert server.requests[-1].body.keys() & {"max_tokens", "max_completion_tokens"}


def test_the_schema_is_kept_when_it_was_not_the_cause(toy, image, server):
    server.script = lambda r: server.fails(400, "One image only") if r.job == "judge" else server.sensible(r)
    restorer = toy()
    restorer.restore(image)
    assert restorer.diagnose(image)["rain"].severity == 3
    assert server.requests[-1].body["response_format"]["json_schema"]["strict"]


OUT_OF_TOKENS = "Could not finish the message because max_tokens or model output limit was reached."


@pytest.mark.parametrize(
    "cut",
    [
        lambda s: s.says(None, "length"),
        lambda s: s.says("<think>The sky looks", "length"),
        lambda s: s.says('{"noise": 2, "dark', "length"),
        lambda s: s.says('At first sight {"rain": 0}, but on a closer', "length"),
        lambda s: s.fails(400, OUT_OF_TOKENS),
    ],
)
@pytest.mark.parametrize(("needed", "calls"), [(1000, 2), (5000, 4)])
def test_an_answer_that_is_cut_short_is_given_room(toy, image, server, cut, needed, calls):
    server.script = lambda r: cut(server) if r.body["max_tokens"] < needed else server.sensible(r)
    restorer = toy(llm_jobs="diagnosis")
    first, second = restorer.restore(image), restorer.restore(image)
    assert (first.diagnosis["rain"].severity, first.notes) == (3, ())
    assert (first.llm_calls, second.llm_calls) == (calls, 1)
    assert "response_format" in server.requests[-1].body


def test_the_room_stays_within_the_budget_and_a_400_for_the_limit_is_paid_for(toy, image, server):
    server.script = lambda _: server.fails(400, OUT_OF_TOKENS)
    result = toy(llm_jobs="diagnosis", llm_max_tokens=6000).restore(image)
    rooms = [request.body["max_tokens"] for request in server.requests]
    assert rooms[:2] == [160, 1024]
    assert sum(rooms) < result.llm_tokens <= 6000
    assert "ran out of tokens" in result.notes[0]


def test_the_room_is_taken_back_when_the_context_cannot_hold_it(toy, image, server):
    def small(request):
        if request.body["max_tokens"] > 2000:
            return server.fails(400, "This model's maximum context length is 4096 tokens.")
        return server.says('{"rain": 3} And now a long account of', "length")

    server.script, restorer = small, toy(llm_jobs="diagnosis")
    assert [restorer.diagnose(image)["rain"].severity for _ in range(2)] == [3, 3]
    assert [request.body["max_tokens"] for request in server.requests] == [160, 1024, 4096, 1024, 1024]


@pytest.mark.parametrize(
    ("status", "words"),
    [(403, "Country, region, or territory not supported"), (404, "Your organization must be verified")],
)
def test_the_servers_own_words_are_shown_but_not_stored(toy, image, server, caplog, status, words):
    server.script = lambda _: server.fails(status, words)
    restorer = toy()
    assert words not in str(restorer.restore(image).notes)
    assert words in caplog.text
    assert words in check(restorer.settings)[1]


def test_a_failing_server_is_rested_and_then_taken_back(toy, image, server):
    server.script = lambda _: server.fails(500)
    restorer = toy(llm_jobs="diagnosis")
    results = [restorer.restore(image) for _ in range(3 + FIRST_REST)]
    assert [result.llm_calls for result in results] == [3, 3, *[0] * FIRST_REST, 1]
    assert "for earlier photos, the server failed (HTTP 500)" in results[2].notes[0]
    server.script = server.sensible
    heeded = [restorer.diagnose(image)["rain"].severity > 0 for _ in range(2 * FIRST_REST + 2)]
    assert heeded == [False] * 2 * FIRST_REST + [True, True]


@pytest.mark.parametrize("fault", ["prose", "500"])
def test_a_job_that_keeps_failing_is_rested_and_the_others_go_on(toy, image, server, fault):
    server.script = lambda r: FAULTS[fault][0](server) if r.job == "judge" else server.sensible(r)
    restorer = toy()
    *_, last = (restorer.restore(image) for _ in range(4))
    assert (last.llm_calls, last.agenda_by, last.judge) == (2, "mllm:seer", "artefacts")


def test_rests_stop_growing():
    breaker = Breaker(patience=1)
    for _ in range(30):
        breaker.failed("down")
    assert [breaker.admits() for _ in range(LONGEST_REST + 1)].index(True) == LONGEST_REST


@pytest.mark.parametrize(
    ("status", "message", "fix"),
    [
        (401, "Incorrect API key provided", "set OPENAI_API_KEY"),
        (403, "Forbidden", "set OPENAI_API_KEY"),
        (404, "The model `seer` does not exist", "check --llm-model"),
        (400, "Server is pinned to 'other'; requested 'seer'.", "check --llm-model"),
    ],
)
def test_a_wrong_key_or_model_is_reported_once(toy, image, server, caplog, status, message, fix):
    server.script = lambda _: server.fails(status, message)
    restorer = toy()
    results = [restorer.restore(image) for _ in range(3)]
    assert all(result.status == "restored" and f"HTTP {status}" in result.notes[0] for result in results)
    assert len(server.requests) == 1
    (warning,) = caplog.messages
    assert fix in warning
    usable, line = check(restorer.settings)
    assert not usable
    assert fix in line


def test_check_tells_a_good_server_from_a_vague_one(server):
    settings = Settings(llm_model="seer", llm_url=server.url)
    assert check(settings) == (True, f"seer answers at {server.url}")
    server.script = lambda _: server.says("Two grey squares.")
    usable, line = check(settings)
    assert usable
    assert "was not JSON" in line


def test_check_says_when_nothing_listens():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        usable, line = check(Settings(llm_model="seer", llm_url=url, llm_timeout=1))
    assert not usable
    assert line.startswith(("the connection failed; check that a server runs at " + url, "no answer came"))
