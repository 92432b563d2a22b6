"""Everything that `sear tools check` finds out about an installed tool."""

from dataclasses import dataclass
from typing import Any

from sear.errors import SearError
from sear.kit.comparison import Measure, cost_breaches, measure, rivals
from sear.kit.contract import CHECKS, check_tool
from sear.plugins.degradation import Degradation
from sear.plugins.registry import Plugin, Registry, degradations
from sear.plugins.tool import Tool

_UNIT_OF_COST = "denoise"


@dataclass(frozen=True)
class Report:
    """measures: the tool's own first, then its rivals'; none if it does not run."""

    name: str
    checks: list[str]
    breaches: list[str]
    measures: list[Measure]
    unit_seconds: float

    def to_json(self) -> dict[str, Any]:
        measures = [
            {
                "name": each.tool.name,
                "gain": None if each.gain is None else round(each.gain, 2),
                "seconds_a_megapixel": round(each.seconds, 3),
                "cost": round(each.seconds / self.unit_seconds, 2),
                "declared_cost": each.tool.cost,
            }
            for each in self.measures
        ]
        return {"name": self.name, "passed": not self.breaches, "breaches": self.breaches, "tools": measures}


def report_on(name: str) -> Report:
    """A degradation is checked with the tools that its own plugin brings."""
    installed = Registry(Tool)
    tool, packages = installed[name], _packages(installed)
    declares = packages[name] == _packages(Registry(Degradation))[tool.task] != "sear"
    checks = [*CHECKS, *["detection"] * declares, "cost"]
    breaches = check_tool(tool, degradations()[tool.task] if declares else None)
    unit = measure(installed[_UNIT_OF_COST])
    try:
        measured = measure(tool)
    except SearError as error:
        return Report(name, checks, breaches or [f"shape: {error}"], [], unit.seconds)
    own = [other for other, package in packages.items() if package == "sear"]
    others = [unit if other is unit.tool else measure(other) for other in rivals(tool, installed, own)]
    return Report(name, checks, breaches + cost_breaches(measured, unit), [measured, *others], unit.seconds)


def _packages(registry: Registry[Plugin]) -> dict[str, str]:
    offered = registry.offered.items()
    return {name: getattr(point.dist, "name", "") for point, names in offered for name in names}
