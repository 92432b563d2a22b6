"""The command line. A command parses, calls the API and prints; heavy imports wait until one runs."""

from importlib.metadata import version
from typing import Annotated

import typer

from sear.cli import bench, doctor, memory, models, photos, review, tools
from sear.cli.console import guarded

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (photos.restore, photos.diagnose, review.review, bench.demo, bench.bench, doctor.doctor):
    app.command()(guarded(command))
app.add_typer(tools.app, name="tools")
app.add_typer(models.app, name="models")
app.add_typer(memory.app, name="memory")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sear {version('sear')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Restore photos with several faults at once: noise, JPEG, blur, rain, haze, darkness, low resolution."""
