"""One request to an OpenAI-compatible server, and whatever comes back as a reply or a fault."""

import json
import re
import time
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sear.llm.endpoint import Endpoint
from sear.llm.faults import Adjusted, Fault, Misconfigured, Rejected, TimedOut, TooLong, Unavailable
from sear.llm.questions import Question
from sear.settings import Settings

if TYPE_CHECKING:
    import openai

_LARGEST_REPLY = 1 << 20
# Parameters that a request can do without, and how servers speak of them.
_OPTIONAL = {
    "response_format": r"response_format|json_schema|grammar|structured output",
    "max_tokens": r"max_tokens\b.*(support|max_completion_tokens)|(unsupported|unexpected).*max_tokens",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
}
_OUT_OF_TOKENS = r"max_tokens or model output limit was reached"
_TOO_LONG = r"context (length|size|window)|max_(completion_|new_)?tokens\W* is too large"
_NO_SUCH_MODEL = (
    r"model_not_found|(unknown|invalid|no such) model|not a valid model|pinned to"
    r"|model\b.{0,200}(not found|not exist)"
)


@dataclass(frozen=True)
class Reply:
    """`text` is None when there was no choice in it. The counts are None when the server gave none."""

    text: str | None
    refused: bool
    cut_short: bool
    prompt_tokens: int | None
    answer_tokens: int | None
    total_tokens: int | None = None

    @classmethod
    def parse(cls, data: bytes) -> "Reply":
        try:
            body = json.loads(data)
        except (ValueError, RecursionError):
            body = None
        message, ending = _at(body, "choices", 0, "message"), _at(body, "choices", 0, "finish_reason")
        content = _at(message, "content")
        parts = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
        counts = (
            _at(body, "usage", f"{name}_tokens") or _at(body, "usage", f"{other}_tokens")
            for name, other in (("prompt", "input"), ("completion", "output"), ("total", "total"))
        )
        return cls(
            "".join(part for part in parts if isinstance(part, str))
            if message is not None or ending
            else None,
            bool(_at(message, "refusal")) or ending == "content_filter",
            ending == "length",
            *(count if type(count) is int and count > 0 else None for count in counts),
        )

    def spent(self, answer_guess: int) -> tuple[int | None, int]:
        """The prompt's tokens, if known, and the answer's. Reasoning may be counted in the total alone."""
        prompt, answer, total = self.prompt_tokens, self.answer_tokens, self.total_tokens
        if total is None:
            return prompt, answer or answer_guess
        prompt = prompt or max(1, total - (answer or answer_guess))
        return prompt, max(answer or 0, total - prompt)


class Server:
    """It learns in the course of a run which optional parameters this server objects to."""

    def __init__(self, settings: Settings) -> None:
        self.endpoint, self._settings = Endpoint.of(settings), settings
        self._unwanted = {"max_tokens"} if self.endpoint.is_openai else set()
        self._schema_suspected = False

    def vet(self) -> None:
        self.endpoint.vet(self._settings)

    def send(self, question: Question[Any], most_tokens: int) -> Reply:
        import openai

        # The fault is raised outside the handlers, so that it carries no exception that may hold the key.
        try:
            reply = Reply.parse(self._post(self._request(question, most_tokens)))
        except openai.APIStatusError as error:
            said = str(_at(error.body, "message") or _at(error.body, "detail") or error.body or "")[:4000]
            if error.status_code == 400 and re.search(_OUT_OF_TOKENS, said, re.I):
                return Reply("", refused=False, cut_short=True, prompt_tokens=None, answer_tokens=most_tokens)
            fault = self._fault(error.status_code, said, error.response.headers.get("retry-after", ""))
        except Exception as error:  # The transport's own errors come unwrapped while a body is being read.
            if "Timeout" in type(error).__name__:
                seconds = self._settings.llm_timeout
                fault = TimedOut(
                    f"no answer came within {seconds:g} s", "a slow model needs more llm_timeout"
                )
            else:
                cause = type(error.__cause__ or error).__name__
                advice = f"check that a server runs at {self.endpoint.url} ({cause})"
                fault = Unavailable("the connection failed", advice)
        else:
            self._schema_suspected = False
            return reply
        raise fault

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        key = self.endpoint.key or "none"  # Servers without keys still want the header.
        client = openai.OpenAI(
            base_url=self.endpoint.url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"},  # over any in OPENAI_CUSTOM_HEADERS
            timeout=self._settings.llm_timeout,
            max_retries=0,  # Each request has to be counted.
            # Pictures go to the address named: not where it redirects, nor through a proxy to this machine.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not self.endpoint.is_local
            ),
        )
        if not self.endpoint.is_openai:
            client.organization = client.project = None
        weakref.finalize(self, client.close)
        return client

    def _request(self, question: Question[Any], most_tokens: int) -> dict[str, Any]:
        images = [{"type": "image_url", "image_url": {"url": picture}} for picture in question.pictures]
        schema = {"name": question.job, "strict": True, "schema": question.schema}
        request = {
            "model": self._settings.llm_model,
            "messages": [{"role": "user", "content": [*images, {"type": "text", "text": question.text}]}],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens" if "max_tokens" in self._unwanted else "max_tokens": most_tokens,
            "temperature": 0,
            "seed": self._settings.seed % 2**31,
        }
        return {name: value for name, value in request.items() if name not in self._unwanted}

    def _post(self, request: dict[str, Any]) -> bytes:
        """The client's timeout is for each read, so it never ends a reply that trickles."""
        completions, data = self._client.chat.completions, b""
        deadline = time.monotonic() + self._settings.llm_timeout
        with completions.with_streaming_response.create(**request) as response:
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > _LARGEST_REPLY:
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError
        return data

    def _fault(self, status: int, said: str, retry_after: str) -> Fault:
        quoted = f"it said: {self.endpoint.quote(said)}" if said else ""
        also = f"; {quoted}" if quoted else ""
        key_fix = f"{'check' if self.endpoint.key else 'set'} {self.endpoint.variable}"
        if status == 401:  # This is the error that echoes keys, so it is not quoted at all.
            reason = "refused the key" if self.endpoint.key else "wants a key"
            return Misconfigured(f"the server {reason} (HTTP 401)", key_fix)
        if status == 403:  # It may be about the key, the model, the region or a firewall.
            return Misconfigured("the server denied access (HTTP 403)", key_fix + also)
        no_such_model = status in (400, 404, 422) and re.search(_NO_SUCH_MODEL, said, re.I)
        if no_such_model or status in (404, 405):
            lacks = "has no" if no_such_model else "does not serve a"
            reason = f"{self.endpoint.url} {lacks} model named {self._settings.llm_model} (HTTP {status})"
            return Misconfigured(reason, f"check --llm-model, and --llm-url, which usually ends in /v1{also}")
        if status < 400:
            return Misconfigured(f"the server redirects (HTTP {status})", "give --llm-url the final address")
        rejected = f"the server rejected the request (HTTP {status})"
        if status in (400, 422) and re.search(_TOO_LONG, said, re.I):
            return TooLong(rejected, quoted)
        named = {name for name, words in _OPTIONAL.items() if re.search(words, said, re.I)} - self._unwanted
        if named and status in (400, 422, 500, 501):
            self._unwanted |= named
            return Adjusted(rejected, quoted)
        if status in (408, 409, 429) or status >= 500:
            pause = float(retry_after) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after) else None
            state = "is over its rate limit or quota" if status == 429 else "failed"
            return Unavailable(f"the server {state} (HTTP {status})", quoted, pause)
        # With no cause given, the schema is the likeliest; it is taken back if dropping it does not help.
        if "response_format" not in self._unwanted:
            self._unwanted.add("response_format")
            self._schema_suspected = True
            return Adjusted(rejected, quoted)
        if self._schema_suspected:
            self._unwanted.discard("response_format")
        return Rejected(rejected, quoted or "check that the model takes images")


def _at(value: Any, *path: str | int) -> Any:
    """What lies at `path` in JSON of any shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
