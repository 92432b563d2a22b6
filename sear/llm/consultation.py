"""Putting questions to the server: retries, each photo's budget, and the run's breakers."""

import logging
import time
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from sear.llm.answers import interpret
from sear.llm.breaker import Breaker
from sear.llm.faults import Adjusted, Fault, Misconfigured, NotAsked, Refused, TooLong, Unavailable, Unusable
from sear.llm.questions import Answer, Question
from sear.llm.server import Server
from sear.settings import Settings

log = logging.getLogger("sear.llm")

_ANSWER_LIMITS = (160, 1024, 4096, 16384)  # A model that reasons first needs the later ones.
_PICTURE_TOKENS = 800  # A guess, until the server has counted some.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 20
_REMINDER = "\nReply with the JSON object alone, and no other words."


class Line:
    """What lasts from photo to photo in one run."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.server = settings, Server(settings)
        self.breaker = Breaker(patience=2)
        # A model can be good for one job and useless for another.
        self.job_breakers: dict[str, Breaker] = defaultdict(lambda: Breaker(patience=3))
        self.answer_limits = list(_ANSWER_LIMITS)  # the one in force, and those still to be tried
        self.outgrown: list[int] = []
        self.picture_tokens = _PICTURE_TOKENS
        self._reported: set[str] = set()

    def report(self, fault: Fault) -> None:
        if str(fault) not in self._reported:
            self._reported.add(str(fault))
            log.warning("The built-in parts stand in for the MLLM: %s", fault.in_full)


class Consultation:
    """One photo's questions. After a fault it asks no more for that job; after the server's, none at all."""

    def __init__(self, line: Line) -> None:
        self.line, self.settings = line, line.settings
        self.calls = self.tokens = 0
        self._answer_tokens = _ANSWER_LIMITS[0]  # to be set aside for an answer: what the last one took
        self._closed: dict[Breaker, str | None] = {}

    def ask(self, *questions: Question[Answer]) -> list[Answer]:
        """The answers to these questions of one job, or a Fault. None is put unless all can be afforded."""
        server, job = self.line.breaker, self.line.job_breakers[questions[0].job]
        for breaker in (server, job):
            if breaker not in self._closed:
                self._closed[breaker] = None if breaker.admits() else f"for earlier photos, {breaker.reason}"
            if reason := self._closed[breaker]:
                raise NotAsked(reason)
        try:
            self._afford(*questions)
            answers = [self.insist(question) for question in questions]
        except Fault as fault:
            blamed = [] if isinstance(fault, NotAsked) else [job]
            if isinstance(fault, Unavailable | Misconfigured):
                # A server that answers one job and then always fails another never trips its own breaker.
                blamed = [server, job] if self.tokens else [server]
            for breaker in blamed:
                breaker.failed(str(fault), hopeless=isinstance(fault, Misconfigured))
                self._closed[breaker] = str(fault)
            self.line.report(fault)
            raise
        job.succeeded()
        return answers

    def insist(self, question: Question[Answer]) -> Answer:
        """Put one question, and again for as long as its faults and the budget allow."""
        self.line.server.vet()
        self._afford(question)
        tries: Counter[type] = Counter()
        while True:
            try:
                answer = self._put(question)
            except Fault as fault:
                log.debug("%s: %s", question.job, fault)
                tries[type(fault)] += 1
                if isinstance(fault, Unusable):
                    question = replace(question, text=question.text + _REMINDER)
                pause = self._pause(fault, tries[type(fault)])
                if pause is None or self._shortage(question):
                    raise
                time.sleep(pause)
            else:
                log.debug("%s: usable: %s", question.job, answer)
                return answer

    def _pause(self, fault: Fault, tries: int) -> float | None:
        """The seconds to wait before another try, or None if there is to be none."""
        if tries >= fault.attempts:
            return None
        if not isinstance(fault, Unavailable):
            return 0
        pause = _FIRST_PAUSE * 2 ** (tries - 1) if fault.pause is None else fault.pause
        return None if self.line.breaker.tripped or pause > _LONGEST_PAUSE else pause

    def _put(self, question: Question[Answer]) -> Answer:
        expected, limits = self._expected(question), self.line.answer_limits
        room = min(limits[0], self.settings.llm_max_tokens - self.tokens - expected)
        self.calls += 1
        try:
            reply = self.line.server.send(question, room)
        except TooLong:
            if not self.line.outgrown:
                raise
            self.line.answer_limits = [self.line.outgrown.pop()]
            raise Adjusted("the model's context has no room for a longer answer") from None
        if reply.text is None:
            raise Unavailable(
                "the server's reply held no choices", "check that --llm-url names the API, not a web page", 0
            )
        self.line.breaker.succeeded()
        prompt_tokens, answer_tokens = reply.spent(room if reply.cut_short else _tokens_in(reply.text))
        if prompt_tokens:
            for_pictures = max(0, prompt_tokens - _tokens_in(question.text))
            self.line.picture_tokens = for_pictures // len(question.pictures)
        self.tokens += (prompt_tokens or expected) + answer_tokens
        if reply.refused:
            raise Refused("the model refused to answer")
        if reply.cut_short and room == limits[0] and len(limits) > 1:
            self.line.outgrown.append(limits.pop(0))
            raise Adjusted("the model ran out of tokens")
        try:
            answer = interpret(reply.text, question.read)
        except Unusable as fault:
            raise Unusable(f"{fault}, and ran out of tokens") if reply.cut_short else fault from None
        self._answer_tokens = max(answer_tokens, _ANSWER_LIMITS[0])
        return answer

    def _expected(self, question: Question[Any]) -> int:
        return _tokens_in(question.text) + self.line.picture_tokens * len(question.pictures)

    def _shortage(self, *questions: Question[Any]) -> str | None:
        if self.calls + len(questions) > self.settings.llm_max_calls:
            return f"llm_max_calls ({self.settings.llm_max_calls}) allows no more"
        needed = sum(self._expected(question) + self._answer_tokens for question in questions)
        if self.tokens + needed > self.settings.llm_max_tokens:
            return f"llm_max_tokens ({self.settings.llm_max_tokens}) allows no more"
        return None

    def _afford(self, *questions: Question[Any]) -> None:
        if shortage := self._shortage(*questions):
            raise NotAsked(shortage)


def _tokens_in(text: str) -> int:
    return len(text) // 3
