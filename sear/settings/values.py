"""The types of settings. Each takes a value or its text, and its error says what it expected."""

import difflib
import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field, PlainValidator, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from sear.plugins.registry import degradations

LLM_JOBS = ("diagnosis", "agenda", "judge")
# Named rewards. 4KAgent's is HPSv2.1 + mean(CLIP-IQA, MANIQA, MUSIQ / 100, 1 - NIQE / 10).
PRESETS = {"paper": {"hpsv2": 1.0, "clipiqa": 0.25, "maniqa": 0.25, "musiq": 0.25, "pyiqa-niqe": 0.25}}


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""


def _word(value: Any) -> str:
    return str(value).strip().lower()


def must_be(expected: str) -> WrapValidator:
    """Has pydantic read the value as text, and words its refusal."""

    def check(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(_word(value))
        except ValidationError:
            raise ValueError(expected) from None

    return WrapValidator(check)


def one_of(literal: Any, **aliases: str) -> PlainValidator:
    return PlainValidator(lambda value: _chosen(value, get_args(literal), aliases))


def _chosen(value: Any, choices: Iterable[Any], aliases: Mapping[str, str]) -> Any:
    spellings = {_word(choice): choice for choice in choices}
    if _word(value) not in (known := {**aliases, **spellings}):
        raise ValueError(f"one of {', '.join(spellings)}{did_you_mean(_word(value), known)}")
    return known[_word(value)]


def _number(value: Any) -> float:
    try:
        return float(_word(value))
    except ValueError:
        return math.nan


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


def _steps(value: Any) -> tuple[str, ...]:
    steps = _names(value)
    if slip := re.search(r"([^,]*[:@][0-9]+),([0-9]+)(?![^,@])", ",".join(steps)):
        raise ValueError(f"written with a decimal point, as {slip[1]}.{slip[2]}: a comma separates steps")
    return steps


def _degradations(value: Any) -> tuple[str, ...]:
    if not (names := _names(value)):
        return ()
    aliases = {alias: name for name, kind in degradations().items() for alias in kind.aliases}
    named = {_chosen(name.replace("-", "_"), degradations(), aliases) for name in names}
    return tuple(name for name in degradations() if name in named)


def _jobs(value: Any) -> tuple[str, ...]:
    named = {_chosen(name, (*LLM_JOBS, "none"), {}) for name in _names(value)}
    return tuple(job for job in LLM_JOBS if job in named)


def _url(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", value.strip()):
        raise ValueError("an address such as http://localhost:11434/v1, with no password or query in it")
    return value.strip()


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


Switch = Annotated[bool, must_be("one of true, false")]
Count = Annotated[int, Field(ge=1, lt=10**9), must_be("a whole number from 1 up")]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), must_be("a number above 0")]
Folder = Annotated[Path, PlainValidator(_folder)]
Name = Annotated[str, PlainValidator(_name)]
Steps = Annotated[tuple[str, ...], PlainValidator(_steps)]
Degradations = Annotated[tuple[str, ...], PlainValidator(_degradations)]
Jobs = Annotated[tuple[str, ...], PlainValidator(_jobs)]
Url = Annotated[str, PlainValidator(_url)]
Weights = Annotated[Mapping[str, float], PlainValidator(_weights)]
