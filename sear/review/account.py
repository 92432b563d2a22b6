"""What the page is told about a photo: a card for the gallery, and the details."""

import math
from collections.abc import Iterator
from typing import Any

from sear.batch.job import Item
from sear.errors import PhotoError
from sear.plugins.diagnosis import describe
from sear.review.gallery import Shot
from sear.review.versions import scored

_WORTH_SAYING = 0.6


def cards(shots: list[Shot]) -> list[dict[str, Any]]:
    """The least certain first. Photos with no output come last: there is nothing to look at."""
    return sorted(map(card, shots), key=lambda c: (not c["picture"], c["certainty"], c["name"]))


def card(shot: Shot) -> dict[str, Any]:
    item, choice = shot.entry.item, shot.entry.choice
    return {
        "id": shot.id,
        "name": shot.label,
        "status": "failed" if shot.error else item["status"],
        "verdict": choice and ("kept" if item["chosen"] == item["trajectory"] else "overruled"),
        "route": item["route"],
        "faults": [fault for fault, severity in item["diagnosis"].items() if severity],
        "summary": describe(item["diagnosis"]),
        "certainty": round(math.prod(share for share, _ in _doubts(item)), 3),
        "picture": (shot.written or "")[:12],
    }


def details(shot: Shot) -> dict[str, Any]:
    item, choice = shot.entry.item, shot.entry.choice
    known = {"card": card(shot), "input": shot.entry.source, "error": shot.error}
    if shot.entry.name is None:
        return known
    own, gains = tuple(item["trajectory"]), scored(item)
    rivals = (tuple(finalist["trajectory"]) for finalist in item.get("finalists", ()))
    finalists = [steps for steps in dict.fromkeys([own, *rivals]) if steps]
    return known | {
        "revision": shot.revision,
        "state": shot.state,
        "input_problem": _input_problem(shot),
        "doubts": [reason for share, reason in sorted(_doubts(item)) if share < _WORTH_SAYING],
        "trajectory": own,
        "finalists": [{"steps": steps, "gain": gains[steps]} for steps in finalists],
        "tried": [{"steps": steps, "gain": gain} for steps, gain in gains.items() if steps],
        "choice": choice and {"picked": choice["picked"], "strength": choice["strength"]},
        "notes": [*item.get("notes", ()), *(choice["notes"] if choice else ())],
        **{key: item.get(key) for key in ("diagnoser", "scorers", "judge", "seconds")},
    }


def _doubts(item: Item) -> Iterator[tuple[float, str]]:
    """Shares from 0 to 1, each with what it means when it is low. Their product only orders the gallery."""
    if confidence := item.get("confidence"):
        fault = min(confidence, key=confidence.get)
        name = describe({fault: 1}).removeprefix("slight ")
        yield 2 * confidence[fault] - 1, f"The diagnosis is unsure about {name}."
    if (gain := item.get("gain")) is None:
        return
    if item["trajectory"]:
        yield 1 - math.exp(-max(gain, 0.05)), "It scored little better than the original."
    if (lead := max((other["gain"] for other in item.get("finalists", ())), default=gain) - gain) > 0:
        yield math.exp(-lead), "Another version scored higher, but lost the tournament."


def _input_problem(shot: Shot) -> str | None:
    try:
        shot.read_input()
    except PhotoError as error:
        return str(error)
    return None
