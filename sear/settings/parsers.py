"""Each setting's parser takes a value or its text, and raises ValueError with what it expected."""

import difflib
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sear.errors import UsageError
from sear.plugins.diagnosis import DEGRADATIONS

EFFORTS = ("fast", "balanced", "thorough")
PLANNERS = ("mcts", "greedy")
FORMATS = ("png", "jpeg", "webp", "tiff")
LLM_JOBS = ("diagnosis", "agenda", "judge")
# Named rewards. 4KAgent's is HPSv2.1 + mean(CLIP-IQA, MANIQA, MUSIQ / 100, 1 - NIQE / 10).
PRESETS = {"paper": {"hpsv2": 1.0, "clipiqa": 0.25, "maniqa": 0.25, "musiq": 0.25, "pyiqa-niqe": 0.25}}


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""


def parse(key: str, value: Any, name: str) -> Any:
    if value is None and key in ("memory", "format", "ray", "llm_url", "llm_model"):
        return None
    try:
        return PARSERS[key](value)
    except ValueError as expected:
        shown = "not usable" if key == "llm_url" else repr(value)  # An address can hold a password.
        raise UsageError(f"{name} is {shown}, but must be {expected}") from None


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _one_of(*choices: Any, **aliases: Any) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        spellings = {_word(choice): choice for choice in choices} | aliases
        if _word(value) not in spellings:
            listed = ", ".join(map(_word, choices))
            raise ValueError(f"one of {listed}{did_you_mean(_word(value), spellings)}")
        return spellings[_word(value)]

    return parse


def _matching(pattern: str, expected: str, convert: Callable[[str], Any] = str) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        if not re.fullmatch(pattern, _word(value)):
            raise ValueError(expected)
        return convert(_word(value))

    return parse


def _number(value: Any) -> float:
    try:
        return float(_word(value))
    except ValueError:
        return math.nan


def _positive(value: Any) -> float:
    if not 0 < _number(value) < math.inf:
        raise ValueError("a number above 0")
    return _number(value)


def as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError("the path of a folder")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises for an unknown ~name)


def _folder(value: Any) -> Path:
    if re.search(r"[\x00-\x1f]", str(value)):  # In TOML, "C:\temp" holds a tab.
        raise ValueError("a path with no control characters; put backslashes in 'single quotes'")
    return as_path(value)


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("a name")
    return value.strip()


def _names(value: Any) -> tuple[str, ...]:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        raise ValueError("a list of names")
    return tuple(part.strip() for part in parts if part.strip())


def _tasks(value: Any) -> tuple[str, ...]:
    named = {_one_of(*DEGRADATIONS, darkness="dark")(name.replace("-", "_")) for name in _names(value)}
    return tuple(task for task in DEGRADATIONS if task in named)


def _jobs(value: Any) -> tuple[str, ...]:
    named = {_one_of(*LLM_JOBS, "none")(name) for name in _names(value)}
    return tuple(job for job in LLM_JOBS if job in named)


def _url(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", value.strip()):
        raise ValueError("an address such as http://localhost:11434/v1, with no password or query in it")
    return value.strip()


def _workers(value: Any) -> str | int:
    return (
        "auto"
        if _word(value) == "auto"
        else _matching(_COUNT, "auto, or a whole number from 1 up", int)(value)
    )


def _weights(value: Any) -> dict[str, float]:
    pairs: Iterable[Any]
    if isinstance(value, Mapping):
        pairs = value.items()
    else:
        pairs = (part.split("=", 1) if "=" in part else (part, 1) for part in _names(value))
    weights = {str(name).strip(): _number(weight) for name, weight in pairs}
    for preset in sorted(weights.keys() & PRESETS.keys()):
        share = weights.pop(preset)
        weights = {name: share * weight for name, weight in PRESETS[preset].items()} | weights
    valid = all(re.fullmatch(r"[^\W\d]\S*", name) and 0 <= w < math.inf for name, w in weights.items())
    if not valid or not any(weights.values()):
        raise ValueError("names with weights of 0 or more, not all 0, such as critic=1,naturalness=0.5")
    return weights


_COUNT = r"[1-9][0-9]{0,8}"
_count = _matching(_COUNT, "a whole number from 1 up", int)
_switch = _one_of(True, False, **{"1": True, "yes": True, "on": True, "0": False, "no": False, "off": False})
PARSERS: dict[str, Callable[[Any], Any]] = {
    "memory": _folder,
    "no_memory": _switch,
    "memory_crops": _switch,
    "memory_pitfalls": _switch,
    "memory_episodes": _count,
    "upscale": _one_of("auto", 1, 2, 4),
    "effort": _one_of(*EFFORTS),
    "planner": _one_of(*PLANNERS),
    "steps": _names,
    "only": _tasks,
    "skip": _tasks,
    "format": _one_of(*FORMATS, jpg="jpeg", tif="tiff"),
    "device": _matching(r"auto|cpu|mps|cuda(:[0-9]+)?", "one of auto, cpu, mps, cuda, cuda:N"),
    "workers": _workers,
    "ray": _name,
    "seed": _matching(r"[0-9]{1,18}", "a whole number from 0 up, of at most 18 digits", int),
    "overwrite": _switch,
    "strip_metadata": _switch,
    "max_megapixels": _positive,
    "diagnoser": _name,
    "scorers": _weights,
    "llm_url": _url,
    "llm_model": _name,
    "llm_jobs": _jobs,
    "llm_max_calls": _count,
    "llm_max_tokens": _count,
    "llm_timeout": _positive,
}
