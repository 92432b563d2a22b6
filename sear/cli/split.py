"""`sear split`."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sear.cli import options
from sear.cli.console import one_line, report, say, warn, with_progress
from sear.cli.photos import check_some_exist, nothing_in
from sear.settings import load_settings


@options.with_flags("overwrite", "strip_metadata", "max_megapixels")
def split(
    flags: options.Flags,
    scans: Annotated[
        list[Path],
        typer.Argument(
            metavar="SCANS", help="Scans, or folders to search.", readable=False, show_default=False
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the prints.")],
    as_json: options.Json = False,
) -> None:
    """Find the prints on each scan, and write each one straightened and cropped, as PNG or TIFF."""
    settings = load_settings(**flags)
    check_some_exist(scans)
    from sear.batch.splitting import Split

    if not (batch := Split(scans, output, settings)):
        raise nothing_in(scans)
    counts = Counter[str]()
    with closing(batch.run()) as items:
        for item in with_progress(items, len(batch), shown=not as_json):
            counts.update({"prints": len(item["prints"]), item["status"]: 1})
            if as_json or item["status"] == "failed":
                report(item, as_json)
            else:
                names = ", ".join(Path(each["output"]).name for each in item["prints"])
                said = f"{item['input']}: {'already ' * (item['status'] == 'skipped')}split -> {names}"
                say("\n  ".join(map(one_line, [said, *(f"note: {note}" for note in item["notes"])])))
    prints, done = counts["prints"], len(batch) - counts["failed"]
    summary = f"{prints} print{'s' * (prints != 1)} from {done} scan{'s' * (done != 1)} in {output}"
    (warn if as_json else say)(summary + f"; {counts['failed']} failed" * bool(counts["failed"]))
    raise typer.Exit(int(counts["failed"] > 0))
