"""Flags that several commands share. Values stay as typed: `load_settings` checks them."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sear.settings.fields import FIELDS, Flag

Command = Callable[..., None]
Flags = dict[str, Any]
FLAGGED = tuple(key for key, declared in FIELDS.items() if "flag" in declared.metadata)

Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT", help="Photos, or folders to search.", readable=False, show_default=False),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]


def with_flags(*keys: str) -> Callable[[Command], Command]:
    """Gives a command the flags of these settings. It gets those that were typed as its argument `flags`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def flagged(**given: Any) -> None:
            typed = {key: value for key in keys if (value := given.pop(key)) not in (None, False, [])}
            lists = {key: ",".join(value) for key, value in typed.items() if isinstance(value, list)}
            command(flags=typed | lists, **given)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
        parameters = [*own, *(_parameter(key, FIELDS[key].metadata["flag"]) for key in keys)]
        flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flagged.__annotations__ = {p.name: p.annotation for p in parameters}
        return flagged

    return decorate


def _parameter(key: str, flag: Flag) -> inspect.Parameter:
    def complete(incomplete: str) -> list[str]:
        earlier, comma, _ = incomplete.rpartition(",")
        return [f"{earlier}{comma}{word}" for word in flag.words]

    option = typer.Option(
        "--" + key.replace("_", "-"),
        metavar=flag.shape or None,
        help=flag.help,
        show_default=False,
        autocompletion=complete if flag.words else None,
    )
    kind: Any = (list[str] if flag.is_list else str) | None if flag.shape else bool
    annotation = Annotated[kind, option]
    default = None if flag.shape else False
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
