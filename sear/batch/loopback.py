"""Starting Ray so that it neither listens nor speaks beyond this machine."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

# Ray asks a cloud's metadata service about any TPU that it finds, so it is told that there is none.
NODE: dict[str, Any] = {"include_dashboard": False, "resources": {"TPU": 0}}
_ENVIRONMENT = {
    # Despite its name, this holds on Linux too. Without it Ray swaps 127.0.0.1 for the address that
    # leads to a public name server, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def on_loopback(*, own: bool) -> Iterator[None]:
    """Join a cluster on loopback in this block, or start one of your `own` with the arguments in `NODE`.

    Even with the dashboard and usage reports off, Ray starts the dashboard's process, which asks three
    clouds' metadata addresses where it is. No setting prevents that, so the process is left out. If a
    later Ray lacks either name below, this raises before anything starts.
    """
    # A token for this cluster alone; otherwise Ray would leave one in the home folder.
    token = {"RAY_AUTH_TOKEN": secrets.token_hex(32)} if own else {}
    with (
        patch.dict(os.environ, _ENVIRONMENT | token),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.services.start_api_server", return_value=("", None)),
    ):
        yield
