"""`sear tools`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table
from rich.text import Text

from sear.cli import options
from sear.cli.console import guarded, say, say_json, say_table
from sear.errors import UsageError
from sear.installer import pip_command

app = typer.Typer(no_args_is_help=True, help="See, check and write restoration tools.")
_FIELDS = ("name", "task", "summary", "strengths", "scale", "cost", "is_global", "licence", "version")


@app.command("list")
@guarded
def list_tools(as_json: options.Json = False) -> None:
    """List the installed tools, built-in and from plugins."""
    from sear.plugins.registry import Registry, degradations
    from sear.plugins.tool import Tool

    tasks = list(degradations())
    table = Table("Name", "Task", "Strengths", "What it is", box=None)
    for tool in sorted(Registry(Tool), key=lambda tool: (tasks.index(tool.task), tool.scale, tool.rank)):
        if as_json:
            say_json({field: getattr(tool, field) for field in _FIELDS})
        table.add_row(tool.name, tool.task, ", ".join(f"{s:g}" for s in tool.strengths), Text(tool.summary))
    if not as_json:
        say_table(table)


@app.command()
@guarded
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The tool's name.")],
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TASK", help="What it undoes: a task in `sear tools list`."),
    ] = None,
    new_task: Annotated[
        str | None,
        typer.Option(
            "--new-task", metavar="KIND", help="Or a new kind of damage, which gets a detector too."
        ),
    ] = None,
) -> None:
    """Start a plugin. The folder sear-NAME gets a package with a working tool and a test."""
    if (task is None) == (new_task is None):
        raise UsageError("give either --task, for damage that SEAR knows, or --new-task, for a new kind")
    from sear.kit.scaffold import new_plugin
    from sear.plugins.registry import Registry
    from sear.plugins.tool import Tool

    taken = {tool.name for tool in Registry(Tool)}
    folder = new_plugin(name, task or new_task or "", Path(), taken, declare=task is None)
    say(f"Created {folder}. Next, in SEAR's environment:\n")
    say(f"    {pip_command('--editable', f'./{folder}')}\n    sear tools check {name}")


@app.command()
@guarded
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An installed tool.")],
    as_json: options.Json = False,
) -> None:
    """Check that a tool keeps the contract. It is compared with the built-in ones; a breach exits 1."""
    from sear.kit.report import report_on

    report = report_on(name)
    found = report.to_json()
    if as_json:
        say_json(found)
    else:
        table = Table("Tool", "RGB gain, dB", "Seconds a megapixel", "Cost", "Declared", box=None)
        for row in found["tools"]:
            figures = (row["seconds_a_megapixel"], row["cost"], row["declared_cost"])
            gain = "not simulated" if row["gain"] is None else f"{row['gain']:+.2f}"
            table.add_row(row["name"], gain, *(f"{figure:.2f}" for figure in figures))
        if found["tools"]:
            say_table(table)
        for line in found["breaches"] or [", ".join(report.checks)]:
            say(f"{name} {'passes' if found['passed'] else 'fails'} {line}")
    raise typer.Exit(int(not found["passed"]))
