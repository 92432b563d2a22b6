"""What the page is told about a photo: a card for the gallery, and the details."""

import hashlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sear.batch.job import Item
from sear.errors import PhotoError
from sear.plugins.diagnosis import describe, label_of
from sear.review import toolbox
from sear.review.gallery import Shot
from sear.review.versions import Version, scored

_WORTH_SAYING = 0.6
_ANY_CHANGE = 0.005  # what a rewrite counts for that no thumbnail shows
_DOUBT = 2  # A wholly doubtful change counts as one that is larger by this many times itself.


def cards(shots: list[Shot]) -> list[dict[str, Any]]:
    """The riskiest first, and then the suggestions. Failures come last: there is nothing to look at."""
    return sorted(
        map(card, shots),
        key=lambda c: (not c["picture"], -c["risk"], not c["suggestion"], c["certainty"], c["name"]),
    )


def card(shot: Shot) -> dict[str, Any]:
    item, choice = shot.entry.item, shot.verdict
    diagnosed = [fault for fault, severity in item["diagnosis"].items() if severity]
    treated = item["treated"] if "treated" in item else toolbox.tasks_of(item["trajectory"])
    doubtful = [fault for fault in dict.fromkeys(treated) if fault not in diagnosed]
    summary = [describe(item["diagnosis"])] if diagnosed or not doubtful else []
    maybe = "treated for" if shot.run.get("settings", {}).get("steps") else "possible"
    certainty = math.prod(share for share, _ in _doubts(item))
    size = shot.change + _ANY_CHANGE if item["trajectory"] else 0.0
    return {
        "id": shot.id,
        "name": shot.label,
        "status": "failed" if shot.error else item["status"],
        "state": shot.state if shot.entry.name else None,
        "verdict": choice and ("kept" if choice in ("kept", "edit") else "overruled"),
        "choice": choice,
        "own_version": is_own_version(shot),
        "suggestion": bool(item.get("suggested")),
        "route": item["route"],
        "faults": diagnosed + doubtful,
        "summary": ", ".join([*summary, *(f"{maybe} {label_of(fault)}" for fault in doubtful)]),
        "certainty": round(certainty, 3),
        "change": round(size, 4),
        "risk": round(size * (1 + _DOUBT * (1 - certainty)), 4),
        "picture": _picture(shot)[:12],
        **(_failure(shot, shot.error) if shot.error else {}),
    }


def is_own_version(shot: Shot) -> bool:
    """Whether the user has picked or made one that is neither SEAR's result nor its suggestion."""
    suggestion = Version(tuple(shot.entry.item.get("suggested", ())))
    return shot.verdict == "other" and not shot.version.looks_like(suggestion)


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
        "suggested": item.get("suggested", []),
        "finalists": [{"steps": steps, "gain": gains[steps]} for steps in finalists],
        "tried": [{"steps": steps, "gain": gain} for steps, gain in gains.items() if steps],
        "choice": choice and shot.version.to_json(),
        "undo_writes": shot.undo_writes,
        "notes": [*item.get("notes", ()), *(choice["notes"] if choice else ())],
        **{key: item.get(key) for key in ("diagnoser", "scorers", "judge", "seconds")},
    }


def _picture(shot: Shot) -> str:
    """Changes with the thumbnail."""
    if shot.planned:
        return hashlib.sha256(ascii((shot.original, shot.steps)).encode()).hexdigest()
    return shot.held or shot.written or ""


def _failure(shot: Shot, error: str) -> dict[str, str]:
    """The input's folder, from the one that the run was given."""
    folder, inputs = Path(shot.entry.source).parent, map(Path, shot.run.get("inputs", ()))
    given = next(filter(folder.is_relative_to, inputs), folder)
    reason = error.partition(f"{Path(shot.entry.source).name}: ")[2] or error
    return {"folder": str(folder.relative_to(given.parent)), "reason": reason}


def _doubts(item: Item) -> Iterator[tuple[float, str]]:
    """Shares from 0 to 1, each with what it means when it is low. Their product only orders the gallery."""
    if confidence := item.get("confidence"):
        fault = min(confidence, key=confidence.get)
        yield 2 * confidence[fault] - 1, f"The diagnosis is unsure about {label_of(fault)}."
    if (gain := item.get("gain")) is None:
        return
    if item["trajectory"]:
        yield 1 - math.exp(-max(gain, 0.05)), "It scored little better than the original."
    rivals = (other for other in item.get("finalists", ()) if other["trajectory"] != item.get("suggested"))
    if (lead := max((other["gain"] for other in rivals), default=gain) - gain) > 0:
        yield math.exp(-lead), "Another version scored higher, but SEAR passed it over."


def _input_problem(shot: Shot) -> str | None:
    try:
        shot.read_input()
    except PhotoError as error:
        return str(error)
    return None
