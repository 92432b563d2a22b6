"""Only the page, in the hands of whoever has the secret, may talk to the server. It loads nothing else."""

import hashlib
import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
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
_REFUSAL = "SEAR answers only its own page. Open the whole address that \u201csear review\u201d printed."


class Guard:
    """A visit with `?secret=` sets the cookie. A program may send the secret as a bearer token."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret, self._tickets = app, secret, set[str]()
        # A browser shares cookies among the ports of a host, so each folder's has its own name.
        self._cookie = "sear-" + hashlib.sha256(secret.encode()).hexdigest()[:8]

    def ticket(self) -> str:
        """A stand-in for the secret that is good for one visit."""
        self._tickets.add(ticket := secrets.token_hex(16))
        return ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._answer(Request(scope))(scope, receive, send_guarded)

    def _answer(self, request: Request) -> ASGIApp:
        offered = request.query_params.get("secret", "")
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        proofs = (offered, bearer, request.cookies.get(self._cookie, ""))
        knows = any(secrets.compare_digest(ascii(proof), ascii(self._secret)) for proof in proofs)
        if _is_own(request.method, request.headers):
            if offered and request.scope["path"] == "/" and (knows or offered in self._tickets):
                self._tickets.discard(offered)
                return self._welcome(request)
            if knows:
                return self._app
        if request.scope["path"].startswith("/api/"):
            return JSONResponse({"error": _REFUSAL, "kind": "Refused"}, 403)
        return PlainTextResponse(_REFUSAL, 403)

    def _welcome(self, request: Request) -> Response:
        """The secret leaves the address bar, where it would be bookmarked or shown to others."""
        query = request.url.remove_query_params("secret").query
        response = RedirectResponse(f"/?{query}" if query else "/", 303)
        response.set_cookie(self._cookie, self._secret, httponly=True, samesite="strict")
        return response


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
