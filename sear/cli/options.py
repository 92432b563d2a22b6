"""Flags that several commands share. Values stay as typed: `load_settings` checks them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from sear.plugins.diagnosis import DEGRADATIONS
from sear.settings.parsers import EFFORTS, FORMATS, PLANNERS


def _text(metavar: str, text: str, words: Sequence[str] = (), flags: Sequence[str] = ()) -> Any:
    """`words` are what the shell completes, also after a comma."""

    def complete(incomplete: str) -> list[str]:
        earlier, comma, _ = incomplete.rpartition(",")
        return [earlier + comma + word for word in words]

    return typer.Option(
        *flags, metavar=metavar, help=text, show_default=False, autocompletion=complete if words else None
    )


Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT", help="Photos, or folders to search.", readable=False, show_default=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
Memory = Annotated[str | None, _text("DIR", "Learn in this store. A new one starts empty.")]
NoMemory = Annotated[bool, typer.Option("--no-memory", help="Neither read nor write anything learned.")]
Upscale = Annotated[
    str | None, _text("auto|1|2|4", "auto, the default, is x4 when the long side is under 300 px.")
]
Effort = Annotated[
    str | None,
    _text("LEVEL", "fast, balanced (the default), or thorough, which always searches.", EFFORTS),
]
Planner = Annotated[str | None, _text("mcts|greedy", "How to search. Default: mcts.", PLANNERS)]
Steps = Annotated[
    str | None, _text("TOOL,...", "Run just these, from `sear tools list`. They decide the enlargement too.")
]
Only = Annotated[
    str | None, _text("TASK,...", f"Treat only these, where found: {', '.join(DEGRADATIONS)}.", DEGRADATIONS)
]
Skip = Annotated[
    str | None, _text("TASK,...", "Leave these alone. The names are those of --only.", DEGRADATIONS)
]
Format = Annotated[
    str | None,
    _text("NAME", "png, jpeg, webp or tiff. Default: the input's.", FORMATS, ["--format"]),
]
Device = Annotated[
    str | None, _text("NAME", "auto (the default), cpu, mps, cuda or cuda:N.", ("auto", "cpu", "mps", "cuda"))
]
Workers = Annotated[
    str | None, _text("auto|N", "Photos at a time. auto, the default, goes by cores, memory and the batch.")
]
Ray = Annotated[str | None, _text("ADDRESS", "Run on this Ray cluster; `local` starts one.")]
Scorers = Annotated[
    str | None, _text("NAME=WEIGHT,...", "The reward, or the preset `paper`. Default: critic,naturalness.")
]
LlmUrl = Annotated[str | None, _text("URL", "An OpenAI-compatible server. Default: OpenAI's own.")]
LlmModel = Annotated[str | None, _text("NAME", "A vision-language model to consult. It is sent your pixels.")]
LlmJobs = Annotated[
    str | None, _text("JOB,...", "What it does: diagnosis, agenda, judge. Default: all three.")
]
Seed = Annotated[str | None, _text("N", "The same input, memory and seed give the same result. Default: 0.")]
MaxMegapixels = Annotated[
    str | None, _text("N", "Refuse a photo whose result would be larger. Default: 250.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Redo finished photos, and replace others' files. Never an input.")
]
StripMetadata = Annotated[
    bool, typer.Option("--strip-metadata", help="Drop location, dates, camera and the like.")
]
