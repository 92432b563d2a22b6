"""What the model is asked for each job, the schema of the answer, and the checks that it must pass."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import degradations

Answer = TypeVar("Answer")

_LAYOUT = "On the left is the whole photo, reduced; on the right are details of it at full resolution."
_VERDICTS = {"first": 1, "second": -1, "neither": 0}
_MOST_RECALLED = 8
_IMPLAUSIBLE = 7  # faults in one photo


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """`read` turns a JSON value into the answer, or raises a ValueError that quotes none of it."""

    job: str
    text: str
    pictures: tuple[str, ...] = field(repr=False)
    schema: dict[str, Any]
    read: Callable[[Any], Answer]


def faults() -> dict[str, str]:
    """What each degradation looks like. An enlargement follows from the size and the settings."""
    return {name: kind.looks or kind.label for name, kind in degradations().items() if not kind.enlarges}


def diagnosis(picture: str) -> Question[dict[str, int]]:
    """The model is not told SEAR's own findings: an echo of them would be counted as new evidence."""
    listed = "".join(f"- {name}: {looks}\n" for name, looks in faults().items())
    form = ", ".join(f'"{name}": N' for name in faults())
    text = (
        f"You are inspecting a photo for technical faults. {_LAYOUT}\n{listed}"
        "Rate each fault: 0 absent, 1 slight, 2 moderate, 3 strong, 4 severe. What the photographer "
        "intended, such as a soft background or a night scene, is no fault.\n"
        f"Answer in JSON, with a rating in place of each N: {{{form}}}"
    )
    rating = {"type": "integer", "enum": [0, 1, 2, 3, 4]}
    return Question("diagnosis", text, (picture,), _object(dict.fromkeys(faults(), rating)), _severities)


def agenda(
    picture: str, tasks: Sequence[str], found: Diagnosis, recalled: Sequence[str]
) -> Question[tuple[str, ...]]:
    suspects = "".join(
        f"- {task} ({faults()[task]}): probability {found[task].probability:.2f}, "
        f"severity {found[task].level:.1f} of 4\n"
        for task in tasks
    )
    memories = "".join(f"- {sentence}\n" for sentence in recalled[:_MOST_RECALLED])
    text = (
        f"You are planning the restoration of a photo. {_LAYOUT}\nIts suspected faults:\n{suspects}"
        + (f"Experience with similar damage:\n{memories}" if memories else "")
        + "Choose which faults to treat, and in which order. Damage is usually best undone in reverse: "
        "compression, then the camera's faults, then the scene's.\n"
        f"Answer in JSON, with your own choice and order of these names: {json.dumps({'order': list(tasks)})}"
    )
    schema = _object({"order": {"type": "array", "items": {"type": "string", "enum": list(tasks)}}})
    return Question("agenda", text, (picture,), schema, lambda value: _order(value, tasks))


def comparison(first: str, second: str) -> Question[int]:
    text = (
        f"The two images show two versions of one photo. {_LAYOUT} Judge exposure, colour and haze on the "
        "left, and noise, sharpness and artefacts on the right. The better version is clean and natural, "
        "without halos, clipping, colour casts or smeared texture.\n"
        "Which version is better, the first or the second? "
        'Answer with one JSON object whose key "better" holds "first", "second" or "neither".'
    )
    schema = _object({"better": {"type": "string", "enum": list(_VERDICTS)}})
    return Question("judge", text, (first, second), schema, _verdict)


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _name(value: Any) -> str:
    return str(value).strip().lower().replace(" ", "_").replace("-", "_")


def _severities(value: Any) -> dict[str, int]:
    """A fault that is left out gets no opinion."""
    pairs = value.items() if isinstance(value, dict) else ()
    rated = {_name(key): str(rating).removesuffix(".0") for key, rating in pairs if _name(key) in faults()}
    if not rated:
        raise ValueError("rated no known fault")
    if not set(rated.values()) <= set("01234"):
        raise ValueError("held a rating other than 0 to 4")
    if sum(rating != "0" for rating in rated.values()) >= _IMPLAUSIBLE:
        raise ValueError("found more faults than a photo has")
    return {name: int(rating) for name, rating in rated.items()}


def _order(value: Any, offered: Sequence[str]) -> tuple[str, ...]:
    """Known tasks that are not on offer, such as one that the user skips, are dropped."""
    listed = value.get("order") if isinstance(value, dict) else value or None
    if not isinstance(listed, list):
        raise ValueError("held no order")
    names = dict.fromkeys(map(_name, listed))
    if not names.keys() <= degradations().keys():
        raise ValueError("named an unknown task")
    order = tuple(name for name in names if name in offered)
    if names and not order:
        raise ValueError("named no task that is on offer")
    return order


def _verdict(value: Any) -> int:
    word = _name(value.get("better") if isinstance(value, dict) else value)
    if word not in _VERDICTS:
        raise ValueError("named neither version")
    return _VERDICTS[word]
