"""From what a dry run decided, and the user chose, to a finished photo."""

from dataclasses import replace
from typing import Any

from sear.batch.job import Item
from sear.batch.record import Entry
from sear.files.strokes import STROKES, Strokes

FORESEEN = "once written, "  # It starts a dry run's notes on what the output will lack.
_OF_A_PLAN = ("dry_run", "estimated_seconds")
_COSTS = ("tool_calls", "llm_calls", "llm_tokens", "seconds")
_OF_THIS_RUN = ("input", "output", "status", "trajectory", *_COSTS)
_OF_THE_CHOICE = ("status", "trajectory", "gain", "change", "treated", "untreated", "reason")


def ranking_of(planned: Item) -> list[list[str]]:
    """A user's choice has no runner-up."""
    return [planned["chosen"]] if "chosen" in planned else planned.get("ranking") or [planned["trajectory"]]


def strokes_of(entry: Entry) -> Strokes:
    return STROKES.validate_python((entry.choice or {}).get("strokes", ()))


def accepted(planned: Item) -> Item:
    """With its suggestion as the plan. Like a choice, that has no runner-up."""
    return planned | {
        "ranking": [planned["suggested"]],
        "suggested": [],
        "reason": "you accepted the suggestion",
    }


def carried_out(plan: Entry, done: Entry) -> tuple[Entry, Item]:
    """What to record and what to report: the plan's reasons, with this run's deeds and costs.

    As with any choice, the record keeps SEAR's own trajectory beside the chosen one.
    """
    planned = {key: value for key, value in plan.item.items() if key not in _OF_A_PLAN}
    item = planned | {key: done.item[key] for key in _OF_THIS_RUN} | {"planned": True}
    item["notes"] = _notes(plan, done)
    if item["trajectory"] != planned["trajectory"]:
        gains = (
            each["gain"] for each in planned.get("finalists", ()) if each["trajectory"] == item["trajectory"]
        )
        item |= {"gain": next(gains, None), "change": done.item["change"], "treated": done.item["treated"]}
        item["untreated"] = _left_by(item, planned)
        if "chosen" in item:
            item["reason"] = "you chose the steps"
        elif item["trajectory"] != ranking_of(planned)[0]:
            item["reason"] = done.item["reason"]
    if plan.choice is None:
        return replace(done, item=item), item
    own = {key: planned[key] for key in _OF_THE_CHOICE if key in planned}
    return replace(done, item=item | own, choice=_afresh(plan.choice)), item


def planned_again(chosen: Entry, done: Entry) -> tuple[Entry, Item]:
    """The same, for a dry run that finds a picture with a choice under another name or with other tags."""
    assert chosen.choice
    item = chosen.item | {key: done.item[key] for key in ("input", "output", *_OF_A_PLAN, *_COSTS)}
    item = {key: value for key, value in item.items() if key != "planned"} | {"notes": _notes(chosen, done)}
    return replace(done, item=item, choice=_afresh(chosen.choice)), item


def _notes(plan: Entry, done: Entry) -> list[str]:
    earlier = [note for note in plan.item["notes"] if not note.startswith(FORESEEN)]
    return list(dict.fromkeys(earlier + done.item["notes"]))


def _afresh(choice: dict[str, Any]) -> dict[str, Any]:
    """What it displaced, and an edit that it kept, belong to another output."""
    return {key: value for key, value in choice.items() if key != "edit"} | {"undo": []}


def _left_by(done: Item, planned: Item) -> list[str]:
    """Of the degradations that were found and that the plan had to deal with."""

    def treats(item: Item) -> list[str]:
        candidates = planned.get("candidates", ())
        known = (each["treats"] for each in candidates if each["trajectory"] == item["trajectory"])
        return next(known, item.get("treated", []))

    due = {*planned.get("untreated", ()), *treats(planned)} - {*treats(done)}
    return [name for name, severity in planned["diagnosis"].items() if severity and name in due]
