"""What the user asked for: flags, over `SEAR_*` variables, over a TOML file, over the defaults."""

import codecs
import difflib
import logging
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import platformdirs

from sear.diagnosis import DEGRADATIONS
from sear.errors import UsageError

SMALL_PHOTO = 300  # `upscale="auto"` enlarges photos whose long side is under this many pixels.
_OTHER_VARIABLES = ("SEAR_HOME", "SEAR_CONFIG", "SEAR_WEIGHTS")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one run, checked on construction. `docs/settings.md` describes each.

    Any value may also be given as the text of its flag: `upscale="4"`, `skip="rain,haze"`.
    """

    memory: Path | None = None
    no_memory: bool = False
    upscale: Literal["auto", 1, 2, 4] = "auto"
    effort: Literal["fast", "balanced", "thorough"] = "balanced"
    planner: Literal["mcts", "greedy"] = "mcts"
    steps: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    format: Literal["png", "jpeg", "webp", "tiff"] | None = None
    device: str = "auto"
    seed: int = 0
    overwrite: bool = False
    strip_metadata: bool = False
    max_megapixels: float = 250
    diagnoser: str = "builtin"
    scorers: Mapping[str, float] = field(
        default_factory=lambda: {"critic": 1.0, "naturalness": 1.0}, hash=False
    )

    def __post_init__(self) -> None:
        for key in _PARSERS:
            object.__setattr__(self, key, _parse(key, getattr(self, key), key))
        if self.memory is not None and self.no_memory:
            raise UsageError("memory and no_memory contradict each other: give one of them")
        if self.upscale in (2, 4) and not self._may_enlarge:
            raise UsageError(f"upscale is {self.upscale}, but only or skip excludes low_resolution")

    @property
    def _may_enlarge(self) -> bool:
        return "low_resolution" in (self.only or DEGRADATIONS) and "low_resolution" not in self.skip

    def scale_for(self, width: int, height: int) -> int:
        """The enlargement for a photo of this size. With `steps` it is 1: the tools named decide."""
        if self.steps or not self._may_enlarge:
            return 1
        if self.upscale == "auto":
            return 4 if max(width, height) < SMALL_PHOTO else 1
        return self.upscale


def home() -> Path:
    """The folder for everything that SEAR stores. It may not exist yet."""
    return _path(os.environ.get("SEAR_HOME", "").strip() or platformdirs.user_data_dir("sear", False))


def load_settings(**flags: Any) -> Settings:
    """Combine the layers. A flag that is None was not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    values: dict[str, Any] = {}
    for layer in (_from_file(), _from_environment(), _layer(given, lambda key: "--" + key.replace("_", "-"))):
        if "memory" in layer or layer.get("no_memory"):
            values.update(memory=None, no_memory=False)
        values.update(layer)
    return Settings(**values)


def _layer(raw: Mapping[str, Any], spell: Callable[[str], str], where: str = "") -> dict[str, Any]:
    """Check one source of settings. Errors name the source, and the key as the user spells it there."""
    for key in raw:
        if key not in _PARSERS:
            hint = _did_you_mean(spell(key), map(spell, _PARSERS))
            raise UsageError(f"{where}unknown setting {spell(key)}{hint}")
    layer = {key: _parse(key, value, where + spell(key)) for key, value in raw.items()}
    if "memory" in layer and layer.get("no_memory"):
        raise UsageError(f"{where}{spell('memory')} and {spell('no_memory')} contradict each other")
    return layer


def _from_environment() -> dict[str, Any]:
    keys = {f"SEAR_{key.upper()}": key for key in _PARSERS}
    known = [*keys, *_OTHER_VARIABLES]
    for name in sorted(os.environ):
        if name.startswith("SEAR_") and name not in known:
            logging.getLogger("sear").warning(
                "ignoring unknown variable %s%s", name, _did_you_mean(name, known)
            )
    raw = {key: os.environ[name] for name, key in keys.items() if os.environ.get(name, "").strip()}
    return _layer(raw, lambda key: f"SEAR_{key.upper()}")


def _from_file() -> dict[str, Any]:
    named = os.environ.get("SEAR_CONFIG", "").strip()
    path = _path(named) if named else home() / "settings.toml"
    if not named and not os.path.lexists(path):
        if os.path.lexists(f"{path}.txt"):  # Notepad adds the extension, and Explorer hides it.
            logging.getLogger("sear").warning("ignoring %s.txt: rename it to %s", path, path.name)
        return {}
    table = _read_toml(path)
    raw = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(raw) < len(table):
        raise UsageError(f"{path}: a setting is given twice, in two spellings, among {', '.join(table)}")
    for key, value in raw.items():
        if isinstance(value, dict) and key not in _PARSERS:
            hint = _did_you_mean(key, ["scorers"]) or "; settings go at the top level, under no heading"
            raise UsageError(f"{path}: unknown table [{key}]{hint}")
    if isinstance(raw.get("scorers"), dict) and (strays := sorted(raw["scorers"].keys() & _PARSERS.keys())):
        raise UsageError(f"{path}: {strays[0]} is under [scorers]; move it above that heading")
    layer = _layer(raw, str, f"{path}: ")
    if "memory" in layer:
        layer["memory"] = path.parent / layer["memory"]
    return layer


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        text = re.sub(r"\r+\n?", "\n", data.decode(_encoding(data)).lstrip("\ufeff").rstrip("\x1a"))
    except OSError as error:
        raise UsageError(f"{path}: cannot read the settings file: {error.strerror}") from error
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise UsageError(f"{path}: line {line} is not UTF-8 text; save the file as UTF-8") from error
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        culprit = text.split("\n")[int(number[1]) - 1] if number else text.strip().split("\n")[-1]
        hints = (hint for pattern, hint in _TOML_SLIPS if re.search(pattern, culprit))
        raise UsageError(
            f"{path}: not valid TOML: {error}: {culprit.strip()[:80]}{next(hints, '')}"
        ) from error


_TOML_SLIPS = (
    ("[\u2018\u2019\u201c\u201d]", "; use straight quotes, not curly ones"),
    ("[\xa0\u200b\ufeff]", "; the line holds a no-break or invisible space"),
    (r'".*\\', "; put a path with backslashes in 'single quotes'"),
    (r"=\s*(True|False|TRUE|FALSE)\b", "; write true and false in lower case"),
    (r"=\s*(?!true|false)[A-Za-z/~]", '; put text in "quotes"'),
)


def _encoding(data: bytes) -> str:
    """Notepad and PowerShell write UTF-16. With no byte-order mark, its zero bytes give it away."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {0: "utf-16-be", 1: "utf-16-le"}.get(data[:2].find(0), "utf-8")


def _did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""


# Each parser takes a value or its text, and raises ValueError with what it expected.


def _parse(key: str, value: Any, name: str) -> Any:
    if value is None and key in ("memory", "format"):
        return None
    try:
        return _PARSERS[key](value)
    except ValueError as expected:
        raise UsageError(f"{name} is {value!r}, but must be {expected}") from None


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _one_of(*choices: Any, **aliases: Any) -> Callable[[Any], Any]:
    def parse(value: Any) -> Any:
        spellings = {_word(choice): choice for choice in choices} | aliases
        if _word(value) not in spellings:
            listed = ", ".join(map(_word, choices))
            raise ValueError(f"one of {listed}{_did_you_mean(_word(value), spellings)}")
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


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError("the path of a folder")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises for an unknown ~name)


def _folder(value: Any) -> Path:
    if re.search(r"[\x00-\x1f]", str(value)):  # In TOML, "C:\temp" holds a tab.
        raise ValueError("a path with no control characters; put backslashes in 'single quotes'")
    return _path(value)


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
    named = {_one_of(*DEGRADATIONS)(name.replace("-", "_")) for name in _names(value)}
    return tuple(task for task in DEGRADATIONS if task in named)


def _weights(value: Any) -> dict[str, float]:
    pairs: Iterable[Any]
    if isinstance(value, Mapping):
        pairs = value.items()
    else:
        pairs = (part.split("=", 1) if "=" in part else (part, 1) for part in _names(value))
    weights = {str(name).strip(): _number(weight) for name, weight in pairs}
    valid = all(re.fullmatch(r"[^\W\d]\S*", name) and 0 <= w < math.inf for name, w in weights.items())
    if not valid or not any(weights.values()):
        raise ValueError("names with weights of 0 or more, not all 0, such as critic=1,naturalness=0.5")
    return weights


_switch = _one_of(True, False, **{"1": True, "yes": True, "on": True, "0": False, "no": False, "off": False})
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "memory": _folder,
    "no_memory": _switch,
    "upscale": _one_of("auto", 1, 2, 4),
    "effort": _one_of("fast", "balanced", "thorough"),
    "planner": _one_of("mcts", "greedy"),
    "steps": _names,
    "only": _tasks,
    "skip": _tasks,
    "format": _one_of("png", "jpeg", "webp", "tiff", jpg="jpeg", tif="tiff"),
    "device": _matching(r"auto|cpu|mps|cuda(:[0-9]+)?", "one of auto, cpu, mps, cuda, cuda:N"),
    "seed": _matching(r"[0-9]{1,18}", "a whole number from 0 up, of at most 18 digits", int),
    "overwrite": _switch,
    "strip_metadata": _switch,
    "max_megapixels": _positive,
    "diagnoser": _name,
    "scorers": _weights,
}
