"""The review's server, on loopback."""

import socket
from pathlib import Path

import uvicorn

from sear.errors import UsageError
from sear.files.reading import cause
from sear.review.routes import application

_HOST = "127.0.0.1"


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hanging up stops any preview at its next tile. A choice that is being saved runs to its end."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


class Server:
    """It listens from the moment that it is made, so `url` can be opened before `run`. Port 0 is any."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        config = uvicorn.Config(
            application(folder),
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
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            reason = cause(error).partition(" (while")[0]
            raise UsageError(f"cannot listen on port {port}: {reason}; leave --port out") from error
        self.url = f"http://{_HOST}:{self._socket.getsockname()[1]}/"

    def run(self) -> None:
        """Until Ctrl-C, or `stop` from another thread."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
