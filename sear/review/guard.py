"""Only the page itself may talk to the server, and the page may load nothing from elsewhere."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # Any port, since a tunnel may change it.
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",  # No photo is left in the browser's folder.
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = PlainTextResponse("SEAR answers only its own page. Paste the address that it printed.", 403)
        answer = self._app if _is_own(scope["method"], Headers(scope=scope)) else refusal
        await answer(scope, receive, send_guarded)


def _is_own(method: str, headers: Headers) -> bool:
    """Another site's name can resolve to loopback, and its <img> sends no Origin, and its <form> no JSON."""
    host = headers.get("host", "").lower()
    origin = f"http://{host}"
    return (
        bool(_LOOPBACK.fullmatch(host))
        and headers.get("origin", origin) == origin
        and headers.get("referer", f"{origin}/").startswith(f"{origin}/")
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        and (method in ("GET", "HEAD") or headers.get("content-type", "").startswith("application/json"))
    )
