"""Where requests go, and which key goes with them."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from sear.llm.faults import Misconfigured
from sear.settings import Settings

OPENAI = "https://api.openai.com/v1"
_TELLING = 6  # This many characters of a key in a row are never shown.
_QUOTED = 200


@dataclass(frozen=True)
class Endpoint:
    """`variable` holds the key, or would. `key` is empty when there is none for this server."""

    url: str
    variable: str
    key: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> "Endpoint":
        """OPENAI_API_KEY goes to OpenAI, this machine and OPENAI_BASE_URL, and never to a third party."""
        url = (settings.llm_url or OPENAI).rstrip("/")
        trusted = _origin(url) in (_origin(OPENAI), _origin(_variable("OPENAI_BASE_URL"))) or _is_local(url)
        name = "OPENAI_API_KEY" if trusted and not _variable("SEAR_LLM_KEY") else "SEAR_LLM_KEY"
        return cls(url, name, _variable(name))

    @property
    def is_openai(self) -> bool:
        return _origin(self.url) == _origin(OPENAI)

    @property
    def is_local(self) -> bool:
        return _is_local(self.url)

    def vet(self, settings: Settings) -> None:
        """Raise for what can be seen to be wrong before any picture is sent."""
        if not settings.llm_url and _variable("OPENAI_BASE_URL").rstrip("/") not in ("", OPENAI):
            raise Misconfigured(
                "OPENAI_BASE_URL names another server than OpenAI's", "say with --llm-url which one is meant"
            )
        if self.is_openai and not self.key:
            raise Misconfigured("OpenAI needs a key", "set OPENAI_API_KEY, or name a server with --llm-url")
        if not (self.key.isascii() and self.key.isprintable()):
            raise Misconfigured("the key holds characters that no key has", f"check {self.variable}")

    def quote(self, text: str) -> str:
        """A server's words as one short line, less each word that holds a piece of the key."""
        pieces = {
            part[i : i + _TELLING]
            for part in self.key.split()
            for i in range(max(1, len(part) - _TELLING + 1))
        }
        words = "".join(c if c.isprintable() else " " for c in text[: 20 * _QUOTED]).split()
        kept = ("[key]" if any(piece in word for piece in pieces) else word for word in words)
        return " ".join(kept)[:_QUOTED]


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]


def _is_local(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
