"""`sear restore` and `sear diagnose`."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sear.cli import options
from sear.cli.console import one_line, report, say, say_json, warn
from sear.errors import UsageError
from sear.settings import Settings, load_settings, store_for


@options.with_flags(*options.FLAGGED)
def restore(
    flags: options.Flags,
    inputs: options.Inputs,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ],
    as_json: options.Json = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Add each photo's steps, route, cost and reason.")
    ] = False,
) -> None:
    """Restore photos. Inputs are never changed, and the same command resumes a stopped run."""
    settings = load_settings(**flags)
    if "steps" in flags and not settings.steps:
        raise UsageError("--steps names no tool; leave it out to have SEAR choose")
    if settings.steps and flags.keys() & {"upscale", "only", "skip"}:
        warn("warning: the steps decide everything, so --upscale, --only and --skip have no effect")
    check_some_exist(inputs)
    from sear.batch import Batch
    from sear.cli.progress import metered
    from sear.cli.summary import Summary

    batch, started = Batch(inputs, output, settings), time.monotonic()
    if not batch:
        raise nothing_in(inputs)
    summary = Summary(output, settings)
    notice = _crops_notice(settings)
    try:
        with closing(batch.run()) as items:
            for item in metered(batch, items, shown=not as_json):
                if notice and not summary.counts:
                    warn(notice)
                summary.add(item)
                report(item, as_json, verbose)
    except KeyboardInterrupt:
        warn(f"Stopped after {summary.counts.total()} of {len(batch)}. The same command goes on from here.")
        raise typer.Exit(130) from None
    for line in summary.lines(time.monotonic() - started, batch.passed_over, batch.workers):
        (warn if as_json else say)(line)
    raise typer.Exit(int(summary.counts["failed"] > 0))


@options.with_flags("upscale", "llm_url", "llm_model", "device", "max_megapixels")
def diagnose(
    flags: options.Flags,
    inputs: options.Inputs,
    as_json: options.Json = False,
) -> None:
    """Say what is wrong with photos. Nothing is written."""
    settings = load_settings(no_memory=True, **flags)
    check_some_exist(inputs)
    from sear.batch.photo import explain
    from sear.files import find_photos
    from sear.restorer import Restorer

    if not (found := find_photos(inputs)):
        raise nothing_in(inputs)
    restorer, failed = Restorer(settings), False
    for path, error in ((source.path, source.error) for source in found.sources):
        try:
            diagnosis = None if error else restorer.diagnose(path)
        except UsageError:
            raise
        except (Exception, SystemExit) as fault:
            diagnosis, error = None, explain(path, fault)
        if diagnosis is None:
            failed = True
            report({"input": str(path), "status": "failed", "error": error}, as_json)
        elif as_json:
            say_json({"input": str(path), **diagnosis.to_json()})
        else:
            rated = "" if diagnosis.quality is None else f" (quality {diagnosis.quality:.0f} of 100)"
            say(one_line(f"{path}: {diagnosis}{rated}"))
    raise typer.Exit(int(failed))


def _crops_notice(settings: Settings) -> str | None:
    """For a store that has kept none yet."""
    store = store_for(settings)
    if store is None or not settings.memory_crops or os.path.lexists(store / "crops"):
        return None
    return (
        f"note: memory keeps small crops of the photos that it learns from in {store / 'crops'}, for you "
        "alone to read. `sear memory forget --crops` deletes them, and SEAR_MEMORY_CROPS=false keeps none."
    )


def check_some_exist(inputs: list[Path]) -> None:
    """A missing file among others is one failed photo; with nothing else, it is a mistyped command."""
    for path in inputs:
        try:
            os.lstat(path)
        except FileNotFoundError:
            continue
        except OSError:  # Reading it will name the cause.
            pass
        return
    raise UsageError(f"{', '.join(map(str, inputs))}: no such file or folder")


def nothing_in(inputs: list[Path]) -> UsageError:
    return UsageError(f"{', '.join(map(str, inputs))}: no photos found")
