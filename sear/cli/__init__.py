"""The command line. A command parses, calls the API and prints; heavy imports wait until one runs."""

import errno
import os
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sear.cli import bench, doctor, memory, models, photos, review, split, tools
from sear.cli.console import guarded, warn


class _Commands(TyperGroup):
    def main(self, *arguments: Any, **options: Any) -> Any:
        """A full disk can fail any line that is printed, the help's too."""
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            warn(f"error: cannot write {error.filename or 'the output'}: {error.strerror}")
            if sys.stdout is sys.__stdout__:  # Python would try what is in the buffer again as it exits.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            raise SystemExit(1) from error


app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    photos.restore,
    photos.diagnose,
    review.review,
    split.split,
    bench.demo,
    bench.bench,
    doctor.doctor,
):
    app.command()(guarded(command))
app.add_typer(tools.app, name="tools")
app.add_typer(models.app, name="models")
app.add_typer(memory.app, name="memory")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sear {version('sear')}", flush=True)
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Restore photos with several faults at once: noise, JPEG, blur, rain, haze, darkness, low resolution."""
