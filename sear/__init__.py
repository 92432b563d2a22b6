"""SEAR restores photos with several faults at once. The names in `__all__` are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sear.diagnosis import DEGRADATIONS, Diagnosis, Finding
from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.settings import Settings

if TYPE_CHECKING:
    from sear.assessors import Diagnoser, Scorer
    from sear.external import external_program
    from sear.kit.contract import check_tool
    from sear.proxy import Proxy
    from sear.restorer import Restorer, diagnose, restore
    from sear.result import Result
    from sear.tool import Call, Tool

# These import torch or numpy, which `sear --help` should not wait for.
_ON_FIRST_USE = {
    "assessors": ("Diagnoser", "Scorer"),
    "external": ("external_program",),
    "kit.contract": ("check_tool",),
    "proxy": ("Proxy",),
    "restorer": ("Restorer", "diagnose", "restore"),
    "result": ("Result",),
    "tool": ("Call", "Tool"),
}

__all__ = [
    "DEGRADATIONS",
    "Call",
    "Diagnoser",
    "Diagnosis",
    "Finding",
    "PhotoError",
    "Proxy",
    "Restorer",
    "Result",
    "Scorer",
    "SearError",
    "Settings",
    "StoreError",
    "Tool",
    "UsageError",
    "check_tool",
    "diagnose",
    "external_program",
    "restore",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(import_module(f"sear.{module}"), name)
    raise AttributeError(f"module 'sear' has no attribute {name!r}")
