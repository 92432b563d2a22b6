"""`sear demo` and `sear bench`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text

from sear.cli import options
from sear.cli.console import report, say, say_json, say_table, with_progress
from sear.errors import UsageError
from sear.settings import Settings, load_settings

_COLUMNS = {
    "Photos": "{photos}",
    "Luma dB": "{psnr_y:.2f}",
    "gain": "{gain_y:+.2f}",
    "RGB dB": "{psnr_rgb:.2f}",
    "gain ": "{gain_rgb:+.2f}",
    "SSIM": "{ssim:.3f}",
    "Harmed": "{harmed:.0%}",
    "Calls": "{tool_calls:.1f}",
    "Seconds": "{seconds:.1f}",
}


@options.with_flags("device")
def demo(
    flags: options.Flags,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the picture goes.")
    ] = Path("sear-demo"),
    as_json: options.Json = False,
) -> None:
    """Damage and restore three sample photos. It searches, replays from memory, and draws the results."""
    from sear.bench.demo import PICTURE, demo

    for item in demo(output, Settings(device=load_settings(**flags).device)):
        report(item, as_json)
    if not as_json:
        say(f"Before and after: {output / PICTURE}")


@options.with_flags("no_memory", "effort", "planner", "steps", "device", "seed", "expect", "prefer")
def bench(
    flags: options.Flags,
    folder: Annotated[
        Path, typer.Argument(help="Clean photos to damage, or pairs named NAME.ext and NAME.gt.ext.")
    ],
    mixes: Annotated[str, typer.Option(metavar="MIX,...", help="Such as dark+noise. Default: all 16.")] = "",
    per_mix: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Photos for each mix. Default: all.")
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="DIR", help="Learn in this store. Default: none.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure restoration against the truth. It gives PSNR, SSIM, the share harmed, calls and seconds."""
    settings = load_settings(memory=memory, **{"no_memory": not memory or None, "expect": "damaged", **flags})

    from sear.bench import cases
    from sear.bench.evaluation import evaluate, summarise

    paths = cases.photos_in(folder)
    chosen = cases.pairs(paths)
    if chosen and (mixes or per_mix):
        raise UsageError(f"{folder}: holds pairs, to which --mixes and --per-mix do not apply")
    chosen = chosen or cases.synthetic(paths, mixes.replace(",", " ").split(), per_mix, settings.seed)
    rows = []
    for row in with_progress(evaluate(chosen, settings), len(chosen), shown=not as_json):
        rows.append(row)
        if as_json or row["status"] == "failed":
            report(row, as_json)
    if as_json:
        say_json({"summary": summarise(rows)})
    else:
        say_table(_table(summarise(rows)))
    raise typer.Exit(int(any(row["status"] == "failed" for row in rows)))


def _table(summary: dict[str, dict[str, dict[str, Any]]]) -> Table:
    table = Table(box=None, padding=(0, 0, 0, 1))
    table.add_column("", no_wrap=True)
    for heading in _COLUMNS:
        table.add_column(heading, justify="right")
    for section in summary.values():
        table.add_row()
        for name, means in section.items():
            table.add_row(Text(name), *(cell.format(**means) for cell in _COLUMNS.values()))
    return table
