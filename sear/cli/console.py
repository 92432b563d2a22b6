"""What reaches the terminal: results on standard output; progress, warnings and errors on standard error."""

import functools
import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TextIO, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, Task, TimeRemainingColumn
from rich.segment import Segment, Segments
from rich.text import Text

from sear.cli.streams import own_output, printable
from sear.errors import SearError, UsageError
from sear.plugins.diagnosis import describe, label_of
from sear.plugins.registry import enlarges
from sear.plugins.spelling import listed
from sear.reward.thresholds import POOR

Item = TypeVar("Item")
_results: ContextVar[TextIO] = ContextVar("results")
_ROUTES = {"memory": "from memory", "search": "by search", "none": "no search"}


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Turn SEAR's errors into one line and an exit status, and keep plugins' prints out of the results."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        handler = _Warnings()
        logging.getLogger("sear").addHandler(handler)
        try:
            with own_output() as results:
                _results.set(results)
                command(**arguments)
        except SearError as error:
            warn(f"error: {error}")
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from error
        finally:
            logging.getLogger("sear").removeHandler(handler)

    return run


class _Warnings(logging.Handler):
    """Says each thing once."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._said:
            self._said.add(record.getMessage())
            warn(f"warning: {record.getMessage()}")


def say(text: str) -> None:
    stream = _results.get()
    # On a terminal, the line goes through the progress bar's stream, which prints above the bar.
    if stream.isatty() and sys.stderr.isatty():
        stream = sys.stderr
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def say_json(item: dict[str, Any]) -> None:
    say(json.dumps(item))


def say_table(table: Any) -> None:
    console = Console(file=_results.get(), width=None if _results.get().isatty() else 160)
    console.print(Segments(Segment(printable(part.text), part.style) for part in console.render(table)))


def warn(text: str) -> None:
    with suppress(OSError):  # There is nowhere left to say so, and the work can go on.
        print(printable(text), file=sys.stderr, flush=True)


def roughly(seconds: float) -> str:
    """No more exactly than an estimate deserves."""
    if seconds < 90:
        return f"{max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{round(seconds / 1800) / 2:g} h"


def report(item: dict[str, Any], as_json: bool, verbose: bool = False) -> None:
    """One photo: what was wrong, and what became of it. `verbose` adds how SEAR got there."""
    if as_json:
        say_json(item)
    elif item["status"] == "failed":
        warn(one_line(f"failed: {item['error']}"))
    else:
        say("\n  ".join(map(one_line, _account(item, verbose))))


def one_line(text: str) -> str:
    """A name may hold a line feed, and must not pass for another photo's line."""
    return text.replace("\n", r"\n")


def is_poor(item: dict[str, Any]) -> bool:
    """Whether people would rate the photo low."""
    return item.get("quality") is not None and item["quality"] < POOR


def _account(item: dict[str, Any], verbose: bool) -> Iterator[str]:
    if item["status"] == "skipped":
        chosen = f", as you chose: {listed(item['chosen'])}" if "chosen" in item else ""
        yield f"{item['input']}: already {'planned' if item.get('dry_run') else 'done'}{chosen}"
    else:
        yield f"{item['input']}: {_found(item)} -> {_outcome(item)}"
        if verbose:
            yield from _workings(item)
        yield from (f"note: {note}" for note in item["notes"])
    if item.get("suggested") and "chosen" not in item:
        yield f"suggested: --steps {','.join(item['suggested'])}"
        for candidate in item.get("candidates", ()):
            if candidate["trajectory"] == item["suggested"]:
                yield f"only suggested, because {', and '.join(candidate['objections'])}"


def _is_by_hand(item: dict[str, Any]) -> bool:
    return "chosen" in item or bool(item["trajectory"] and item["route"] == "none")


def _found(item: dict[str, Any]) -> str:
    if any(item["diagnosis"].values()):
        return describe(item["diagnosis"])
    if is_poor(item):
        return "poor quality, with no clear cause"
    suspected = item.get("suggested") or (item["trajectory"] and not _is_by_hand(item))
    return "a doubtful fault" if suspected else describe({})


def _outcome(item: dict[str, Any]) -> str:
    dry, steps = item.get("dry_run"), item["trajectory"]
    kept = "would stay as it is" if dry else "copied as it is"
    if _is_by_hand(item):
        return f"{', '.join(steps) or kept} (as you chose)"
    if not steps:
        return kept
    done = "enlarged and " * any(map(enlarges, item.get("treated", ())))
    if not (left := item.get("untreated")):
        done += "restored"
    else:
        done += f"partly restored, but not the {' or the '.join(map(label_of, left))}"
    return f"would be {done}" if dry else done


def _workings(item: dict[str, Any]) -> Iterator[str]:
    how, calls = "as planned" if item.get("planned") else _ROUTES[item["route"]], item["tool_calls"]
    cost = f"{calls} tool call{'s' * (calls != 1)}, {item['seconds']:.1f} s"
    yield f"steps: {', '.join(item['trajectory']) or 'none'} ({how}, {cost})"
    if item.get("reason"):
        yield f"reason: {item['reason']}"
    if item.get("quality") is not None:
        yield f"quality of the input: {item['quality']:.0f} of 100"


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(
            f"{60 * task.completed / task.elapsed:.1f} a minute" if task.completed and task.elapsed else ""
        )


def with_progress(items: Iterable[Item], total: int, *, shown: bool) -> Iterator[Item]:
    columns = (BarColumn(), MofNCompleteColumn(), _Rate(), TimeRemainingColumn(), "left")
    console = Console(stderr=True)
    hidden = not (shown and console.is_terminal)
    with Progress(
        *columns, console=console, transient=True, disable=hidden, speed_estimate_period=600
    ) as progress:
        task = progress.add_task("", total=total)
        for item in items:
            progress.advance(task)
            yield item
