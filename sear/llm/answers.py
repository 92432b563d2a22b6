"""Finding the answer in a reply, for servers that ignore the schema."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from sear.llm.faults import Unusable

Answer = TypeVar("Answer")
_LONGEST = 8000
_THOUGHT = re.compile(r"\A.*</think>|<think>.*", re.S)


def interpret(text: str, read: Callable[[Any], Answer]) -> Answer:
    """The one answer in `text` that `read` accepts. Reasoning, fences and prose around it are passed over."""
    answers: list[Answer] = []
    problem = "was not JSON"
    for value in _values(_THOUGHT.sub("", text)[:_LONGEST]):
        try:
            answers.append(read(value))
        except ValueError as error:
            problem = str(error)
    if not answers:
        raise Unusable(f"the model's answer {problem}")
    if any(answer != answers[0] for answer in answers):  # as when it repeats the choices that it was given
        raise Unusable("the model gave several different answers")
    return answers[0]


def _values(text: str) -> Iterator[Any]:
    """Each outermost JSON object or list; or, if the text is one word or "Answer: word", that word."""
    if word := re.fullmatch(r"\W*(?:(?:answer|better)\W+)?([a-z]+)\W*", text, re.I):
        yield word[1]
    decoder, end = json.JSONDecoder(), 0
    for opening in re.finditer(r"[{\[]", text):
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(text, opening.start())
            except json.JSONDecodeError as error:
                end = error.pos  # A whole piece inside a broken answer is not the answer.
            except (ValueError, RecursionError):
                return
            else:
                yield value
