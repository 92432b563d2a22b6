"""From what a dry run decided, and the user chose, to a finished photo."""

from dataclasses import replace

from sear.batch.job import Item
from sear.batch.record import Entry

_OF_THIS_RUN = ("input", "output", "status", "trajectory", "tool_calls", "llm_calls", "llm_tokens", "seconds")


def ranking_of(planned: Item) -> list[list[str]]:
    """A user's choice has no runner-up."""
    return [planned["chosen"]] if "chosen" in planned else planned.get("ranking") or [planned["trajectory"]]


def carried_out(plan: Entry, done: Entry) -> tuple[Entry, Item]:
    """What to record and what to report: the plan's reasons, with this run's deeds and costs.

    As with any choice, the record keeps SEAR's own trajectory beside the chosen one.
    """
    planned = {key: value for key, value in plan.item.items() if key not in ("dry_run", "estimated_seconds")}
    item = planned | {key: done.item[key] for key in _OF_THIS_RUN} | {"planned": True}
    item["notes"] = list(dict.fromkeys(planned["notes"] + done.item["notes"]))
    if item["trajectory"] != planned["trajectory"]:
        gains = (
            each["gain"] for each in planned.get("finalists", ()) if each["trajectory"] == item["trajectory"]
        )
        item |= {"gain": next(gains, None), "change": done.item["change"], "treated": done.item["treated"]}
    if plan.choice is None:
        return replace(done, item=item), item
    own = {
        key: planned[key] for key in ("status", "trajectory", "gain", "change", "treated") if key in planned
    }
    return replace(done, item=item | own, choice=plan.choice | {"undo": []}), item
