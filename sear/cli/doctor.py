"""`sear doctor`."""

import logging
from dataclasses import asdict

import typer

from sear.cli import options
from sear.cli.console import say, say_json
from sear.settings import load_settings


@options.with_flags("device", "scorers", "memory", "llm_url", "llm_model")
def doctor(
    flags: options.Flags,
    as_json: options.Json = False,
) -> None:
    """Say what is usable here, and how to fix what is not. The exit status is 1 if something is broken."""
    settings = load_settings(**flags)
    from sear.cli.checks import examine

    broken = False
    logging.disable(logging.WARNING)  # Each warning would repeat a line of the report.
    try:
        for check in examine(settings):
            broken |= check.status == "broken"
            if as_json:
                say_json(asdict(check))
            else:
                fix = f"\n{'':17}fix: {check.fix}" if check.fix else ""
                say(f"{check.status:8}{check.part:9}{check.name}: {check.detail}{fix}")
    finally:
        logging.disable(logging.NOTSET)
    raise typer.Exit(int(broken))
