import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sear.llm import questions
from sear.llm.answers import interpret
from sear.llm.faults import Unusable
from sear.llm.server import Reply
from sear.plugins.diagnosis import Diagnosis

DIAGNOSIS = questions.diagnosis("").read
AGENDA = questions.agenda("", ["noise", "motion_blur"], Diagnosis({}), []).read
JUDGE = questions.comparison("", "").read


@pytest.mark.parametrize(
    ("read", "text", "answer"),
    [
        (DIAGNOSIS, 'Sure [1]:\n```json\n{"Motion blur": "2", "haze": 0.0, "why": "x"}\n```', None),
        (AGENDA, '["Motion-blur", "noise"]', ("motion_blur", "noise")),
        (JUDGE, '<think>{"better": "first"}? No.</think>{"better": "second"}', -1),
        (JUDGE, " First.", 1),
        (JUDGE, " Answer: second.", -1),
    ],
)
def test_an_answer_is_found_without_the_schema(read, text, answer):
    assert interpret(text, read) == (answer or {"motion_blur": 2, "haze": 0})


@pytest.mark.parametrize(
    ("read", "text"),
    [
        *(
            (DIAGNOSIS, f'{{"noise": {rating}}}')
            for rating in ("5", "-1", "0.7", "true", "null", "NaN", "[2]", '""', "9" * 5000)
        ),
        (DIAGNOSIS, json.dumps(dict.fromkeys(questions.faults(), 1))),
        (DIAGNOSIS, "[" * 5000),
        (AGENDA, '{"order": ["noise", "sharpen"]}'),
        (AGENDA, '{"order": ["haze"]}'),
        (AGENDA, '{"order": "noise"}'),
        (AGENDA, '{"order": ["noise"], "why": "It'),
        (AGENDA, "Faults: []"),
        (JUDGE, "The first is worse."),
        (JUDGE, '{"better": "first"} or {"better": "second"}'),
        (JUDGE, ""),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_is_no_answer_is_not_guessed_at(read, text):
    with pytest.raises(Unusable):
        interpret(text, read)


WORDS = st.sampled_from(
    ["choices", "message", "content", "text", "usage", "prompt_tokens", "noise", "order", "better", "first"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(JSON)
def test_json_of_any_shape_is_an_answer_or_a_fault(value):
    for body in (value, {"choices": [value], "usage": value}, {"choices": [{"message": {"content": value}}]}):
        assert isinstance(Reply.parse(json.dumps(body).encode()).text, str | None)
    for read, kind in ((DIAGNOSIS, dict), (AGENDA, tuple), (JUDGE, int)):
        try:
            assert isinstance(interpret(json.dumps(value), read), kind)
        except Unusable as fault:
            assert str(fault).startswith("the model")
