"""`sear restore` and `sear diagnose`."""

import os
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sear.cli import options
from sear.cli.console import report, say, say_json, warn, with_progress
from sear.errors import PhotoError, UsageError
from sear.settings import load_settings


@options.with_flags(*options.FLAGGED)
def restore(
    flags: options.Flags,
    inputs: options.Inputs,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ],
    as_json: options.Json = False,
) -> None:
    """Restore photos. Inputs are never changed, and the same command resumes a stopped run."""
    settings = load_settings(**flags)
    if "steps" in flags and not settings.steps:
        raise UsageError("--steps names no tool; leave it out to have SEAR choose")
    if settings.steps and flags.keys() & {"upscale", "only", "skip"}:
        warn("warning: the steps decide everything, so --upscale, --only and --skip have no effect")
    _check_some_exist(inputs)
    from sear.batch import Batch

    batch, counts, started = Batch(inputs, output, settings), Counter[str](), time.monotonic()
    if not batch:
        raise _nothing_in(inputs)
    try:
        with closing(batch.run()) as items:
            for item in with_progress(items, len(batch), shown=not as_json):
                counts[item["status"]] += 1
                report(item, as_json)
    except KeyboardInterrupt:
        warn(f"Stopped after {counts.total()} of {len(batch)}. The same command goes on from here.")
        raise typer.Exit(130) from None
    summary = ", ".join(
        f"{counts[status]} {status}" for status in ("restored", "unchanged", "skipped", "failed")
    )
    others = f"; other files passed over: {batch.passed_over}" if batch.passed_over else ""
    (warn if as_json else say)(f"{summary} in {time.monotonic() - started:.0f} s{others}")
    raise typer.Exit(int(counts["failed"] > 0))


@options.with_flags("upscale", "llm_url", "llm_model", "device", "max_megapixels")
def diagnose(
    flags: options.Flags,
    inputs: options.Inputs,
    as_json: options.Json = False,
) -> None:
    """Say what is wrong with photos. Nothing is written."""
    settings = load_settings(no_memory=True, **flags)
    _check_some_exist(inputs)
    from sear.files import find_photos
    from sear.restorer import Restorer

    if not (paths := find_photos(inputs)):
        raise _nothing_in(inputs)
    restorer, failed = Restorer(settings), False
    for path in paths:
        try:
            diagnosis = restorer.diagnose(path)
        except PhotoError as error:
            failed = True
            report({"input": str(path), "status": "failed", "error": str(error)}, as_json)
            continue
        if as_json:
            say_json({"input": str(path), **diagnosis.to_json()})
        else:
            say(f"{path}: {diagnosis}")
    raise typer.Exit(int(failed))


def _check_some_exist(inputs: list[Path]) -> None:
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


def _nothing_in(inputs: list[Path]) -> UsageError:
    return UsageError(f"{', '.join(map(str, inputs))}: no photos found")
