"""The review's server, on loopback."""

import contextlib
import logging
import socket
import zlib
from pathlib import Path

import uvicorn

from sear.errors import UsageError
from sear.files.reading import cause
from sear.review.routes import application
from sear.review.secret import secret_for
from sear.review.session import Session

_HOST = "127.0.0.1"
_PORTS = range(20_000, 30_000)


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hanging up stops any preview at its next tile."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


class Server:
    """It listens from the moment that it is made, so `url` can be opened before `run`. Port 0 is any.

    url: the address with the folder's secret.
    """

    def __init__(self, folder: Path, port: int = 0, *, touch: bool = False, device: str = "auto") -> None:
        self._session = Session(folder, touch=touch, device=device)
        secret = secret_for(self._session.gallery.folder)
        self._guard = application(self._session, secret)
        config = uvicorn.Config(
            self._guard,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        self._server = _Uvicorn(config)
        try:
            self._socket = socket.create_server((_HOST, port)) if port else _any(self._session.gallery.folder)
        except OSError as error:
            reason = cause(error).partition(" (while")[0]
            raise UsageError(f"cannot listen on port {port}: {reason}; leave --port out") from error
        self._entrance = f"http://{_HOST}:{self._socket.getsockname()[1]}/?secret="
        self.url = self._entrance + secret

    def url_for_one_visit(self) -> str:
        """For a browser's command line, which other accounts can read."""
        return self._entrance + self._guard.ticket()

    def run(self) -> None:
        """Until Ctrl-C, or `stop` from another thread. Then it waits for the saves that are pending."""
        try:
            with self._socket:
                self._server.run([self._socket])
        finally:
            if left := len(self._session.saves):
                logging.getLogger("sear").warning("choices still being saved: %d; Ctrl-C drops them", left)
            self._session.saves.finish()

    def stop(self) -> None:
        self._server.should_exit = True


def _any(folder: Path) -> socket.socket:
    """The same port for the same folder while that is free, so that an open page outlives a restart."""
    with contextlib.suppress(OSError):
        return socket.create_server((_HOST, _PORTS[zlib.crc32(bytes(folder)) % len(_PORTS)]))
    return socket.create_server((_HOST, 0))
