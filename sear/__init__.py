"""SEAR restores photos with several faults at once. The names in `__all__` are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sear.errors import PhotoError, SearError, StoreError, UsageError
from sear.plugins.degradation import DEGRADATIONS, Degradation
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.settings import Settings

if TYPE_CHECKING:
    from sear.execution.runner import run_tool
    from sear.imaging.proxy import Proxy
    from sear.imaging.region import Region
    from sear.kit.contract import check_tool
    from sear.plugins.assessors import Diagnoser, Scorer
    from sear.plugins.external import external_program
    from sear.plugins.tool import Call, Tool
    from sear.restorer import Restorer, diagnose, restore
    from sear.result import Result

# These import torch or numpy, which `sear --help` should not wait for.
_ON_FIRST_USE = {
    "plugins.assessors": ("Diagnoser", "Scorer"),
    "plugins.external": ("external_program",),
    "execution.runner": ("run_tool",),
    "kit.contract": ("check_tool",),
    "imaging.proxy": ("Proxy",),
    "imaging.region": ("Region",),
    "restorer": ("Restorer", "diagnose", "restore"),
    "result": ("Result",),
    "plugins.tool": ("Call", "Tool"),
}

__all__ = [
    "DEGRADATIONS",
    "Call",
    "Degradation",
    "Diagnoser",
    "Diagnosis",
    "Finding",
    "PhotoError",
    "Proxy",
    "Region",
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
    "run_tool",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(import_module(f"sear.{module}"), name)
    raise AttributeError(f"module 'sear' has no attribute {name!r}")
