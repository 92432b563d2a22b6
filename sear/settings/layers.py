"""Where settings come from: flags, over `SEAR_*` variables, over a TOML file, over the defaults."""

import json
import logging
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sear.errors import UsageError
from sear.settings.fields import FIELDS, Settings, home, parse
from sear.settings.values import as_path, did_you_mean

_FOR_A_RESTORER = ("memory", "device", "diagnoser", "llm_")
_OTHER_VARIABLES = ("SEAR_HOME", "SEAR_CONFIG", "SEAR_WEIGHTS", "SEAR_LLM_KEY")


def load_settings(**flags: Any) -> Settings:
    """Combine the layers. A flag that is None was not given."""
    given = {key: value for key, value in flags.items() if value is not None}
    values: dict[str, Any] = {}
    for layer in (_from_file(), _from_environment(), _layer(given, lambda key: "--" + key.replace("_", "-"))):
        if "memory" in layer or layer.get("no_memory"):
            values.update(memory=None, no_memory=False)
        values.update(layer)
    return Settings(**values)


def overridden(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """For one call of a restorer. What it has already opened cannot change."""
    if not changes:
        return settings
    for key, value in (layer := _layer(changes, str)).items():
        if key.startswith(_FOR_A_RESTORER) and value != getattr(settings, key):
            raise UsageError(f"{key} holds for a whole Restorer, and cannot be set for one call")
    if layer.get("no_memory"):
        layer.setdefault("memory", None)
    return replace(settings, **layer)


def _layer(raw: Mapping[str, Any], spell: Callable[[str], str], where: str = "") -> dict[str, Any]:
    """Check one source of settings. Errors name the source, and the key as the user spells it there."""
    for key in raw:
        if key not in FIELDS:
            hint = did_you_mean(spell(key), map(spell, FIELDS))
            raise UsageError(f"{where}unknown setting {spell(key)}{hint}")
    layer = {key: parse(key, value, where + spell(key)) for key, value in raw.items()}
    if "memory" in layer and layer.get("no_memory"):
        raise UsageError(f"{where}{spell('memory')} and {spell('no_memory')} contradict each other")
    return layer


def _from_environment() -> dict[str, Any]:
    keys = {f"SEAR_{key.upper()}": key for key in FIELDS}
    known = [*keys, *_OTHER_VARIABLES]
    for name in sorted(os.environ):
        if name.startswith("SEAR_") and name not in known:
            logging.getLogger("sear").warning(
                "ignoring unknown variable %s%s", name, did_you_mean(name, known)
            )
    raw = {key: os.environ[name] for name, key in keys.items() if os.environ.get(name, "").strip()}
    return _layer(raw, lambda key: f"SEAR_{key.upper()}")


def _from_file() -> dict[str, Any]:
    named = os.environ.get("SEAR_CONFIG", "").strip()
    path = as_path(named) if named else home() / "settings.toml"
    if not named and not os.path.lexists(path):
        if os.path.lexists(f"{path}.txt"):  # Notepad adds the extension, and Explorer hides it.
            logging.getLogger("sear").warning("ignoring %s.txt: rename it to %s", path, path.name)
        return {}
    table = _read_toml(path)
    raw = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(raw) < len(table):
        raise UsageError(f"{path}: a setting is given twice, in two spellings, among {', '.join(table)}")
    for key, value in raw.items():
        if isinstance(value, dict) and key not in FIELDS:
            hint = did_you_mean(key, ["scorers"]) or "; settings go at the top level, under no heading"
            raise UsageError(f"{path}: unknown table [{key}]{hint}")
    if isinstance(raw.get("scorers"), dict) and (strays := sorted(raw["scorers"].keys() & FIELDS.keys())):
        raise UsageError(f"{path}: {strays[0]} is under [scorers]; move it above that heading")
    layer = _layer(raw, str, f"{path}: ")
    if "memory" in layer:
        layer["memory"] = path.parent / layer["memory"]
    return layer


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(json.detect_encoding(path.read_bytes()))  # Notepad and PowerShell write UTF-16.
    except OSError as error:
        raise UsageError(f"{path}: cannot read the settings file: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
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
