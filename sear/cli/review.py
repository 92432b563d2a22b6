"""`sear review`."""

import contextlib
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from sear.cli import options
from sear.cli.console import say
from sear.settings import load_settings


@options.with_flags("device")
def review(
    flags: options.Flags,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The output folder of `sear restore`.")],
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="Default: a free one.", show_default=False)
    ] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    touch: Annotated[
        bool, typer.Option("--touch", help="Date each file that changes now, and not as its input.")
    ] = False,
) -> None:
    """Look at a run or a dry run in the browser, and change what you like. Nothing leaves this machine."""
    from sear.review import Server

    server = Server(folder, port, touch=touch, device=load_settings(**flags).device)
    say(f"Reviewing {folder} at {server.url} (Ctrl-C stops)")
    if not no_browser:  # In a thread, since with some browsers the call lasts until they are closed.
        threading.Thread(target=webbrowser.open, args=[server.url_for_one_visit()], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
