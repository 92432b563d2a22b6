"""`sear models`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn
from rich.table import Table
from rich.text import Text

from sear.cli import options
from sear.cli.console import guarded, say, say_json, say_table, warn
from sear.errors import SearError, UsageError
from sear.models.catalogue import FACE_DETECTOR, Model, ModelError, catalogue, named

app = typer.Typer(no_args_is_help=True, help="Install pretrained tools and scorers.")
Names = Annotated[
    list[str], typer.Argument(metavar="NAME", help="From `sear models list`.", show_default=False)
]
_SECONDS_A_LINE = 10


@app.command("list")
@guarded
def list_models(as_json: options.Json = False) -> None:
    """List the catalogue and your own models. It says which are installed."""
    from sear.models import installed

    present = {}
    for name in installed.names():
        try:
            present[name] = installed.record(name)
        except ModelError as error:
            warn(f"warning: {error}")
    table = Table("Name", "Task", "Size", "Installed", "Licence", "What it is", box=None)
    table.columns[0].no_wrap = True
    for model in {**catalogue(), **present}.values():
        if as_json:
            say_json({**asdict(model), "installed": model.name in present})
        task = model.task + (f" x{model.scale}" if model.scale > 1 else "")
        state = "yes" if model.name in present else "no"
        cells = (model.name, task, _size(model), state, _licence(model), model.summary)
        table.add_row(*map(Text, cells))
    if not as_json:
        say_table(table)


@app.command()
@guarded
def pull(
    names: Names,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="FILE|URL", help="Take one model from a copy or a mirror instead."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Download and install models. A broken download resumes.

    `recommended` stands for a small set that suits a laptop, and `paper` for that preset's scorers.
    """
    models = named(names)
    if source and len(models) > 1:
        raise UsageError("--from gives one file, so name one model")
    from sear.models import install

    due = [model for model in models if not install.is_current(model) or (source and not model.sha256)]
    for model in due:
        unchecked = "" if model.sha256 else "; no checksum is known for it"
        warn(f"{model.name}: {_size(model)}; licence: {_licence(model)}{unchecked}")
    failed = False
    for model in models:
        item = {"name": model.name, "status": "installed" if model in due else "already installed"}
        try:
            if model in due:
                with _progress(model.name) as progress:
                    install.pull(model, source, progress)
        except SearError as error:
            failed, item = True, {**item, "status": "failed", "error": str(error)}
        except KeyboardInterrupt:
            warn("Stopped. The same command goes on from here.")
            raise typer.Exit(130) from None
        if as_json:
            say_json(item)
        elif "error" in item:
            warn(f"failed: {model.name}: {item['error']}")
        else:
            say(f"{model.name}: {item['status']}")
    _warn_without_detector(models)
    raise typer.Exit(int(failed))


@app.command()
@guarded
def add(
    checkpoint: Annotated[
        Path, typer.Argument(metavar="FILE", help="Weights that spandrel recognises.", readable=False)
    ],
    task: Annotated[str, typer.Option(metavar="NAME", help="What it undoes: a task in `sear tools list`.")],
    name: Annotated[str | None, typer.Option(help="The tool's name. Default: the file's.")] = None,
    licence: Annotated[str, typer.Option(help="Shown in the lists.")] = "unknown",
) -> None:
    """Install a copy of your own checkpoint as a tool."""
    from sear.models import install

    model = install.add(checkpoint, task, name, licence)
    say(f"{model.name}: installed for {model.task} ({model.architecture}, cost {model.cost:g})")
    _warn_without_detector([model])


@app.command()
@guarded
def remove(names: Names) -> None:
    """Delete installed models, or unfinished downloads."""
    from sear.models import installed

    for name in dict.fromkeys(names):
        installed.remove(name)
        say(f"{name}: removed")


def _warn_without_detector(models: list[Model]) -> None:
    from sear.models import installed

    for model in filter(installed.lacks_detector, models):
        warn(f"{model.name} needs the face detector too; run `{installed.remedy(FACE_DETECTOR)}`")


def _size(model: Model) -> str:
    return "size unknown" if model.size is None else f"{model.size / 1e6:,.{int(model.size < 1e6)}f} MB"


def _licence(model: Model) -> str:
    return model.licence + (" (non-commercial use only)" if model.non_commercial else "")


@contextmanager
def _progress(name: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    console, said = Console(stderr=True), time.monotonic()
    columns = (name, BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(name, total=None)

        def update(done: int, total: int | None) -> None:
            nonlocal said
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and (done == total or time.monotonic() - said > _SECONDS_A_LINE):
                said = time.monotonic()
                warn(f"{name}: {done / 1e6:,.1f}{f' of {total / 1e6:,.1f}' if total else ''} MB")

        yield update
