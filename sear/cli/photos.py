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


def restore(
    inputs: options.Inputs,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the results.")
    ],
    memory: options.Memory = None,
    no_memory: options.NoMemory = False,
    upscale: options.Upscale = None,
    effort: options.Effort = None,
    planner: options.Planner = None,
    steps: options.Steps = None,
    only: options.Only = None,
    skip: options.Skip = None,
    file_format: options.Format = None,
    scorers: options.Scorers = None,
    llm_url: options.LlmUrl = None,
    llm_model: options.LlmModel = None,
    llm_jobs: options.LlmJobs = None,
    device: options.Device = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    seed: options.Seed = None,
    max_megapixels: options.MaxMegapixels = None,
    overwrite: options.Overwrite = False,
    strip_metadata: options.StripMetadata = False,
    as_json: options.Json = False,
) -> None:
    """Restore photos. Inputs are never changed, and the same command resumes a stopped run."""
    settings = load_settings(
        memory=memory,
        no_memory=no_memory or None,
        upscale=upscale,
        effort=effort,
        planner=planner,
        steps=steps,
        only=only,
        skip=skip,
        format=file_format,
        scorers=scorers,
        llm_url=llm_url,
        llm_model=llm_model,
        llm_jobs=llm_jobs,
        device=device,
        workers=workers,
        ray=ray,
        seed=seed,
        max_megapixels=max_megapixels,
        overwrite=overwrite or None,
        strip_metadata=strip_metadata or None,
    )
    if steps is not None and not settings.steps:
        raise UsageError("--steps names no tool; leave it out to have SEAR choose")
    if settings.steps and (upscale or only or skip):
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


def diagnose(
    inputs: options.Inputs,
    upscale: options.Upscale = None,
    llm_url: options.LlmUrl = None,
    llm_model: options.LlmModel = None,
    device: options.Device = None,
    max_megapixels: options.MaxMegapixels = None,
    as_json: options.Json = False,
) -> None:
    """Say what is wrong with photos. Nothing is written."""
    settings = load_settings(
        no_memory=True,
        upscale=upscale,
        llm_url=llm_url,
        llm_model=llm_model,
        device=device,
        max_megapixels=max_megapixels,
    )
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
