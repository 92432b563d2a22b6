"""`sear tools`."""

import typer
from rich.table import Table
from rich.text import Text

from sear.cli import options
from sear.cli.console import guarded, say_json, say_table
from sear.diagnosis import DEGRADATIONS

app = typer.Typer(no_args_is_help=True, help="See the restoration tools.")
_FIELDS = ("name", "task", "summary", "strengths", "scale", "cost", "is_global", "licence", "version")


@app.command("list")
@guarded
def list_tools(as_json: options.Json = False) -> None:
    """List the installed tools, built-in and from plugins."""
    from sear.plugins import Registry
    from sear.tool import Tool

    table = Table("Name", "Task", "Strengths", "What it is", box=None)
    for tool in sorted(
        Registry(Tool), key=lambda tool: (DEGRADATIONS.index(tool.task), tool.scale, tool.rank)
    ):
        if as_json:
            say_json({field: getattr(tool, field) for field in _FIELDS})
        table.add_row(tool.name, tool.task, ", ".join(f"{s:g}" for s in tool.strengths), Text(tool.summary))
    if not as_json:
        say_table(table)
