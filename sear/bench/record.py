"""The record of a benchmark: enough to say what was measured, and to run it again."""

import json
import logging
import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from sear.bench.plan import Plan
from sear.errors import UsageError
from sear.files.reading import cause
from sear.models import installed
from sear.models.catalogue import ModelError
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.degradation import Degradation
from sear.plugins.registry import Registry
from sear.plugins.tool import Tool
from sear.settings import Settings
from sear.settings.fields import FIELDS, parse

_LIBRARIES = ("torch", "torchvision", "timm", "pyiqa", "numpy", "opencv-python-headless", "pillow")
# They say where and whether the work is done, not what it is.
_INCIDENTAL = ("workers", "ray", "device", "overwrite", "dry_run")
# A record may be a stranger's, so it never decides where pixels are sent or what is written to.
_TYPED_AGAIN = ("llm_url", "llm_model", "memory")


@dataclass(frozen=True, kw_only=True)
class Record:
    """digest: of every input and truth, once the run has ended. machine: where its seconds were measured."""

    format: Literal[1] = 1
    plan: Plan
    settings: dict[str, Any]
    versions: dict[str, str]
    machine: dict[str, Any] = field(default_factory=dict)
    unmatched: dict[str, list[str]] = field(default_factory=dict)
    digest: str | None = None

    @classmethod
    def of(cls, plan: Plan, settings: Settings) -> "Record":
        return cls(plan=with_absolute_paths(plan), settings=plain(settings), versions=dict(_versions()))

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            return TypeAdapter(cls).validate_python(json.loads(path.read_bytes()))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise UsageError(f"{path}: is no record of a benchmark: {where}: {first['msg']}") from error
        except (OSError, ValueError) as error:
            raise UsageError(f"{path}: cannot read the record: {cause(error)}") from error

    def encoded(self) -> bytes:
        return json.dumps(TypeAdapter(Record).dump_python(self, mode="json"), indent=1).encode() + b"\n"

    def settings_again(self, own: Settings, typed: dict[str, Any]) -> Settings:
        """The recorded settings, under the flags that were `typed`. `own` are the user's present ones."""
        for key in _TYPED_AGAIN:
            if (
                self.settings.get(key)
                and not getattr(own, key)
                and not (key == "memory" and "no_memory" in typed)
            ):
                flag = "--" + key.replace("_", "-")
                raise UsageError(f"the recorded run had {flag} {self.settings[key]}; give that flag yourself")
        kept = {*_INCIDENTAL, *_TYPED_AGAIN, "no_memory", *typed}
        if unknown := sorted(self.settings.keys() - FIELDS.keys()):
            raise UsageError(f"the record has the setting {unknown[0]}, which this version of SEAR lacks")
        recorded = {k: parse(k, v, f"the record's {k}") for k, v in self.settings.items() if k not in kept}
        if not self.settings.get("llm_model") and "llm_model" not in typed:
            recorded |= {"llm_model": None, "llm_url": None}
        return replace(own, **recorded)

    def changes_since(self, earlier: "Record") -> list[str]:
        """What would make SEAR's results differ from those of the earlier run."""
        before, now = ({"folder": str(r.plan.folder), **r.settings, **r.versions} for r in (earlier, self))
        return [
            f"{key} was {before.get(key)}, and is {now.get(key)}"
            for key in {**before, **now}
            if before.get(key) != now.get(key)
            and not (key == "pyiqa" and None in (before.get(key), now.get(key)))
        ]

    def warn_of_changes(self, repeated: "Record") -> None:
        changes = self.changes_since(repeated)
        if repeated.digest not in (None, self.digest):
            changes.insert(0, "the pictures are not the same")
        if changes:
            logging.getLogger("sear").warning("this run differs from the record: %s", "; ".join(changes))


def plain(settings: Settings) -> dict[str, Any]:
    """As JSON holds them."""
    values = {key: getattr(settings, key) for key in FIELDS if key not in _INCIDENTAL}
    values["memory"] = settings.memory and settings.memory.resolve()
    return json.loads(json.dumps(values, default=str))


def with_absolute_paths(plan: Plan) -> Plan:
    results = {name: folder.resolve() for name, folder in plan.results.items()}
    return replace(
        plan, folder=plan.folder.resolve(), truth=plan.truth and plan.truth.resolve(), results=results
    )


def _versions() -> Iterator[tuple[str, str]]:
    yield "python", platform.python_version()
    registries: list[Registry[Any]] = [
        Registry(Tool),
        Registry(Scorer),
        Registry(Diagnoser),
        Registry(Degradation),
    ]
    plugins = sorted({point.dist.name for registry in registries for point in registry.offered if point.dist})
    for package in dict.fromkeys(("sear", *plugins, *_LIBRARIES)):
        with suppress(PackageNotFoundError):
            yield package, version(package)
    for registry in registries:
        yield from ((f"{type(plugin).__name__.lower()} {plugin.name}", plugin.version) for plugin in registry)
    for name in installed.names():
        with suppress(ModelError):
            yield f"model {name}", installed.record(name).sha256 or "unknown"
